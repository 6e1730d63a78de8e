#include "soil/shape.hpp"

#include <cmath>

#include "render/mesh.hpp"

namespace chronofleet::detail::soil {
namespace {

using Kind = SoilShape::Kind;

// The stretch of a line that lies within a convex shape, as its faces cut it down.
struct Chord {
  Surface entry{-HUGE_VAL, Vector::UnitZ()};
  double exit = HUGE_VAL;

  void cut_by_slab(const Vector& point, const Vector& along, int axis, double half) {
    if (along[axis] == 0) {
      if (std::abs(point[axis]) > half) exit = -HUGE_VAL;
      return;
    }
    const double side = std::copysign(1.0, along[axis]);
    exit = std::min(exit, (side * half - point[axis]) / along[axis]);
    if (const double first = (-side * half - point[axis]) / along[axis]; first > entry.distance)
      entry = {first, -side * Vector::Unit(axis)};
  }

  // The point and the line have their z taken out.
  void cut_by_tube(const Vector& point, const Vector& along, double radius) {
    const double a = along.squaredNorm(), b = point.dot(along);
    const double c = point.squaredNorm() - radius * radius;
    if (a < 1e-20 ? c > 0 : b * b <= a * c) exit = -HUGE_VAL;
    if (a < 1e-20 || exit == -HUGE_VAL) return;
    const double root = std::sqrt(b * b - a * c);
    exit = std::min(exit, (root - b) / a);
    if (const double first = (-root - b) / a; first > entry.distance)
      entry = {first, (point + first * along) / radius};
  }
};

}  // namespace

Shape::Shape(const SoilShape& shape)
    : kind_(shape.kind), half_(to_vector(shape.size) / 2), mesh_(shape.triangles) {
  const bool sized = kind_ == Kind::mesh ? mesh_ != nullptr : half_.minCoeff() > 0;
  if (!half_.allFinite() || !to_vector(shape.position).allFinite() ||
      (kind_ != Kind::plane && !sized))
    throw InputError("size", "a shape's sizes must be above 0, and its position finite.");
  if (kind_ != Kind::mesh) {
    radius_ = kind_ == Kind::sphere     ? half_.x()
              : kind_ == Kind::cylinder ? half_.tail<2>().norm()
                                        : half_.norm();
    return;
  }
  centre_ = mesh_->bounds().center();
  half_ = mesh_->bounds().sizes() / 2;
  for (const Eigen::Vector3f& vertex : mesh_->triangles().vertices)
    radius_ = std::max(radius_, (vertex.cast<double>() - centre_).norm());
}

Vector Shape::extent(const Eigen::Matrix3d& axes) const {
  if (kind_ != Kind::cylinder) return (axes.cwiseAbs() * half_).cwiseMin(radius_);
  return half_.x() * axes.leftCols<2>().rowwise().norm() + half_.z() * axes.col(2).cwiseAbs();
}

Surface Shape::surface_near(const Vector& point, double range) const {
  if (kind_ != Kind::mesh) return surface_of(kind_, half_, point);
  const Vector own = point + centre_;
  const std::optional<Vector> nearest = mesh_->nearest(own, range);
  if (!nearest) return {HUGE_VAL, Vector::UnitZ()};
  return surface_at(own - *nearest, mesh_->contains(own));
}

Surface Shape::entry(const Vector& point, const Vector& direction) const {
  if (kind_ == Kind::mesh) {
    const double back = point.dot(direction) + 1.01 * radius_;
    const auto hit = mesh_->first_hit(point + centre_ - back * direction, direction);
    return hit ? Surface{hit->distance - back, hit->normal} : Surface{HUGE_VAL, direction};
  }
  Chord chord;
  if (kind_ == Kind::cylinder) {
    chord.cut_by_slab(point, direction, 2, half_.z());
    chord.cut_by_tube({point.x(), point.y(), 0}, {direction.x(), direction.y(), 0}, half_.x());
  } else {
    for (int axis = 0; axis < 3; ++axis) chord.cut_by_slab(point, direction, axis, half_[axis]);
  }
  return chord.entry.distance < chord.exit ? chord.entry : Surface{HUGE_VAL, direction};
}

std::vector<Probe> Shape::probes(double spacing) const {
  if (kind_ == Kind::sphere) return {{Vector::Zero(), radius_}};
  std::vector<Probe> probes;
  if (kind_ == Kind::mesh) {
    for (const Eigen::Vector3f& vertex : mesh_->triangles().vertices)
      probes.push_back({vertex.cast<double>() - centre_});
    return probes;
  }
  // A grid on the faces of a box, which is drawn in to a cylinder.
  const Eigen::Array3i steps = (2 * half_.array() / spacing).ceil().max(8).min(32).cast<int>();
  for (int x = 0; x <= steps.x(); ++x) {
    for (int y = 0; y <= steps.y(); ++y) {
      const bool on_side = x % steps.x() == 0 || y % steps.y() == 0;
      for (int z = 0; z <= steps.z(); z += on_side ? 1 : steps.z()) {
        Vector at = half_.array() * (2 * Eigen::Array3d(x, y, z) / steps.cast<double>() - 1);
        if (const double across = at.head<2>().norm(); kind_ == Kind::cylinder && across > 0)
          at.head<2>() *= at.head<2>().cwiseAbs().maxCoeff() / across;
        probes.push_back({at});
      }
    }
  }
  return probes;
}

}  // namespace chronofleet::detail::soil
