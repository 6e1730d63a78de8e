#pragma once

#include <Eigen/Geometry>
#include <array>
#include <cstdint>
#include <memory>

#include "models/quadruped/ground.hpp"
#include "models/quadruped/robot.hpp"
#include "models/scene.hpp"

namespace chronofleet::detail {

enum class Terrain : std::uint8_t { flat, rough, soil, scm };
enum class Contact : std::uint8_t { nsc, smc };
enum class Solver : std::uint8_t { psor, barzilai_borwein };

/// task.cpp describes each.
struct QuadrupedSettings {
  double command_x, command_y, command_yaw;
  double roughness, friction, payload, reset_noise, max_tilt, trot_reward;
  double soil_spacing, soil_cohesion, soil_k_phi;
  Terrain terrain;
  Device device;
  Contact contact;
  Solver solver;
  int iterations;
};

struct QuadrupedReading {
  /// In the trunk's frame.
  Eigen::Vector3d velocity, spin, down;
  go2::JointValues angles, speeds, torques;
  /// Of the base, above the ground beneath it.
  double height;
  /// The least height of a knee or a hip.
  double clearance;
  /// The height of each foot's lowest point.
  std::array<double, go2::legs> soles;
};

/// The robot and its ground in one Chrono system, at rest and with the lowest foot just touching.
class QuadrupedRig {
 public:
  /// `seed` shapes the ground.
  QuadrupedRig(const QuadrupedSettings& settings, const go2::JointValues& angles,
               std::uint32_t seed);

  /// One physics step, with the servos seeking these angles. Returns the upward force on the feet.
  double advance(const go2::JointValues& targets, double seconds);
  [[nodiscard]] QuadrupedReading reading() const;
  /// Valid until the rig changes.
  [[nodiscard]] Scene scene() const;

 private:
  [[nodiscard]] double above_ground(const chrono::ChVector3d& point) const;
  [[nodiscard]] std::array<double, go2::legs> soles() const;

  std::unique_ptr<chrono::ChSystem> system_;
  Robot robot_;
  std::unique_ptr<Ground> ground_;
};

}  // namespace chronofleet::detail
