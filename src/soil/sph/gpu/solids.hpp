#pragma once

// The walls and bodies, as the device sees them.

#include <cuda/std/span>
#include <map>

#include "render/mesh.hpp"
#include "soil/sph/backend.hpp"
#include "soil/sph/gpu/buffer.hpp"
#include "soil/sph/gpu/triangle_tree.hpp"

namespace chronofleet::detail::soil::gpu {

class DeviceShape {
 public:
  DeviceShape(const Shape& shape, const TriangleTree& tree)
      : kind_(shape.kind()),
        half_(shape.half()),
        centre_(shape.centre()),
        radius_(shape.radius()),
        tree_(tree) {}

  [[nodiscard]] CHRONOFLEET_HD SoilShape::Kind kind() const { return kind_; }
  [[nodiscard]] CHRONOFLEET_HD double radius() const { return radius_; }
  [[nodiscard]] CHRONOFLEET_HD Surface surface_near(const Vector& point, double range) const {
    return kind_ == SoilShape::Kind::mesh ? tree_.surface_near(point + centre_, range)
                                          : surface_of(kind_, half_, point);
  }

 private:
  SoilShape::Kind kind_;
  Vector half_, centre_;
  double radius_;
  TriangleTree tree_;
};

struct DevicePart {
  DeviceShape shape;
  Vector centre;
  Eigen::Matrix3d axes;
};

struct DeviceSolid {
  cuda::std::span<const DevicePart> parts;
  Motion state;
  Eigen::AlignedBox3d bounds;
  bool is_body;

  [[nodiscard]] CHRONOFLEET_HD const Motion& motion() const { return state; }
  [[nodiscard]] CHRONOFLEET_HD Surface surface_near(const Vector& point, double range) const {
    return nearest_surface(parts, point, range);
  }
};

using DeviceSolids = cuda::std::span<const DeviceSolid>;

class SolidSender {
 public:
  explicit SolidSender(Account& account) : account_(account), parts_(account), solids_(account) {}

  /// A mesh goes only once, so it must outlive this.
  [[nodiscard]] DeviceSolids send(const Solids& solids) {
    std::vector<DevicePart> parts;
    for (const Solid& solid : solids.all) {
      for (const Solid::Part& part : solid.parts())
        parts.push_back({{part.shape, tree_for(part.shape.mesh())}, part.centre, part.axes});
    }
    const DevicePart* next = parts_.assign(parts);
    std::vector<DeviceSolid> sent;
    for (const Solid& solid : solids.all) {
      const std::size_t count = solid.parts().size();
      sent.push_back(
          {{next, count}, solid.motion(), solid.bounds(), sent.size() >= solids.first_body});
      next += count;
    }
    return {solids_.assign(sent), sent.size()};
  }

 private:
  struct SentMesh {
    SentMesh(const Triangles& triangles, Account& account) : nodes(account), corners(account) {
      std::vector<Corners> faces(triangles.faces.size());
      for (std::size_t i = 0; i < faces.size(); ++i) faces[i] = triangles.corners(i);
      tree = {nodes.assign(tree_of(faces)), corners.assign(faces), triangles.are_oriented()};
    }

    Buffer<TreeNode> nodes;
    Buffer<Corners> corners;
    TriangleTree tree;
  };

  TriangleTree tree_for(const Mesh* mesh) {
    if (mesh == nullptr) return {};
    return meshes_.try_emplace(mesh, mesh->triangles(), account_).first->second.tree;
  }

  Account& account_;
  Buffer<DevicePart> parts_;
  Buffer<DeviceSolid> solids_;
  std::map<const Mesh*, SentMesh> meshes_;
};

}  // namespace chronofleet::detail::soil::gpu
