#pragma once

#include "analysis/reliability/design_points.hpp"
#include "analysis/reliability/failure_estimate.hpp"

namespace chronofleet::detail {

struct FailureRegion {
  /// After the last comes that of crashes.
  std::size_t limit;
  Tangent tangent;
  /// Of the chance.
  double share;
};

/// The design points that the searches found and the failures bear out, the largest share first.
[[nodiscard]] std::vector<FailureRegion> failure_regions(const ScoredRuns& runs,
                                                         const DesignPointSearches& searches,
                                                         const FailureEstimate& estimate);

}  // namespace chronofleet::detail
