#pragma once

#include <cstddef>
#include <cstdint>

#include "soil/sph/physics/particle.hpp"

namespace chronofleet::detail::soil {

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
