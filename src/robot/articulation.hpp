#pragma once

#include "urdf/description.hpp"

namespace chronofleet::detail::robot {

using Eigen::Index;
using Eigen::VectorXd;

/// A motion or a force, as its turning part and its straight part at the base's origin, on the
/// world's axes (Featherstone, 2008).
struct Spatial {
  Vector angular = Vector::Zero(), linear = Vector::Zero();

  [[nodiscard]] double dot(const Spatial& other) const {
    return angular.dot(other.angular) + linear.dot(other.linear);
  }
  void add(const Spatial& other, double times = 1) {
    angular += times * other.angular;
    linear += times * other.linear;
  }
};

/// A tree of rigid bodies in joint coordinates. Its speeds are the joints' and then, if the base
/// floats, the base's spin and velocity on the world's axes.
class Articulation {
 public:
  /// `description` must outlive it. `payload` is a point mass at the first body's centre.
  Articulation(const Description& description, bool floats, double mass_scale, double payload);

  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] Index joints() const { return positions.size(); }
  [[nodiscard]] bool floats() const { return speeds.size() > joints(); }

  /// Moves by these speeds for one second.
  void displace(const Eigen::Ref<const VectorXd>& by);
  /// After any change to the state, and before anything below.
  void place();

  [[nodiscard]] const Frame& frame(std::size_t body) const { return placed_[body].frame; }
  [[nodiscard]] const Vector& spin(std::size_t body) const {
    return placed_[body].velocity.angular;
  }
  [[nodiscard]] Vector velocity_at(std::size_t body, const Vector& point) const {
    return placed_[body].velocity.linear + spin(body).cross(point - base);
  }
  /// Adds what each speed feels of a force at a point, and a torque. For a unit force, that is a
  /// row of the point's Jacobian.
  void add_load(std::size_t body, const Vector& point, const Vector& force, const Vector& torque,
                VectorXd& to) const;

  /// The mass matrix, by composite rigid bodies, and the forces of gravity and of the motion
  /// itself, by Newton and Euler's recursion.
  void find_dynamics(const Vector& gravity, Eigen::MatrixXd& mass, VectorXd& force);

  Vector base = Vector::Zero();
  Eigen::Quaterniond turn = Eigen::Quaterniond::Identity();
  VectorXd positions, speeds;

 private:
  // About the base's origin, so that those of a subtree simply add.
  struct SpatialInertia {
    double mass;
    Vector moment;
    Eigen::Matrix3d tensor;

    [[nodiscard]] Spatial operator*(const Spatial& motion) const {
      return {tensor * motion.angular + moment.cross(motion.linear),
              mass * motion.linear - moment.cross(motion.angular)};
    }
  };
  struct Placed {
    Inertia own;
    Frame frame = Frame::Identity();
    /// `axis` is its motion for a unit speed of its coordinate.
    Spatial axis{}, velocity{}, acceleration{}, force{};
    SpatialInertia inertia{};
  };

  const Description& description_;
  std::vector<Placed> placed_;
};

}  // namespace chronofleet::detail::robot
