#pragma once

#include <array>
#include <chronofleet/soil.hpp>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include "soil/solid.hpp"
#include "soil/sph/cluster.hpp"

namespace chronofleet::detail::soil {

/// Soil that is far from all that moves, put away in tiles that no step looks at.
class Dormant {
 public:
  /// `options.reach` is set.
  explicit Dormant(const SoilOptions& options);

  /// Sorts `particles` into those that move and then those that hold them, taking what
  /// is needed out of the tiles and putting the rest away. Returns how many move.
  std::size_t exchange(std::vector<Particle>& particles, std::span<const Solid> bodies);
  void put_away(const Particle& particle);
  void append_to(std::vector<Particle>& particles) const;

 private:
  using Key = std::array<int, 3>;
  /// A body, or a grain that is thrown beyond the reach of all.
  struct Mover {
    Eigen::AlignedBox3d bounds;
    double reach;
    const Solid* body;
  };
  /// A tile whose soil may be needed to hold what a mover moves.
  struct Claim {
    Key tile;
    const Mover* mover;
  };

  [[nodiscard]] Key key_of(const Vector& point) const;
  [[nodiscard]] Key wrapped(Key key) const;
  void list_tiles(const Mover& mover, std::vector<Claim>& claims) const;
  /// Whether it is within `margin` of the mover's reach.
  [[nodiscard]] bool is_near(const Particle& particle, const Mover& mover, double margin) const;

  SoilOptions options_;
  /// How thick the soil is that holds what moves.
  double rim_;
  Vector side_;
  /// Along a periodic axis, how many tiles there are; else 0.
  std::array<int, 3> wrap_{};
  std::map<Key, std::vector<Particle>> tiles_;
};

/// From the image of `centre` that is nearest, where the soil is periodic.
[[nodiscard]] inline Vector nearest_image(Vector point, const Vector& centre,
                                          const std::array<double, 2>& period) {
  for (const int axis : {0, 1}) {
    if (const double length = period[static_cast<std::size_t>(axis)]; length > 0)
      point[axis] -= length * std::round((point[axis] - centre[axis]) / length);
  }
  return point;
}

/// From the surface of the solid's nearest image. Negative inside.
[[nodiscard]] inline double distance_to(const Solid& solid, const Vector& point,
                                        const std::array<double, 2>& period) {
  return solid.surface_near(nearest_image(point, solid.position(), period)).distance;
}

[[nodiscard]] inline Vector vector_at(const Particle& particle, Row row) {
  return {particle.row[row], particle.row[row + 1], particle.row[row + 2]};
}

}  // namespace chronofleet::detail::soil
