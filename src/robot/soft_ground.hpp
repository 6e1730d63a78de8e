#pragma once

#include <functional>

#include "robot/joint_space_system.hpp"
#include "robot/robot_file.hpp"

namespace chronofleet::detail::robot {

/// Either soil, below z = 0, with the robot's feet on it.
class SoftGround {
 public:
  /// `system` has begun a step. `file` must outlive it.
  SoftGround(const RobotFile& file, const Settings& settings, const Vector& gravity,
             const Articulation& robot, const JointSpaceSystem& system);

  [[nodiscard]] double longest_step() const { return longest_step_; }
  /// Advances the soil, adds its loads to `force`, and adds each foot's to `on_feet`.
  void support(const Articulation& robot, double seconds, VectorXd& force,
               std::span<Vector> on_feet);
  /// The height of the surface as it is now. It is valid while this is.
  [[nodiscard]] std::function<double(double, double)> surface() const { return surface_(); }

 private:
  struct Foot {
    const Collider* first = nullptr;
    std::vector<SoilShape> shapes{};
  };

  void update(const Articulation& robot);

  std::unique_ptr<DeformableGround> ground_;
  std::function<std::function<double(double, double)>()> surface_;
  std::vector<Foot> feet_;
  std::vector<BodyState> states_;
  double longest_step_ = HUGE_VAL;
};

}  // namespace chronofleet::detail::robot
