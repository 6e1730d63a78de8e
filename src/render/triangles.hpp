#pragma once

// The geometry of triangles, for the CPU and the GPU.

#include <Eigen/Geometry>
#include <algorithm>
#include <array>
#include <vector>

#include "core/host_device.hpp"

namespace chronofleet::detail {

using Corners = std::array<Eigen::Vector3d, 3>;

struct Triangles {
  std::vector<Eigen::Vector3f> vertices{};
  std::vector<std::array<unsigned, 3>> faces{};

  [[nodiscard]] Corners corners(std::size_t face) const {
    const auto& [a, b, c] = faces[face];
    return {vertices[a].cast<double>(), vertices[b].cast<double>(), vertices[c].cast<double>()};
  }
  [[nodiscard]] Eigen::AlignedBox3d bounds() const {
    Eigen::AlignedBox3d box;
    for (const Eigen::Vector3f& vertex : vertices) box.extend(vertex.cast<double>());
    return box;
  }
  /// Neighbours agree on which side is out.
  [[nodiscard]] bool are_oriented() const {
    std::vector<std::pair<unsigned, unsigned>> edges;
    for (const auto& [a, b, c] : faces) edges.insert(edges.end(), {{a, b}, {b, c}, {c, a}});
    std::sort(edges.begin(), edges.end());
    return std::adjacent_find(edges.begin(), edges.end()) == edges.end();
  }
};

/// A surface through `vertex(i, j)`, for so many rows and columns.
template <class Vertex>
[[nodiscard]] Triangles grid_of(unsigned rows, unsigned columns, const Vertex& vertex) {
  Triangles grid;
  for (unsigned k = 0; k < rows * columns; ++k) {
    grid.vertices.emplace_back(vertex(k / columns, k % columns).template cast<float>());
    if (k >= columns && k % columns > 0)
      grid.faces.insert(grid.faces.end(),
                        {{k, k - 1, k - columns}, {k - 1, k - columns - 1, k - columns}});
  }
  return grid;
}

[[nodiscard]] CHRONOFLEET_HD inline Eigen::Vector3d nearest_on_triangle(
    const Corners& corners, const Eigen::Vector3d& point) {
  using Eigen::Vector3d;
  const Vector3d normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
  bool within = normal.squaredNorm() > 0;
  Vector3d nearest = corners[0];
  for (std::size_t i = 0; i < 3; ++i) {
    const Vector3d edge = corners[(i + 1) % 3] - corners[i], offset = point - corners[i];
    if (edge.cross(offset).dot(normal) > 0) continue;
    within = false;
    const double along = edge.dot(offset) / std::max(edge.squaredNorm(), 1e-300);
    const Vector3d on_edge = corners[i] + std::clamp(along, 0.0, 1.0) * edge;
    if ((on_edge - point).squaredNorm() < (nearest - point).squaredNorm()) nearest = on_edge;
  }
  if (!within) return nearest;
  return point - normal * (normal.dot(point - corners[0]) / normal.squaredNorm());
}

/// 1 if the ray leaves through the triangle, -1 if it enters, and 0 if it misses.
[[nodiscard]] CHRONOFLEET_HD inline int crossing(const Corners& corners,
                                                 const Eigen::Vector3d& origin,
                                                 const Eigen::Vector3d& direction) {
  const Eigen::Vector3d a = corners[0] - origin, b = corners[1] - origin, c = corners[2] - origin;
  const double volume = a.cross(b).dot(c), side = volume > 0 ? 1 : -1;
  const bool hits = volume != 0 && side * a.cross(b).dot(direction) > 0 &&
                    side * b.cross(c).dot(direction) > 0 && side * c.cross(a).dot(direction) > 0;
  return hits ? static_cast<int>(side) : 0;
}

/// Whether a point is inside, where `winding(direction)` sums the crossings of a ray from it. That
/// counts overlapping shells rightly, but only its parity means anything unless they are oriented.
template <class Winding>
[[nodiscard]] CHRONOFLEET_HD bool is_enclosed(const Winding& winding, bool oriented) {
  const auto along = [&](double x, double y, double z) {
    const int sum = winding(Eigen::Vector3d(x, y, z));
    return oriented ? sum != 0 : sum % 2 != 0;
  };
  // Three rays vote, since one may leave by a hole. They follow no axis or diagonal of a design.
  const bool first = along(0.3571, 0.4793, 0.8017);
  return first == along(-0.8017, 0.3571, -0.4793) ? first : along(0.4793, -0.8017, -0.3571);
}

}  // namespace chronofleet::detail
