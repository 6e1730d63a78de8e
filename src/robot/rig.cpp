#include "robot/rig.hpp"

#include <fmt/format.h>

namespace chronofleet::detail::robot {
namespace {

constexpr double recovery_speed = 0.6;  // m/s or rad/s: the most at which an overlap is undone.
constexpr double contact_lag = 0.005;   // s: a soft contact's damping over its stiffness.
// What a step may add to the speed of a point, in m/s, and of a joint, in rad/s.
constexpr double point_kick = 1, joint_kick = 20;
constexpr double clearance = 0.1;    // m, over any bump at the start.
constexpr double swing_range = 0.2;  // m. A foot's height is exact up to here.

double bias_of(double gap, double seconds) { return std::max(gap / seconds, -recovery_speed); }

}  // namespace

Rig::Rig(const RobotFile& file, const Settings& settings, const VectorXd& positions,
         std::uint32_t seed)
    : file_(file),
      settings_(settings),
      down_(-std::sin(settings.slope), 0, -std::cos(settings.slope)),
      gravity_(settings.gravity * down_),
      terrain_(settings, seed),
      robot_(file.description, file.floats, settings.mass_scale, settings.payload),
      system_(robot_, settings.barzilai_borwein, static_cast<int>(settings.iterations)),
      torques_(VectorXd::Zero(positions.size())),
      gaps_(file.colliders.size(), HUGE_VAL),
      impulses_(file.feet.size() + 1, Vector::Zero()),
      joint_impulses_(VectorXd::Zero(3 * positions.size())) {
  robot_.positions = positions;
  robot_.place();
  for (const Collider& collider : file.colliders)
    contact_impulses_.resize(contact_impulses_.size() + collider.probes());
  if (file.start_height) {
    robot_.base.z() = *file.start_height;
    robot_.place();
  } else if (file.floats) {
    lower_onto_ground();
  }
  command(std::vector<float>(file.driven.size()));
  set_motors();
  weigh();
  if (settings.is_soft()) soft_ground_.emplace(file, settings, gravity_, robot_, system_);
}

// From above, and again since on a slope the nearest point is not straight below.
void Rig::lower_onto_ground() {
  if (file_.colliders.empty()) {
    if (settings_.terrain == TerrainKind::none) return;
    throw InputError(
        fmt::format("{}: no link has a collision shape, so it would fall through the ground. Give "
                    "it some, or set fixed_base, start_height or the terrain \"none\".",
                    file_.files[1]));
  }
  robot_.base.z() = file_.stance_height + clearance;
  for (int pass = 0; pass < 4; ++pass) {
    robot_.place();
    double gap = HUGE_VAL;
    for (const Collider& collider : file_.colliders)
      gap = std::min(gap, collider.meet(robot_.frame(collider.body), terrain_, gap, 0, near_));
    robot_.base.z() -= gap;
  }
  robot_.place();
}

void Rig::set_motors() {
  for (const Actuator& given : file_.actuators) {
    using Mode = Actuator::Mode;
    // Only a joint's own table gives a passive one a rotor.
    const double share = given.mode == Mode::passive ? 0 : 1;
    motors_.push_back(
        {given.mode == Mode::position ? given.stiffness.value_or(settings_.stiffness) : 0,
         given.mode <= Mode::velocity ? given.damping.value_or(settings_.damping) : 0,
         given.armature.value_or(share * settings_.armature),
         given.friction.value_or(share * settings_.joint_friction)});
  }
  for (const Body& body : std::span(file_.description.bodies).subspan(1)) {
    Motor& motor = motors_[static_cast<std::size_t>(body.joint.coordinate)];
    motor.drag += body.joint.damping * std::pow(body.joint.multiplier, 2);
    motor.friction += body.joint.friction * std::abs(body.joint.multiplier);
  }
}

void Rig::weigh() {
  robot_.find_dynamics(gravity_, mass_, force_);
  for (Index k = 0; const Motor& motor : motors_) mass_.diagonal()[k++] += motor.armature;
  if (!system_.begin(mass_)) {
    Index lightest = 0;
    (void)mass_.diagonal().minCoeff(&lightest);
    const Description& description = file_.description;
    const std::size_t body =
        lightest < robot_.joints() ? description.moved[static_cast<std::size_t>(lightest)] : 0;
    throw InputError(
        fmt::format("{}: link '{}': it, or a link beside it, can move with no inertia. Give it "
                    "some, or give its joint armature.",
                    file_.files[1], description.bodies[body].name));
  }
  for (Index k = 0; Motor& motor : motors_) {
    motor.inertia = 1 / system_.response(VectorXd::Unit(force_.size(), k))[k];
    ++k;
  }
}

void Rig::command(std::span<const float> action) {
  VectorXd targets = VectorXd::Zero(robot_.joints());
  for (std::size_t i = 0; const Index k : file_.driven) {
    const Actuator& actuator = file_.actuators[static_cast<std::size_t>(k)];
    const Joint& joint = file_.description.joint(k);
    targets[k] = actuator.scale * action[i++];
    if (actuator.mode == Actuator::Mode::position)
      targets[k] = std::clamp(file_.stance[k] + targets[k], joint.lower, joint.upper);
  }
  commands_.push_back({settings_.delay, std::move(targets)});
  std::ranges::fill(impulses_, Vector::Zero());
}

void Rig::push(const Vector& change) {
  if (robot_.floats()) robot_.speeds.tail<3>() += change;
  robot_.place();
}

void Rig::find_gaps() { find_touches(0, swing_range); }

void Rig::find_touches(double seconds, double foot_range) {
  touches_.clear();
  if (settings_.terrain == TerrainKind::none) return;
  // Soft ground bears the feet, and the floor beneath it bears the rest.
  const double floor = settings_.is_soft() ? settings_.soil_depth : 0;
  for (std::size_t i = 0, first = 0; i < gaps_.size(); first += file_.colliders[i++].probes()) {
    const Collider& collider = file_.colliders[i];
    const Frame& frame = robot_.frame(collider.body);
    const double speed = robot_.velocity_at(collider.body, frame * collider.centre).norm() +
                         robot_.spin(collider.body).norm() * collider.radius;
    const double reach = seconds * (speed + point_kick);
    gaps_[i] = collider.meet(frame, terrain_, std::max(reach, collider.foot ? foot_range : 0),
                             seconds > 0 ? reach - floor : -HUGE_VAL, near_);
    for (const auto& [probe, point, surface] : near_) {
      const Vector across = surface.normal.cross(Vector::UnitY()).normalized();
      Eigen::Matrix3d axes;
      axes << surface.normal, across, surface.normal.cross(across);
      touches_.push_back({&collider, first + probe, point, axes, surface.distance + floor});
    }
  }
}

void Rig::advance(double seconds) {
  const double parts =
      soft_ground_ ? std::max(1.0, std::ceil(seconds / soft_ground_->longest_step())) : 1;
  for (int part = 0; part < parts && robot_.speeds.allFinite(); ++part) step(seconds / parts);
}

void Rig::step(double seconds) {
  robot_.find_dynamics(gravity_, mass_, force_);
  drive(seconds);
  if (soft_ground_) soft_ground_->support(robot_, seconds, force_, impulses_);
  int round = 0;
  do {
    if (!system_.begin(mass_)) {
      robot_.speeds.setConstant(std::nan(""));
      robot_.positions.setConstant(std::nan(""));
      robot_.base.setConstant(std::nan(""));
      return;
    }
    bound_joints(seconds);
    add_contacts(seconds);
  } while (revise_saturation(seconds, system_.solve(seconds, force_), round++));
  system_.advance();
  for (const Touch& touch : touches_) {
    impulses_[touch.collider->foot.value_or(file_.feet.size())] +=
        touch.axes * Vector(contact_impulses_[touch.probe].data());
  }
}

void Rig::drive(double seconds) {
  // A command takes effect at the start of the step that is nearest.
  while (commands_.size() > 1 && commands_[1].wait < seconds / 2) commands_.pop_front();
  for (Command& command : commands_) command.wait -= seconds;
  for (Index k = 0; k < robot_.joints(); ++k) {
    using Mode = Actuator::Mode;
    const Actuator& actuator = file_.actuators[static_cast<std::size_t>(k)];
    Motor& motor = motors_[static_cast<std::size_t>(k)];
    const double target = commands_[0].targets[k], speed = robot_.speeds[k];
    motor.wanted = actuator.mode == Mode::torque ? target
                   : actuator.mode == Mode::velocity
                       ? motor.damping * (target - speed)
                       : motor.stiffness * (target - robot_.positions[k]) - motor.damping * speed;
    // At its top speed a motor can only brake.
    motor.least = speed > -actuator.speed ? -actuator.effort : 0;
    motor.most = speed < actuator.speed ? actuator.effort : 0;
    torques_[k] = std::clamp(motor.wanted, motor.least, motor.most);
    motor.saturated = torques_[k] != motor.wanted;
    force_[k] += torques_[k] - motor.drag * speed;
    // The part of a damper or a spring that is too stiff for the step acts at the step's end.
    const auto too_stiff = [&](double damping) {
      return std::max(0.0, seconds * damping - motor.inertia / 2);
    };
    motor.lag =
        too_stiff(motor.drag + motor.damping + seconds * motor.stiffness) - too_stiff(motor.drag);
    mass_(k, k) += motor.armature + too_stiff(motor.drag) + (motor.saturated ? 0 : motor.lag);
  }
}

// Whether a stiff servo saturates depends on the step's end, so a wrong guess means another solve.
// Changing one guess at a time cannot cycle (Murty, 1974), so later rounds do that.
bool Rig::revise_saturation(double seconds, const VectorXd& speeds, int round) {
  const auto torque_of = [&](Index k) {
    const Motor& motor = motors_[static_cast<std::size_t>(k)];
    return motor.wanted - motor.lag * (speeds[k] - robot_.speeds[k]) / seconds;
  };
  bool revised = false;
  // Contacts are solved only roughly, so a guess on the very edge may never settle.
  for (Index k = 0; k < robot_.joints() && round < 8 + 2 * robot_.joints(); ++k) {
    Motor& motor = motors_[static_cast<std::size_t>(k)];
    const double free = torque_of(k), limited = std::clamp(free, motor.least, motor.most);
    if (!std::isfinite(free) || limited == (motor.saturated ? torques_[k] : free)) continue;
    motor.saturated = !motor.saturated;
    const double applied = motor.saturated ? limited : motor.wanted;
    force_[k] += applied - std::exchange(torques_[k], applied);
    mass_(k, k) += motor.saturated ? -motor.lag : motor.lag;
    revised = true;
    if (round >= 4) break;
  }
  for (Index k = 0; k < robot_.joints() && !revised; ++k) {
    const Motor& motor = motors_[static_cast<std::size_t>(k)];
    if (!motor.saturated) torques_[k] = std::clamp(torque_of(k), motor.least, motor.most);
  }
  return revised;
}

void Rig::bound_joints(double seconds) {
  for (Index k = 0; k < robot_.joints(); ++k) {
    const Joint& joint = file_.description.joint(k);
    for (const Index side : {0, 1}) {
      const double sign = side == 0 ? 1 : -1;
      const double gap = sign * (robot_.positions[k] - (side == 0 ? joint.lower : joint.upper));
      double& impulse = joint_impulses_[3 * k + side];
      if (gap < seconds * (joint_kick - sign * robot_.speeds[k])) {
        system_.add_joint_bound(k, sign, bias_of(gap, seconds), 0, HUGE_VAL, impulse);
      } else {
        impulse = 0;
      }
    }
    if (const double most = seconds * motors_[static_cast<std::size_t>(k)].friction; most > 0)
      system_.add_joint_bound(k, 1, 0, -most, most, joint_impulses_[3 * k + 2]);
  }
}

void Rig::add_contacts(double seconds) {
  find_touches(seconds, 0);
  auto unused = contact_impulses_.begin();
  for (const Touch& touch : touches_) {
    const auto own = contact_impulses_.begin() + static_cast<std::ptrdiff_t>(touch.probe);
    std::fill(std::exchange(unused, own + 1), own, std::array<double, 3>{});
    double bias = bias_of(touch.gap, seconds), compliance = 0;
    if (settings_.soft_contact) {
      // A damped spring, at the step's end.
      compliance = 1 / (seconds * (seconds + contact_lag) * settings_.contact_stiffness);
      bias = touch.gap / (seconds + (touch.gap < 0 ? contact_lag : 0));
    }
    system_.add_contact(touch.collider->body, touch.point, touch.axes, bias, compliance,
                        settings_.friction, *own);
  }
  std::fill(unused, contact_impulses_.end(), std::array<double, 3>{});
}

}  // namespace chronofleet::detail::robot
