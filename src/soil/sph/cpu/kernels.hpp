#pragma once

#include "soil/sph/cpu/cluster.hpp"
#include "soil/sph/physics/law.hpp"

namespace chronofleet::detail::soil {

struct Neighbours {
  const Cluster* clusters;
  const Place* places;
  const NeighbourRun* runs;
  const NeighbourRun* end;
};

/// A row for each Sum.
struct alignas(32) Gradient {
  float row[sum_rows][lanes];
};

/// The hot loops, compiled once for each instruction set. They take plain pointers, since a
/// template of the standard library's that was compiled for one could be linked into the code for
/// another.
struct Kernels {
  const char* name;
  /// Adds the neighbours' part of the velocity gradient.
  void (*add_gradient)(const Cluster&, const Neighbours&, const Step&, Gradient&);
  /// This and `move` return their part of the Extremes.
  float (*update_stress)(Cluster&, const Gradient&, const Step&);
  void (*add_acceleration)(Cluster&, const Neighbours&, const Step&);
  float (*move)(Cluster&, const Step&);
  /// Writes the places of those in `clusters[first]` to `clusters[last - 1]` that are within
  /// `range` of one of the first `count` particles of `around`, and returns the end of what it
  /// wrote.
  Place* (*find_near)(const Cluster& around, std::size_t count, const float* shift, float range,
                      const Cluster* clusters, std::size_t first, std::size_t last, Place* out);
};

/// The best that this processor runs.
[[nodiscard]] const Kernels& best_kernels();
[[nodiscard]] const Kernels& portable_kernels();
[[nodiscard]] const Kernels& avx2_kernels();

}  // namespace chronofleet::detail::soil
