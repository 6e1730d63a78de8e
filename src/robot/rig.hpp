#pragma once

#include <deque>

#include "robot/soft_ground.hpp"

namespace chronofleet::detail::robot {

/// A robot with its motors, on its ground, for one episode.
class Rig {
 public:
  /// At rest, at these positions of its joints. `file` must outlive it. `seed` shapes the ground.
  Rig(const RobotFile& file, const Settings& settings, const VectorXd& positions,
      std::uint32_t seed);

  /// It reaches the motors after the delay. The impulses start again from 0.
  void command(std::span<const float> action);
  void push(const Vector& change);
  /// One physics step. If that diverges, the state is NaN.
  void advance(double seconds);

  [[nodiscard]] const Articulation& robot() const { return robot_; }
  [[nodiscard]] const Terrain& terrain() const { return terrain_; }
  [[nodiscard]] const SoftGround* soft_ground() const {
    return soft_ground_ ? &*soft_ground_ : nullptr;
  }
  /// A slope tilts it, so that the ground stays along x and y.
  [[nodiscard]] const Vector& gravity() const { return gravity_; }
  [[nodiscard]] const Vector& down() const { return down_; }
  /// What each motor gave in the last step.
  [[nodiscard]] const VectorXd& torques() const { return torques_; }
  void find_gaps();
  /// After that: each collider's height above the untouched ground. Far from it, this is a bound.
  [[nodiscard]] const std::vector<double>& gaps() const { return gaps_; }
  /// The ground's impulses since the last command: on each foot, and last on all else.
  [[nodiscard]] const std::vector<Vector>& impulses() const { return impulses_; }

  /// Calls each(span) for all that has changed since the start, to read it or to write it.
  template <class Each>
  void visit_state(const Each& each) {
    each(std::span(robot_.base.data(), 3));
    each(std::span(robot_.turn.coeffs().data(), 4));
    for (VectorXd* own : {&robot_.positions, &robot_.speeds, &joint_impulses_})
      each(std::span(own->data(), static_cast<std::size_t>(own->size())));
    for (auto& impulse : contact_impulses_) each(std::span<double>(impulse));
    auto count = static_cast<double>(commands_.size());
    each(std::span(&count, 1));
    commands_.resize(static_cast<std::size_t>(count), commands_.front());
    for (Command& own : commands_) {
      each(std::span(&own.wait, 1));
      each(std::span(own.targets.data(), static_cast<std::size_t>(own.targets.size())));
    }
    robot_.place();
  }

 private:
  struct Command {
    double wait;
    VectorXd targets;
  };
  struct Motor {
    double stiffness, damping, armature, friction;
    /// Viscous, in the joint itself.
    double drag = 0;
    /// What it moves when the other joints are free, in the first pose.
    double inertia = 0;
    /// In this step, its torque is `wanted - lag * acceleration`, from `least` to `most`.
    double wanted = 0, lag = 0, least = 0, most = 0;
    bool saturated = false;
  };
  struct Touch {
    const Collider* collider;
    std::size_t probe;
    Vector point;
    Eigen::Matrix3d axes;
    double gap;
  };

  void lower_onto_ground();
  void set_motors();
  void weigh();
  void find_touches(double seconds, double foot_range);
  void step(double seconds);
  void drive(double seconds);
  bool revise_saturation(double seconds, const VectorXd& speeds, int round);
  void bound_joints(double seconds);
  void add_contacts(double seconds);

  const RobotFile& file_;
  Settings settings_;
  Vector down_, gravity_;
  Terrain terrain_;
  Articulation robot_;
  JointSpaceSystem system_;
  std::optional<SoftGround> soft_ground_;

  std::vector<Motor> motors_;
  /// The first is in force.
  std::deque<Command> commands_;
  Eigen::MatrixXd mass_;
  VectorXd force_, torques_;
  std::vector<double> gaps_;
  std::vector<Nearing> near_;
  std::vector<Touch> touches_;
  std::vector<Vector> impulses_;
  /// Those of the last step, from which the solver starts: each joint's two stops and its friction,
  /// and each probe's contact.
  VectorXd joint_impulses_;
  std::vector<std::array<double, 3>> contact_impulses_;
};

}  // namespace chronofleet::detail::robot
