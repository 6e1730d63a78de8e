#include "robot/soft_ground.hpp"

#include <chronofleet/scm_terrain.hpp>
#include <numbers>

#include "soil/sph/endless_soil.hpp"

namespace chronofleet::detail::robot {
namespace {

constexpr double unloading_ratio = 3;
constexpr double young = 1e6, sound = 28.6;  // Of the SPH soil, and so its waves' speed.

Vector3 plain(const Vector& v) { return {v.x(), v.y(), v.z()}; }

// A stiffness of 0 is a few times the slope of Bekker's curve, at a sinkage of 2 cm.
ScmOptions height_field(const Settings& s) {
  const double slope = s.soil_k_phi * std::pow(0.02, s.soil_n - 1);
  return {s.soil_spacing / 2,
          {.k_phi = s.soil_k_phi,
           .k_c = s.soil_k_c,
           .n = s.soil_n,
           .cohesion = s.soil_cohesion,
           .friction_angle = s.soil_friction_angle,
           .shear_modulus = s.soil_shear_modulus,
           .stiffness = s.soil_stiffness > 0 ? s.soil_stiffness : unloading_ratio * slope,
           .slip_sinkage = s.soil_slip_sinkage}};
}

SoilOptions particles(const Settings& s, const Vector& gravity, double foot_radius) {
  return {.spacing = s.soil_spacing,
          .material = {.rheology = Rheology::mu_i,
                       .E = young,
                       .mu_s = std::tan(s.soil_friction_angle),
                       .cohesion = s.soil_cohesion},
          .gravity = plain(gravity),
          .reach = std::max({0.05, foot_radius, s.soil_spacing}),
          .threads = 1,
          .device = s.device};
}

}  // namespace

SoftGround::SoftGround(const RobotFile& file, const Settings& settings, const Vector& gravity,
                       const Articulation& robot, const JointSpaceSystem& system)
    : feet_(file.feet.size()), states_(feet_.size()) {
  if (feet_.empty())
    throw InputError("parameters.terrain", "soft ground bears only the robot's `feet`. Name them.");
  double largest = 0;
  for (const Collider& collider : file.colliders) {
    if (!collider.foot) continue;
    Foot& foot = feet_[*collider.foot];
    if (foot.first == nullptr) foot.first = &collider;
    foot.shapes.push_back(collider.shape);
    foot.shapes.back().position =
        plain(soil::to_vector(collider.shape.position) - foot.first->centre);
    largest = std::max(largest, collider.radius);
  }
  if (settings.terrain == TerrainKind::scm) {
    auto field = std::make_unique<ScmTerrain>(height_field(settings));
    surface_ = [own = field.get()] { return std::bind_front(&ScmTerrain::height, own); };
    ground_ = std::move(field);
  } else {
    auto bed = std::make_unique<soil::EndlessSoil>(particles(settings, gravity, largest),
                                                   settings.soil_depth);
    surface_ = [own = bed.get()] { return own->surface(); };
    ground_ = std::move(bed);
    // The soil then takes one step to each of ours, and not two short ones.
    longest_step_ = 0.6 * settings.soil_spacing / sound;
  }

  update(robot);
  for (std::size_t i = 0; i < feet_.size(); ++i) {
    // The soil takes a foot for a free body, as light as its leg makes it in any direction.
    const Collider& first = *feet_[i].first;
    const auto mobility = [&](const Vector& force, const Vector& torque) {
      VectorXd load = VectorXd::Zero(robot.speeds.size());
      robot.add_load(first.body, soil::to_vector(states_[i].position), force, torque, load);
      return std::max(load.dot(system.response(load)), 1e-9);
    };
    Vector along, about;
    for (Index k = 0; k < 3; ++k) {
      along[k] = mobility(Vector::Unit(k), Vector::Zero());
      about[k] = mobility(Vector::Zero(), Vector::Unit(k));
    }
    states_[i].mass = 1 / along.maxCoeff();
    states_[i].inertia = 1 / about.maxCoeff();
    ground_->add_body(feet_[i].shapes, states_[i]);
    const double width = std::ranges::min(first.shape.size);
    longest_step_ = std::min(longest_step_, ground_->stable_coupling(1 / along.z(), width * width));
  }
}

void SoftGround::update(const Articulation& robot) {
  for (std::size_t i = 0; i < feet_.size(); ++i) {
    const Collider& first = *feet_[i].first;
    const Vector centre = robot.frame(first.body) * first.centre;
    const Eigen::Quaterniond q(robot.frame(first.body).linear());
    BodyState& state = states_[i];
    state.position = plain(centre);
    state.rotation = {q.w(), q.x(), q.y(), q.z()};
    state.velocity = plain(robot.velocity_at(first.body, centre));
    state.angular_velocity = plain(robot.spin(first.body));
  }
}

void SoftGround::support(const Articulation& robot, double seconds, VectorXd& force,
                         std::span<Vector> on_feet) {
  using soil::to_vector;
  update(robot);
  ground_->advance(seconds, states_);
  for (std::size_t i = 0; const BodyLoad& load : ground_->body_loads()) {
    robot.add_load(feet_[i].first->body, to_vector(states_[i].position), to_vector(load.force),
                   to_vector(load.torque), force);
    on_feet[i++] += seconds * to_vector(load.force);
  }
}

}  // namespace chronofleet::detail::robot
