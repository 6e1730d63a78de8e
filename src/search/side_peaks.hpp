#pragma once

#include <vector>

#include "core/domain.hpp"
#include "numerics/mixture.hpp"

namespace chronofleet::detail {

struct SidePeaks {
  /// Their shares add up to 1.
  std::vector<Cluster> clusters{};
  /// True if one stands too far apart to be an accident of where the points fell.
  bool distinct = false;
};

/// A cluster around each of a few points that beat all their neighbours, far from any better point,
/// and may yet rise to a mode that matters. Drawing there climbs them, however far they lag.
/// `heights` are log densities; those that are not finite are left out.
[[nodiscard]] SidePeaks side_peaks(const std::vector<Point>& points,
                                              const std::vector<double>& heights);

}  // namespace chronofleet::detail
