#pragma once

// Signed distances, for the CPU and the GPU.

#include <Eigen/Geometry>
#include <algorithm>
#include <chronofleet/deformable_ground.hpp>
#include <cmath>

#include "core/host_device.hpp"

namespace chronofleet::detail::soil {

using Vector = Eigen::Vector3d;

[[nodiscard]] inline Vector to_vector(const Vector3& v) { return {v[0], v[1], v[2]}; }

struct Surface {
  /// Negative inside.
  double distance;
  /// Outward.
  Vector normal;
  /// How much of a flat wall at that distance it is like: less where it curves away.
  double fullness = 1;
};

[[nodiscard]] CHRONOFLEET_HD inline Vector direction_of(const Vector& v, double length) {
  return length > 0 ? Vector(v / length) : Vector::UnitX();
}

/// Where `excess` says how far the point is beyond each face, whose outward normals are `faces`.
template <int Count>
[[nodiscard]] CHRONOFLEET_HD Surface beyond_faces(const Eigen::Vector<double, Count>& excess,
                                                  const Eigen::Matrix<double, 3, Count>& faces) {
  Eigen::Index nearest = 0;
  if (const double most = excess.maxCoeff(&nearest); most <= 0)
    return {most, faces.col(nearest), 1};
  const Eigen::Vector<double, Count> outside = excess.cwiseMax(0);
  const double distance = outside.norm();
  return {distance, faces * outside / distance, 1};
}

/// In the frame of a shape that is no mesh.
[[nodiscard]] CHRONOFLEET_HD inline Surface surface_of(SoilShape::Kind kind, const Vector& half,
                                                       const Vector& point) {
  using Kind = SoilShape::Kind;
  const auto side = [](double x) { return x < 0 ? -1.0 : 1.0; };
  if (kind == Kind::plane) return {point.z(), Vector::UnitZ(), 1};
  if (kind == Kind::sphere) {
    const double length = point.norm();
    return {length - half.x(), direction_of(point, length), half.x() / std::max(length, half.x())};
  }
  if (kind == Kind::box)
    return beyond_faces<3>(point.cwiseAbs() - half, point.unaryExpr(side).asDiagonal());
  const double across = point.head<2>().norm();
  Eigen::Matrix<double, 3, 2> faces;
  faces << direction_of({point.x(), point.y(), 0}, across), side(point.z()) * Vector::UnitZ();
  Surface surface = beyond_faces<2>({across - half.x(), std::abs(point.z()) - half.z()}, faces);
  surface.fullness = std::sqrt(half.x() / std::max(across, half.x()));
  return surface;
}

/// For a point that is `offset` from the nearest point of a surface.
[[nodiscard]] CHRONOFLEET_HD inline Surface surface_at(const Vector& offset, bool is_inside) {
  const double distance = offset.norm(), side = is_inside ? -1 : 1;
  return {side * distance, side * direction_of(offset, distance)};
}

/// Of the parts of a solid, each of which has a `shape`, a `centre` and `axes`.
template <class Parts>
[[nodiscard]] CHRONOFLEET_HD Surface nearest_surface(const Parts& parts, const Vector& point,
                                                     double range) {
  Surface nearest{HUGE_VAL, Vector::UnitZ(), 1};
  for (const auto& part : parts) {
    const Vector offset = point - part.centre;
    const double within = std::clamp(nearest.distance, 0.0, range) + part.shape.radius();
    if (part.shape.kind() != SoilShape::Kind::plane && offset.squaredNorm() > within * within)
      continue;
    const Surface surface = part.shape.surface_near(part.axes.transpose() * offset, range);
    if (surface.distance < nearest.distance)
      nearest = {surface.distance, part.axes * surface.normal, surface.fullness};
  }
  return nearest;
}

/// Of a rigid body.
struct Motion {
  Vector position, velocity, spin;

  [[nodiscard]] CHRONOFLEET_HD Vector velocity_at(const Vector& point) const {
    return velocity + spin.cross(point - position);
  }
};

}  // namespace chronofleet::detail::soil
