#include <algorithm>
#include <map>

#include "models/quadruped/ground.hpp"
#include "models/soil_bed.hpp"

namespace chronofleet::detail {
namespace {

constexpr double depth = 0.1;  // m
constexpr double reach = 0.05;
constexpr double sound = 28.6;  // m/s, of compression waves in this soil.
// Of a foot on the end of its leg, as the soil feels it.
constexpr double foot_mass = 0.2;
constexpr double foot_area = 4 * go2::foot_radius * go2::foot_radius;

class SoilGround final : public Ground {
 public:
  SoilGround(double spacing, double cohesion)
      : spacing_(spacing),
        bed_({.spacing = spacing,
              .material = {.rheology = Rheology::mu_i, .E = 1e6, .mu_s = 0.8, .cohesion = cohesion},
              .reach = reach,
              .threads = 1},
             depth) {}

  [[nodiscard]] double height(double /*x*/, double /*y*/) const override { return 0; }
  [[nodiscard]] double longest_step() const override {
    // The soil then takes one step to each of Chrono's, and not two short ones.
    return std::min(bed_.soil().stable_coupling(foot_mass, foot_area), 0.6 * spacing_ / sound);
  }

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

  // The top particle over each square, blended.
  void paint(Scene& scene) const override {
    std::map<std::pair<long, long>, double> tops;
    for (const SoilParticle& particle : bed_.soil().particles()) {
      const auto& [x, y, z] = particle.position;
      const double top = z + spacing_ / 2;
      if (top > spacing_) continue;  // In flight.
      const std::pair square(std::lround(std::floor(x / spacing_)),
                             std::lround(std::floor(y / spacing_)));
      double& highest = tops.try_emplace(square, top).first->second;
      highest = std::max(highest, top);
    }
    scene.ground = [tops = std::move(tops), spacing = spacing_](double x, double y) {
      const double u = x / spacing - 0.5, v = y / spacing - 0.5;
      const long i = std::lround(std::floor(u)), j = std::lround(std::floor(v));
      const auto at = [&](long di, long dj) {
        const auto found = tops.find({i + di, j + dj});
        return found != tops.end() ? found->second : 0.0;
      };
      return std::lerp(std::lerp(at(0, 0), at(1, 0), u - std::floor(u)),
                       std::lerp(at(0, 1), at(1, 1), u - std::floor(u)), v - std::floor(v));
    };
    scene.relief = 0.03;
    scene.soil = true;
  }

 private:
  double spacing_;
  SoilBed bed_;
  std::size_t feet_ = 0;
};

}  // namespace

std::unique_ptr<Ground> soil_ground(double spacing, double cohesion) {
  return std::make_unique<SoilGround>(spacing, cohesion);
}

}  // namespace chronofleet::detail
