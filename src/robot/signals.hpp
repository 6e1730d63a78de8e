#pragma once

#include <array>

#include "core/expression.hpp"
#include "robot/rig.hpp"

namespace chronofleet::detail::robot {

/// What the robot is doing. docs/reference/robot-file.md describes each.
struct Signals {
  double time, x, y, z, height, roll, pitch, tilt, forward_speed, side_speed, vertical_speed,
      roll_rate, pitch_rate, yaw_rate, tracking_error, stance_height, contact_force, sinkage,
      collisions, torque, torque_squares, power, joint_speed_squares, posture, action_change, trot,
      foot_slip, foot_drag, air_time;
};

inline constexpr std::array usual_measures{
    "forward_speed", "side_speed", "vertical_speed", "yaw_rate", "tracking_error",
    "height",        "tilt",       "contact_force",  "sinkage",  "torque"};

/// The formulas of the built-in rewards.
[[nodiscard]] Named<std::string> reward_terms();
/// The weights for a file that gives none.
[[nodiscard]] Table usual_rewards(bool floats);

/// What an episode carries from one action to the next.
struct Memory {
  double time = 0;
  /// Since the last action.
  double elapsed = 0;
  double action_change = 0;
  std::vector<double> action{};
  /// For each foot.
  std::vector<double> air_times{};
  /// The base's, at the last action.
  Vector velocity = Vector::Zero();
};

/// After each control step. It updates the air times.
[[nodiscard]] Signals read_signals(const RobotFile& file, const Settings& settings, const Rig& rig,
                                   Memory& memory);

/// All that a formula may read: the parameters, the signals, the joints and the links' places.
[[nodiscard]] std::vector<std::string> value_names(const RobotFile& file);

/// Formulas, with their names looked up once.
class Formulas {
 public:
  Formulas(const RobotFile& file, const std::vector<Formula>& formulas);

  /// Each one's value. `parameters` are the episode's draws.
  std::span<const double> evaluate(std::span<const double> parameters, const Signals& signals,
                                   const Articulation& robot);

 private:
  struct Bound {
    std::string name;
    /// Unset for a plain name.
    std::optional<Expression> expression;
    std::vector<std::size_t> places;
  };

  std::vector<Bound> bound_;
  std::vector<double> inputs_, results_;
};

}  // namespace chronofleet::detail::robot
