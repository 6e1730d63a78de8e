#pragma once

#include "soil/surface.hpp"

namespace chronofleet::detail::soil {

/// A ball that is part of a shape.
struct Probe {
  Vector centre;
  double radius = 0;
};

/// The geometry of one shape, in a frame of its own that is centred on it.
class Shape {
 public:
  /// Throws InputError.
  explicit Shape(const SoilShape& shape);

  [[nodiscard]] SoilShape::Kind kind() const { return kind_; }
  /// Where that frame's origin is, from the shape's `position` and along its axes.
  [[nodiscard]] const Vector& centre() const { return centre_; }
  /// Half its extent along its own axes.
  [[nodiscard]] const Vector& half() const { return half_; }
  /// Null for another kind.
  [[nodiscard]] const Mesh* mesh() const { return mesh_.get(); }
  /// Of a ball around it.
  [[nodiscard]] double radius() const { return radius_; }
  /// Half the sides of a box around it, once it is turned onto these axes.
  [[nodiscard]] Vector extent(const Eigen::Matrix3d& axes) const;

  /// Beyond `range` on either side, the distance may be infinite.
  [[nodiscard]] Surface surface_near(const Vector& point, double range) const;
  /// Where the line through `point` enters it. The distance is along `direction`, and infinite for
  /// a miss. Not for a sphere or a plane.
  [[nodiscard]] Surface entry(const Vector& point, const Vector& direction) const;
  /// They stand for its surface, about `spacing` apart.
  [[nodiscard]] std::vector<Probe> probes(double spacing) const;

 private:
  SoilShape::Kind kind_;
  Vector half_;
  Vector centre_ = Vector::Zero();
  double radius_ = 0;
  std::shared_ptr<const Mesh> mesh_;
};

}  // namespace chronofleet::detail::soil
