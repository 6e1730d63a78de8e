#pragma once

#include "robot/colliders.hpp"
#include "robot/settings.hpp"

namespace chronofleet::detail::robot {

struct Actuator {
  enum class Mode : std::uint8_t { position, velocity, torque, passive } mode = Mode::position;
  /// Of its target, for an action of 1.
  double scale = 0.5;
  double effort = HUGE_VAL, speed = HUGE_VAL;
  /// Unset: the episode's parameter.
  std::optional<double> stiffness{}, damping{}, armature{}, friction{};
};

enum class Sense : std::uint8_t {
  joint_positions,
  joint_offsets,
  joint_velocities,
  joint_torques,
  last_action,
  command,
  gravity,
  angular_velocity,
  linear_velocity,
  linear_acceleration,
  base_position,
  orientation,
  contacts,
  height_scan,
  depth
};

struct Observation {
  std::string name;
  Sense sense;
  std::vector<std::size_t> shape{};
  /// One for each value.
  std::vector<double> scales{};
  double noise = 0;
  /// Of a height scan's grid.
  double spacing = 0.1;
  /// Of a camera, in the base's frame.
  Vector position = Vector::Zero();
  double pitch = 0.5, field_of_view = 1.5, range = 3;
};

/// A named expression of signals and parameters.
struct Formula {
  std::string name, text;
};

/// A robot's TOML file, with its URDF. docs/reference/robot-file.md describes it.
struct RobotFile {
  /// Throws InputError, with the line.
  explicit RobotFile(const std::filesystem::path& file);

  /// All but the spaces and the parameters.
  TaskInfo info;
  /// Those on which its physics depends.
  std::vector<std::string> files;
  Description description;
  bool floats = true;
  /// Of the base at the start. Unset: so that it just touches the ground.
  std::optional<double> start_height;
  VectorXd stance;
  /// For each coordinate.
  std::vector<Actuator> actuators;
  /// The coordinate of each action.
  std::vector<Index> driven;
  float action_limit = 1;

  std::vector<Collider> colliders;
  /// In the stance, from the base.
  std::vector<Vector> feet;
  /// The base's height in the stance, with its lowest point on the ground.
  double stance_height = 0;

  /// The built-in ones, the file's own, and last the weight of each reward.
  std::vector<Parameter> parameters;
  std::vector<Observation> observations;
  bool flatten = true;
  std::vector<Formula> rewards, terminations, measures;
};

}  // namespace chronofleet::detail::robot
