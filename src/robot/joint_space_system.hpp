#pragma once

#include <array>
#include <memory>

#include "robot/articulation.hpp"

namespace chronofleet::detail::robot {

/// A Chrono system whose one item is an articulation. Chrono's integrator steps it, and Chrono's
/// solver finds the impulses of its contacts, stops and friction. The joints need no solving, so
/// they are exact at any count of iterations, and armature is simply a term of the mass matrix.
class JointSpaceSystem {
 public:
  /// `robot` must outlive it.
  JointSpaceSystem(Articulation& robot, bool barzilai_borwein, int iterations);
  ~JointSpaceSystem();

  /// A step starts with this, and then gets its constraints. Each constraint's `impulse` is where
  /// the solver starts, and has the result after `solve`. It returns false if `mass` is singular.
  [[nodiscard]] bool begin(const Eigen::MatrixXd& mass);
  /// The change in the speeds that an impulse makes.
  [[nodiscard]] VectorXd response(const VectorXd& impulse) const;

  /// Keeps `sign * speed + bias` at 0, as far as an impulse from `least` to `most` can.
  void add_joint_bound(Index joint, double sign, double bias, double least, double most,
                       double& impulse);
  /// Keeps the point's speed along the first of `axes`, plus `bias` and `compliance * impulse`,
  /// from falling below 0. Friction acts along the other two.
  void add_contact(std::size_t body, const Vector& point, const Eigen::Matrix3d& axes, double bias,
                   double compliance, double friction, std::array<double, 3>& impulse);

  /// The speeds at the step's end. The step may be begun again, or kept by `advance`.
  const VectorXd& solve(double seconds, const VectorXd& force);
  void advance();

 private:
  class Item;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace chronofleet::detail::robot
