#pragma once

#include <chronofleet/task.hpp>
#include <functional>

#include "render/mesh.hpp"

namespace chronofleet::detail {

/// Metres.
using Point3 = Eigen::Vector3d;
/// Red, green and blue, as linear light from 0 to 1.
using Colour = Eigen::Array3d;

// NOLINTBEGIN(bugprone-throwing-static-initialization): three doubles cannot throw.
inline const Colour white{0.80, 0.82, 0.85};
inline const Colour steel{0.38, 0.41, 0.46};
inline const Colour charcoal{0.04, 0.045, 0.055};
inline const Colour blue{0.03, 0.20, 0.62};
inline const Colour orange{0.90, 0.26, 0.03};
inline const Colour green{0.06, 0.50, 0.14};
// NOLINTEND(bugprone-throwing-static-initialization)

struct Solid {
  std::shared_ptr<const Mesh> mesh;
  Eigen::Affine3d place;
  Colour colour;

  [[nodiscard]] Solid moved(const Eigen::Affine3d& by) const { return {mesh, by * place, colour}; }
  [[nodiscard]] Eigen::AlignedBox3d bounds() const { return mesh->bounds().transformed(place); }
};

/// About the origin: all points within `radius` of a box with these half sides.
[[nodiscard]] Solid block(const Point3& half, double radius, const Colour& colour);
/// About the origin, and along z.
[[nodiscard]] Solid cylinder(double radius, double length, const Colour& colour);
[[nodiscard]] Solid ball(const Point3& centre, double radius, const Colour& colour);
[[nodiscard]] Solid rod(const Point3& from, const Point3& to, double radius, const Colour& colour);

struct Scene {
  Point3 eye;
  Point3 focus;
  Point3 up = Point3::UnitZ();
  /// The ground's z at any x and y. Unset: there is none.
  std::function<double(double, double)> ground{};
  bool is_level = false;
  /// The side of a square in its pattern.
  double tile = 0.5;
  /// Plain brown, in place of the pattern.
  bool soil = false;
  std::vector<Solid> solids{};
  std::size_t width = 480, height = 320;
  /// Across its width.
  double field_of_view = 0.81;
};

/// With sunlight and shadows. It needs no display.
[[nodiscard]] Image draw(const Scene& scene);

}  // namespace chronofleet::detail
