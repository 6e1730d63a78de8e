// It stands in for src/render/mesh.cpp, which needs Embree, and tries every triangle.

#include <stdexcept>

#include "render/mesh.hpp"

namespace chronofleet::detail {

using Eigen::Vector3d;

Mesh::Mesh(Triangles triangles) : triangles_(std::move(triangles)), scene_(nullptr, nullptr) {}

std::optional<Mesh::Hit> Mesh::first_hit(const Vector3d& /*origin*/,
                                         const Vector3d& /*direction*/) const {
  throw std::logic_error("only the height field casts rays, and it is not part of this check.");
}

std::optional<Vector3d> Mesh::nearest(const Vector3d& point, double range) const {
  std::optional<Vector3d> found;
  for (std::size_t face = 0; face < triangles_.faces.size(); ++face) {
    const Vector3d candidate = nearest_on_triangle(triangles_.corners(face), point);
    if ((candidate - point).norm() >= range) continue;
    range = (candidate - point).norm();
    found = candidate;
  }
  return found;
}

int Mesh::winding(const Vector3d& point, const Vector3d& direction) const {
  int sum = 0;
  for (std::size_t face = 0; face < triangles_.faces.size(); ++face)
    sum += crossing(triangles_.corners(face), point, direction);
  return sum;
}

}  // namespace chronofleet::detail
