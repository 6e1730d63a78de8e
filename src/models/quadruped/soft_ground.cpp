#include <algorithm>
#include <map>

#include "models/quadruped/ground.hpp"
#include "models/soil_bed.hpp"

namespace chronofleet::detail {
namespace {

constexpr double bed_depth = 0.1;  // m
constexpr double reach = 0.05;
constexpr double sound = 28.6;  // m/s, of compression waves in this soil.
// Of a foot on the end of its leg, as the soil feels it.
constexpr double foot_mass = 0.2;
constexpr double foot_area = 4 * go2::foot_radius * go2::foot_radius;
// The same with the leg's joints, which the height field's longer steps feel.
constexpr double held_foot_mass = 0.6;
constexpr double unloading_ratio = 3;
constexpr double friction = 0.8;

class SoftGround : public Ground {
 public:
  explicit SoftGround(const auto&... bed) : bed_(bed...) {}

  [[nodiscard]] double height(double /*x*/, double /*y*/) const override { return 0; }

  void support(const Robot& robot, double seconds) override {
    // Not before, since the robot is placed after its ground is made.
    for (; feet_ < go2::legs; ++feet_) {
      chrono::ChBody& calf = robot.calf(feet_);
      const auto foot = calf.GetFrameRefToAbs().TransformPointParentToLocal(robot.foot(feet_));
      bed_.add_body(calf, SoilShape::sphere(go2::foot_radius, {foot.x(), foot.y(), foot.z()}));
    }
    bed_.advance(seconds);
  }

  [[nodiscard]] chrono::ChVector3d force(const Robot& /*robot*/, std::size_t leg) const override {
    return feet_ > 0 ? bed_.force(leg) : chrono::VNULL;
  }

  void paint(Scene& scene) const override {
    scene.ground = surface();
    scene.relief = 0.03;
    scene.soil = true;
  }

 protected:
  using Surface = std::function<double(double, double)>;
  [[nodiscard]] virtual Surface surface() const = 0;
  [[nodiscard]] const DeformableGround& ground() const { return bed_.ground(); }

 private:
  SoilBed bed_;
  std::size_t feet_ = 0;
};

class ScmGround final : public SoftGround {
 public:
  ScmGround(double spacing, double cohesion, double k_phi)
      : SoftGround(ScmOptions{spacing,
                              {.k_phi = k_phi,
                               .cohesion = cohesion,
                               .friction_angle = std::atan(friction),
                               .stiffness = unloading_ratio * k_phi}}),
        longest_step_(ground().stable_coupling(held_foot_mass, foot_area)) {}

  [[nodiscard]] double longest_step() const override { return longest_step_; }

 private:
  [[nodiscard]] Surface surface() const override {
    return std::bind_front(&ScmTerrain::height, &dynamic_cast<const ScmTerrain&>(ground()));
  }

  double longest_step_;
};

class SoilGround final : public SoftGround {
 public:
  SoilGround(double spacing, double cohesion, Device device)
      : SoftGround(SoilOptions{.spacing = spacing,
                               .material = {.rheology = Rheology::mu_i,
                                            .E = 1e6,
                                            .mu_s = friction,
                                            .cohesion = cohesion},
                               .reach = reach,
                               .threads = 1,
                               .device = device},
                   bed_depth),
        spacing_(spacing) {}

  [[nodiscard]] double longest_step() const override {
    // The soil then takes one step to each of Chrono's, and not two short ones.
    return std::min(ground().stable_coupling(foot_mass, foot_area), 0.6 * spacing_ / sound);
  }

 private:
  // The top particle over each square, blended.
  [[nodiscard]] Surface surface() const override {
    std::map<std::pair<long, long>, double> tops;
    for (const SoilParticle& particle : dynamic_cast<const Soil&>(ground()).particles()) {
      const auto& [x, y, z] = particle.position;
      const double top = z + spacing_ / 2;
      if (top > spacing_) continue;  // In flight.
      const std::pair square(std::lround(std::floor(x / spacing_)),
                             std::lround(std::floor(y / spacing_)));
      double& highest = tops.try_emplace(square, top).first->second;
      highest = std::max(highest, top);
    }
    return [tops = std::move(tops), spacing = spacing_](double x, double y) {
      const double u = x / spacing - 0.5, v = y / spacing - 0.5;
      const long i = std::lround(std::floor(u)), j = std::lround(std::floor(v));
      const auto at = [&](long di, long dj) {
        const auto found = tops.find({i + di, j + dj});
        return found != tops.end() ? found->second : 0.0;
      };
      return std::lerp(std::lerp(at(0, 0), at(1, 0), u - std::floor(u)),
                       std::lerp(at(0, 1), at(1, 1), u - std::floor(u)), v - std::floor(v));
    };
  }

  double spacing_;
};

}  // namespace

std::unique_ptr<Ground> soil_ground(double spacing, double cohesion, Device device) {
  return std::make_unique<SoilGround>(spacing, cohesion, device);
}

std::unique_ptr<Ground> scm_ground(double spacing, double cohesion, double k_phi) {
  return std::make_unique<ScmGround>(spacing, cohesion, k_phi);
}

}  // namespace chronofleet::detail
