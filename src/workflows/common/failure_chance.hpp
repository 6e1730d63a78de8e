#pragma once

#include "analysis/reliability/analysis.hpp"
#include "workflows/common/step_effects.hpp"

namespace chronofleet::detail {

// What `reliability` and `robust` both do with a ReliabilityAnalysis.

/// Tells it how one of its runs ended.
void tell_run(ReliabilityAnalysis& analysis, std::size_t run, const Goal& goal,
              const TrialRecord& trial);

/// The complete runs nearest to its chief design points.
[[nodiscard]] std::vector<std::size_t> runs_at_design_points(const ReliabilityAnalysis& analysis);

/// The chance of failure if every run's margins moved as those of the nearest of these trials did.
/// `first` is the trial that is its first run.
[[nodiscard]] double chance_at_finer_step(const ReliabilityAnalysis& analysis, std::int64_t first,
                                          const Goal& goal, const RefinedTrials& trials);

}  // namespace chronofleet::detail
