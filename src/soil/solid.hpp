#pragma once

#include <cmath>
#include <vector>

#include "soil/shape.hpp"

namespace chronofleet::detail::soil {

/// Of a body's position and about it: a velocity, a change of one, or an acceleration.
struct Twist {
  Vector linear = Vector::Zero();
  Vector angular = Vector::Zero();

  [[nodiscard]] Twist plus(const Twist& other, double times = 1) const {
    return {linear + times * other.linear, angular + times * other.angular};
  }
};

/// A wall, a body or a region: shapes that move as one.
class Solid {
 public:
  struct Part {
    Shape shape;
    Vector own_position;
    Eigen::Quaterniond own_rotation;
    /// In the world's frame.
    Vector centre = Vector::Zero();
    Eigen::Matrix3d axes = Eigen::Matrix3d::Identity();

    [[nodiscard]] Eigen::AlignedBox3d bounds() const {
      const Vector extent = shape.extent(axes);
      return {centre - extent, centre + extent};
    }
    /// Its lowest point over x and y, with the height as the distance.
    [[nodiscard]] Surface underside(double x, double y) const {
      if (shape.kind() == SoilShape::Kind::sphere) {  // A robot's foot, which must be quick.
        const double r = shape.radius(), u = x - centre.x(), v = y - centre.y();
        if (u * u + v * v >= r * r) return {HUGE_VAL, Vector::UnitZ()};
        const double drop = std::sqrt(r * r - u * u - v * v);
        return {centre.z() - drop, Vector(u, v, -drop) * (1 / r)};
      }
      const Surface entry = shape.entry(axes.transpose() * (Vector(x, y, 0) - centre), axes.row(2));
      return {entry.distance, axes * entry.normal};
    }
  };

  /// Throws InputError, as `set_state` does.
  Solid(const std::vector<SoilShape>& shapes, const BodyState& state);
  /// The same, but a plane is refused.
  [[nodiscard]] static Solid body(const std::vector<SoilShape>& shapes, const BodyState& state);

  void set_state(const BodyState& state);
  void speed_up(const Twist& change, double times = 1) {
    motion_.velocity += times * change.linear;
    motion_.spin += times * change.angular;
  }
  /// At its present velocity.
  void move(double seconds);

  /// As Shape's.
  [[nodiscard]] Surface surface_near(const Vector& point, double range = HUGE_VAL) const;
  [[nodiscard]] Vector velocity_at(const Vector& point) const { return motion_.velocity_at(point); }
  [[nodiscard]] const Motion& motion() const { return motion_; }
  [[nodiscard]] const Vector& position() const { return motion_.position; }
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  /// Of a ball about its position that holds it.
  [[nodiscard]] double radius() const { return radius_; }
  /// Of any of its points.
  [[nodiscard]] double top_speed() const {
    return motion_.velocity.norm() + motion_.spin.norm() * radius_;
  }
  /// The furthest that any of its points is from where it was in `earlier`.
  [[nodiscard]] double travel_since(const Solid& earlier) const;
  /// Without its planes.
  [[nodiscard]] Eigen::AlignedBox3d bounds() const;

 private:
  void place_parts();

  std::vector<Part> parts_;
  double radius_ = 0;
  Motion motion_;
  Eigen::Quaterniond rotation_;
};

}  // namespace chronofleet::detail::soil
