#pragma once

#include <cstddef>
#include <cstdint>

namespace chronofleet::detail::soil {

/// What is known of a particle.
enum Row : std::uint8_t {
  position = 0,
  velocity = 3,
  /// Times volume_ratio^2 / rho, as the momentum sum wants it: xx, yy, zz, xy, yz, xz.
  stress = 6,
  /// Cam-Clay's preconsolidation pressure and specific volume.
  hardness = 12,
  specific_volume,
  /// Volume over first volume, while the grains touch.
  volume_ratio,
  /// The expansion that has parted the grains. They bear nothing until it has closed.
  gap,
  /// The plastic shear strain so far.
  flow,
  /// The bits of a std::uint32_t.
  identity,
  /// These last rows do not outlive a step.
  acceleration,
  rows = acceleration + 3
};

struct Particle {
  float row[acceleration];
};

inline constexpr std::size_t lanes = 8;
/// The x of an unused lane.
inline constexpr float nowhere = 1e9F;

/// Eight particles that lie close together, as arrays that one vector instruction can take. They
/// share one list of neighbours, each of which is then broadcast, so no kernel gathers.
struct alignas(32) Cluster {
  float row[rows][lanes];
};

/// A particle's place among all the clusters' floats, counted from the first: row 0 of its lane.
using Place = std::uint32_t;
inline constexpr std::size_t floats_a_cluster = rows * lanes;

/// Some of a cluster's neighbours. Across a periodic side they are seen `shift` from where they
/// are.
struct NeighbourRun {
  std::uint32_t first;
  std::uint32_t count;
  float shift[2];
};

}  // namespace chronofleet::detail::soil
