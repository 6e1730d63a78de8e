#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "render/triangles.hpp"

struct RTCSceneTy;

namespace chronofleet::detail {

/// All the triangles of a file in any format that Assimp reads, on the file's own axes, and times
/// `scale`. Throws InputError.
[[nodiscard]] Triangles read_triangles(const std::filesystem::path& file, double scale);

/// Triangles that any number of threads can query. They may be several shells that overlap, have
/// small holes, or face either way.
class Mesh {
 public:
  explicit Mesh(Triangles triangles);

  struct Hit {
    double distance;
    /// Against the ray.
    Eigen::Vector3d normal;
  };
  /// `direction` has length 1.
  [[nodiscard]] std::optional<Hit> first_hit(const Eigen::Vector3d& origin,
                                             const Eigen::Vector3d& direction) const;
  /// The nearest point of the surface, if that is within `range`.
  [[nodiscard]] std::optional<Eigen::Vector3d> nearest(const Eigen::Vector3d& point,
                                                       double range) const;
  [[nodiscard]] bool contains(const Eigen::Vector3d& point) const {
    const auto from_point = [&](const Eigen::Vector3d& along) { return winding(point, along); };
    return bounds_.contains(point) && is_enclosed(from_point, oriented_);
  }

  [[nodiscard]] const Triangles& triangles() const { return triangles_; }
  [[nodiscard]] const Eigen::AlignedBox3d& bounds() const { return bounds_; }

 private:
  friend class Assembly;

  [[nodiscard]] int winding(const Eigen::Vector3d& point, const Eigen::Vector3d& direction) const;

  Triangles triangles_;
  Eigen::AlignedBox3d bounds_ = triangles_.bounds();
  bool oriented_ = triangles_.are_oriented();
  std::unique_ptr<RTCSceneTy, void (*)(RTCSceneTy*)> scene_;
};

/// Meshes that are placed in one scene, to cast rays at all of them.
class Assembly {
 public:
  struct Part {
    std::shared_ptr<const Mesh> mesh;
    Eigen::Affine3d place;
  };
  struct Hit : Mesh::Hit {
    std::size_t part;
  };

  explicit Assembly(std::vector<Part> parts);

  /// `direction` has length 1.
  [[nodiscard]] std::optional<Hit> first_hit(const Eigen::Vector3d& origin,
                                             const Eigen::Vector3d& direction) const;

 private:
  std::vector<Part> parts_;
  /// For each part: what turns its normals.
  std::vector<Eigen::Matrix3d> turns_;
  std::unique_ptr<RTCSceneTy, void (*)(RTCSceneTy*)> scene_;
};

}  // namespace chronofleet::detail
