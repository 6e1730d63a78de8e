#include "robot/signals.hpp"

#include <algorithm>
#include <cmath>

namespace chronofleet::detail::robot {
namespace {

constexpr auto signal_fields = std::to_array<std::pair<const char*, double Signals::*>>({
    {"time", &Signals::time},
    {"x", &Signals::x},
    {"y", &Signals::y},
    {"z", &Signals::z},
    {"height", &Signals::height},
    {"roll", &Signals::roll},
    {"pitch", &Signals::pitch},
    {"tilt", &Signals::tilt},
    {"forward_speed", &Signals::forward_speed},
    {"side_speed", &Signals::side_speed},
    {"vertical_speed", &Signals::vertical_speed},
    {"roll_rate", &Signals::roll_rate},
    {"pitch_rate", &Signals::pitch_rate},
    {"yaw_rate", &Signals::yaw_rate},
    {"tracking_error", &Signals::tracking_error},
    {"stance_height", &Signals::stance_height},
    {"contact_force", &Signals::contact_force},
    {"sinkage", &Signals::sinkage},
    {"collisions", &Signals::collisions},
    {"torque", &Signals::torque},
    {"torque_squares", &Signals::torque_squares},
    {"power", &Signals::power},
    {"joint_speed_squares", &Signals::joint_speed_squares},
    {"posture", &Signals::posture},
    {"action_change", &Signals::action_change},
    {"trot", &Signals::trot},
    {"foot_slip", &Signals::foot_slip},
    {"foot_drag", &Signals::foot_drag},
    {"air_time", &Signals::air_time},
});

constexpr double full_lift = 0.05;   // m: a foot that is this high has cleared the ground.
constexpr double usual_swing = 0.2;  // s

// Up to 1 as one diagonal pair of feet rises clear of the other, and negative for a bound or a
// pace.
double trot_of(const std::vector<Vector>& feet, std::span<const double> soles) {
  const Vector middle = (feet[0] + feet[1] + feet[2] + feet[3]) / 4;
  std::array low{HUGE_VAL, HUGE_VAL}, high{-HUGE_VAL, -HUGE_VAL};
  for (std::size_t i = 0; i < 4; ++i) {
    const std::size_t pair = (feet[i] - middle).head<2>().prod() > 0 ? 1 : 0;
    low[pair] = std::min(low[pair], soles[i]);
    high[pair] = std::max(high[pair], soles[i]);
  }
  return std::clamp(std::max(low[0] - high[1], low[1] - high[0]) / full_lift, -1.0, 1.0);
}

void read_feet(const RobotFile& file, const Rig& rig, Memory& memory, Signals& now) {
  // So that with no ground they are still finite.
  std::vector<double> soles(file.feet.size(), 1e3), speeds(soles.size());
  for (std::size_t i = 0; const Collider& collider : file.colliders) {
    const double gap = rig.gaps()[i++];
    if (!collider.foot) {
      now.collisions += gap < 1e-4 ? 1 : 0;
    } else if (gap < soles[*collider.foot]) {
      soles[*collider.foot] = gap;
      const Vector centre = rig.robot().frame(collider.body) * collider.centre;
      const double above = centre.z() - rig.terrain().height(centre.x(), centre.y());
      speeds[*collider.foot] =
          rig.robot()
              .velocity_at(collider.body, centre - (above - gap) * Vector::UnitZ())
              .head<2>()
              .norm();
    }
  }
  for (std::size_t i = 0; i < soles.size(); ++i) {
    now.sinkage = std::max(now.sinkage, -soles[i]);
    now.foot_drag += speeds[i] * std::pow(std::clamp(1 - soles[i] / full_lift, 0.0, 1.0), 2);
    double& aloft = memory.air_times[i];
    if (rig.impulses()[i].z() <= 0) {
      aloft += memory.elapsed;
      continue;
    }
    now.foot_slip += soles[i] < 1e-3 ? speeds[i] * speeds[i] : 0;
    if (aloft > 0)
      now.air_time += (std::min(aloft, 2 * usual_swing) - usual_swing) / memory.elapsed;
    aloft = 0;
  }
  if (soles.size() == 4) now.trot = trot_of(file.feet, soles);
}

double value_at(std::size_t place, std::span<const double> parameters, const Signals& signals,
                const Articulation& robot) {
  if (place < parameters.size()) return parameters[place];
  place -= parameters.size();
  if (place < signal_fields.size()) return signals.*signal_fields[place].second;
  const auto rest = static_cast<Index>(place - signal_fields.size());
  if (rest < 2 * robot.joints()) return (rest % 2 == 0 ? robot.positions : robot.speeds)[rest / 2];
  const auto [index, axis] = std::div(rest - 2 * robot.joints(), Index{3});
  const Link& link = robot.description().links[static_cast<std::size_t>(index)];
  return (robot.frame(link.body) * link.frame.translation())[axis];
}

}  // namespace

Named<std::string> reward_terms() {
  return {{"tracking", "exp(-tracking_error**2 / 0.25)"},
          {"precision", "exp(-tracking_error**2 / 0.02)"},
          {"yaw_tracking", "exp(-(yaw_rate - command_yaw)**2 / 0.25)"},
          {"alive", "1"},
          {"vertical_speed", "vertical_speed**2"},
          {"height", "(height - stance_height)**2"},
          {"tilt", "roll**2 + pitch**2"},
          {"rocking", "roll_rate**2 + pitch_rate**2"},
          {"torque", "torque_squares"},
          {"joint_speed", "joint_speed_squares"},
          {"power", "power"},
          {"action_change", "action_change"},
          {"posture", "posture"},
          {"collisions", "collisions"},
          {"trot", "trot"},
          {"foot_slip", "foot_slip"},
          {"foot_drag", "foot_drag"},
          {"air_time", "air_time"}};
}

Table usual_rewards(bool floats) {
  if (!floats) return {{"posture", -1.0}, {"action_change", -0.02}};
  return {{"tracking", 1.0}, {"yaw_tracking", 0.2},    {"vertical_speed", -1.0},
          {"height", -50.0}, {"action_change", -0.02}, {"posture", -0.1}};
}

Signals read_signals(const RobotFile& file, const Settings& settings, const Rig& rig,
                     Memory& memory) {
  const Articulation& robot = rig.robot();
  const Eigen::Matrix3d to_own = robot.frame(0).linear().transpose();
  const Vector velocity = to_own * robot.velocity_at(0, robot.base), spin = to_own * robot.spin(0);
  const auto speeds = robot.speeds.head(robot.joints());
  Signals now{};
  now.time = memory.time;
  now.x = robot.base.x();
  now.y = robot.base.y();
  now.z = robot.base.z();
  now.height = now.z - rig.terrain().height(now.x, now.y);
  now.stance_height = file.stance_height;
  now.roll = std::atan2(to_own(1, 2), to_own(2, 2));
  now.pitch = -std::asin(std::clamp(to_own(0, 2), -1.0, 1.0));
  now.tilt = std::max(std::abs(now.roll), std::abs(now.pitch));
  now.forward_speed = velocity.x();
  now.side_speed = velocity.y();
  now.vertical_speed = velocity.z();
  now.roll_rate = spin.x();
  now.pitch_rate = spin.y();
  now.yaw_rate = spin.z();
  now.tracking_error =
      std::hypot(velocity.x() - settings.command_x, velocity.y() - settings.command_y);
  // One physics step's force would be a footfall's spike, or miss it.
  for (const Vector& impulse : rig.impulses())
    now.contact_force -= memory.elapsed > 0 ? impulse.dot(rig.down()) / memory.elapsed : 0;
  now.torque = rig.torques().cwiseAbs().maxCoeff();
  now.torque_squares = rig.torques().squaredNorm();
  now.power = rig.torques().cwiseProduct(speeds).cwiseAbs().sum();
  now.joint_speed_squares = speeds.squaredNorm();
  for (Index k = 0; const Actuator& actuator : file.actuators) {
    if (actuator.mode != Actuator::Mode::velocity && actuator.mode != Actuator::Mode::passive)
      now.posture += std::abs(robot.positions[k] - file.stance[k]);
    ++k;
  }
  now.action_change = memory.action_change;
  read_feet(file, rig, memory, now);
  return now;
}

std::vector<std::string> value_names(const RobotFile& file) {
  std::vector<std::string> names;
  names.reserve(file.parameters.size());
  for (const Parameter& parameter : file.parameters) names.push_back(parameter.info.name);
  for (const auto& [name, field] : signal_fields) names.emplace_back(name);
  for (Index k = 0; k < file.description.coordinates(); ++k) {
    for (const char* suffix : {".position", ".speed"})
      names.push_back(file.description.joint(k).name + suffix);
  }
  for (const Link& link : file.description.links) {
    for (const char* suffix : {".x", ".y", ".z"}) names.push_back(link.name + suffix);
  }
  return names;
}

Formulas::Formulas(const RobotFile& file, const std::vector<Formula>& formulas) {
  const std::vector<std::string> known = value_names(file);
  const auto place_of = [&](const std::string& name) {
    return static_cast<std::size_t>(std::ranges::find(known, name) - known.begin());
  };
  for (const auto& [name, text] : formulas) {
    Bound& bound = bound_.emplace_back();
    bound.name = name;
    if (place_of(text) == known.size()) bound.expression.emplace(name, text);
    for (const std::string& read : bound.expression ? bound.expression->names() : std::vector{text})
      bound.places.push_back(place_of(read));
  }
}

std::span<const double> Formulas::evaluate(std::span<const double> parameters,
                                           const Signals& signals, const Articulation& robot) {
  results_.clear();
  for (const auto& [name, expression, places] : bound_) {
    inputs_.clear();
    for (const std::size_t place : places)
      inputs_.push_back(value_at(place, parameters, signals, robot));
    results_.push_back(expression ? expression->evaluate_numbers(inputs_) : inputs_[0]);
    if (std::isnan(results_.back()) &&
        std::ranges::all_of(inputs_, [](double x) { return std::abs(x) < 1e30; }))
      throw InputError("the formula '" + name +
                       "' gives no number, as the root of a negative one does. Correct it.");
  }
  return results_;
}

}  // namespace chronofleet::detail::robot
