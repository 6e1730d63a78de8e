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

/// Some parameters come from rows that are themselves a sample of their distribution.
struct SampledRows {
  double effective;
  /// The same for scores that have the same row.
  std::function<std::uint64_t(const Vector& scores)> key_of;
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
  /// Half of the interval that the runs alone leave, as a share of the chance.
  double precision = HUGE_VAL;
  /// The same for the part that SampledRows add, which no more runs can lower.
  double precision_of_rows = 0;
};

/// Widens the interval by the error that the chance has from those rows.
void allow_for_rows(const SampledRows& rows, FailureEstimate& estimate);

/// The chance of an event, by importance sampling. Each round gives an estimate with no bias, and
/// counts by the inverse of the variance that the other rounds' runs foretell for it.
[[nodiscard]] FailureEstimate estimate_failure(const ScoredRuns& runs,
                                               const std::vector<SampledRuns>& rounds,
                                               const std::function<bool(const ScoredRun&)>& fails);

}  // namespace chronofleet::detail
