#pragma once

#include <chrono/physics/ChSystem.h>

#include <chronofleet/soil.hpp>
#include <memory>

#include "models/quadruped/relief.hpp"
#include "models/quadruped/robot.hpp"
#include "models/scene.hpp"

namespace chronofleet::detail {

/// What the robot's feet stand on.
class Ground {
 public:
  virtual ~Ground() = default;

  /// Of the surface, before any foot has marked it.
  [[nodiscard]] virtual double height(double x, double y) const = 0;
  /// Sets the scene's ground, which is valid while this is.
  virtual void paint(Scene& scene) const = 0;
  [[nodiscard]] virtual double longest_step() const { return HUGE_VAL; }
  /// Gives the system the contacts or loads on the feet for its next step.
  virtual void support(const Robot& robot, double seconds) = 0;
  /// On one foot, in the last step.
  [[nodiscard]] virtual chrono::ChVector3d force(const Robot& robot, std::size_t leg) const = 0;
};

/// It uses the system's contact method. The system must have no collision system, and outlive it.
[[nodiscard]] std::unique_ptr<Ground> rigid_ground(chrono::ChSystem& system, const Robot& robot,
                                                   const Relief& relief, double friction);

/// Damp sand: friction and cohesion.
[[nodiscard]] std::unique_ptr<Ground> soil_ground(double spacing, double cohesion, Device device);
/// The same as a height field, with Bekker's modulus `k_phi`.
[[nodiscard]] std::unique_ptr<Ground> scm_ground(double spacing, double cohesion, double k_phi);

}  // namespace chronofleet::detail
