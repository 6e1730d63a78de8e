#pragma once

// A mesh as the device sees it, where Embree cannot run.

#include <numeric>
#include <span>

#include "render/triangles.hpp"
#include "soil/sph/gpu/runtime.hpp"
#include "soil/surface.hpp"

namespace chronofleet::detail::soil::gpu {

/// Of a bounding volume hierarchy in depth-first order, which is walked with no stack.
struct TreeNode {
  Eigen::AlignedBox3d box;
  /// The first node after all those within it.
  Index skip;
  /// Of a leaf, for which `skip` is the next node.
  Index face;
};

/// Splits the faces at the median of their longest extent, until each is alone.
inline void grow_tree(const std::vector<Corners>& corners, std::span<Index> faces,
                      std::vector<TreeNode>& nodes) {
  Eigen::AlignedBox3d box;
  for (const Index face : faces) {
    for (const Vector& corner : corners[face]) box.extend(corner);
  }
  nodes.push_back({box, static_cast<Index>(nodes.size() + 2 * faces.size() - 1), faces.front()});
  if (faces.size() == 1) return;
  Eigen::Index axis = 0;
  (void)box.sizes().maxCoeff(&axis);
  const auto middle = [&](Index face) {
    return corners[face][0][axis] + corners[face][1][axis] + corners[face][2][axis];
  };
  const std::size_t half = faces.size() / 2;
  std::nth_element(faces.begin(), faces.begin() + static_cast<std::ptrdiff_t>(half), faces.end(),
                   [&](Index a, Index b) { return middle(a) < middle(b); });
  grow_tree(corners, faces.first(half), nodes);
  grow_tree(corners, faces.subspan(half), nodes);
}

[[nodiscard]] inline std::vector<TreeNode> tree_of(const std::vector<Corners>& corners) {
  std::vector<Index> faces(corners.size());
  std::iota(faces.begin(), faces.end(), 0);
  std::vector<TreeNode> nodes;
  grow_tree(corners, faces, nodes);
  return nodes;
}

struct TriangleTree {
  const TreeNode* nodes = nullptr;
  const Corners* corners = nullptr;
  bool oriented = false;

  /// As Shape's, but in the mesh's own frame.
  [[nodiscard]] CHRONOFLEET_HD Surface surface_near(const Vector& point, double range) const {
    double least = range * range;
    Vector offset = Vector::Zero();
    const auto is_nearer = [&](const Eigen::AlignedBox3d& box) {
      return box.squaredExteriorDistance(point) < least;
    };
    walk(is_nearer, [&](const Corners& face) {
      const Vector own = point - nearest_on_triangle(face, point);
      if (own.squaredNorm() >= least) return;
      least = own.squaredNorm();
      offset = own;
    });
    if (least == range * range) return {HUGE_VAL, Vector::UnitZ()};
    const auto from_point = [&](const Vector& along) { return winding(point, along); };
    const bool is_bounded = nodes->box.squaredExteriorDistance(point) == 0;
    return surface_at(offset, is_bounded && is_enclosed(from_point, oriented));
  }

 private:
  template <class Enters, class Visit>
  CHRONOFLEET_HD void walk(const Enters& enters, const Visit& visit) const {
    for (Index next = 0; next < nodes->skip;) {
      const TreeNode& node = nodes[next];
      const bool entered = enters(node.box);
      if (entered && node.skip == next + 1) visit(corners[node.face]);
      next = entered ? next + 1 : node.skip;
    }
  }

  [[nodiscard]] CHRONOFLEET_HD int winding(const Vector& point, const Vector& direction) const {
    const Vector inverse = direction.cwiseInverse();
    const auto is_hit = [&](const Eigen::AlignedBox3d& box) {
      const Vector low = (box.min() - point).cwiseProduct(inverse);
      const Vector high = (box.max() - point).cwiseProduct(inverse);
      return std::max(low.cwiseMin(high).maxCoeff(), 0.0) <= low.cwiseMax(high).minCoeff();
    };
    int sum = 0;
    walk(is_hit, [&](const Corners& face) { sum += crossing(face, point, direction); });
    return sum;
  }
};

}  // namespace chronofleet::detail::soil::gpu
