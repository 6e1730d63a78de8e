#pragma once

#include <Eigen/Geometry>
#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

struct RTCSceneTy;

namespace chronofleet::detail {

struct Triangles {
  std::vector<Eigen::Vector3f> vertices{};
  std::vector<std::array<unsigned, 3>> faces{};
};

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
  [[nodiscard]] bool contains(const Eigen::Vector3d& point) const;

  [[nodiscard]] const Triangles& triangles() const { return triangles_; }
  [[nodiscard]] const Eigen::AlignedBox3d& bounds() const { return bounds_; }

 private:
  [[nodiscard]] bool is_enclosed_along(const Eigen::Vector3d& point,
                                       const Eigen::Vector3d& direction) const;

  Triangles triangles_;
  Eigen::AlignedBox3d bounds_;
  /// Neighbouring triangles agree on which side is out.
  bool oriented_;
  std::unique_ptr<RTCSceneTy, void (*)(RTCSceneTy*)> scene_;
};

}  // namespace chronofleet::detail
