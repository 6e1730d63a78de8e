#pragma once

#include <array>
#include <chronofleet/soil.hpp>
#include <map>
#include <span>
#include <vector>

#include "soil/solid.hpp"
#include "soil/sph/physics/proximity.hpp"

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

  Reach reach_;
  Vector side_;
  /// Along a periodic axis, how many tiles there are; else 0.
  std::array<int, 3> wrap_{};
  std::map<Key, std::vector<Particle>> tiles_;
};

}  // namespace chronofleet::detail::soil
