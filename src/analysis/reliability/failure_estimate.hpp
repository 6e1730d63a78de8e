#pragma once

#include <functional>

#include "analysis/reliability/runs.hpp"
#include "analysis/reliability/tail_density.hpp"
#include "analysis/statistics/control_variate_estimator.hpp"

namespace chronofleet::detail {

/// Runs in a row that were drawn from one density, and have all ended.
struct SampledRuns {
  const TailDensity* density;
  std::size_t first;
  std::size_t count;
};

struct FailureEstimate {
  /// Among the parameters that are not rejected.
  ConfidenceInterval chance{0, 0, 1};
  /// How many equally heavy runs the failures are worth.
  double effective = 0;
  /// The chance that parameters are rejected.
  double rejected = 0;
  WeightedFailures failures{};
  /// The run of each of those.
  std::vector<std::size_t> numbers{};

  /// Half of the interval, as a share of the chance.
  [[nodiscard]] double precision() const { return (chance.high - chance.low) / 2 / chance.value; }
};

/// The chance of an event, by importance sampling. Each round gives an estimate with no bias, and
/// counts by the inverse of the variance that the other rounds' runs foretell for it.
[[nodiscard]] FailureEstimate estimate_failure(const ScoredRuns& runs,
                                               const std::vector<SampledRuns>& rounds,
                                               const std::function<bool(const ScoredRun&)>& fails);

}  // namespace chronofleet::detail
