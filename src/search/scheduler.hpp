#pragma once

#include <chronofleet/workflows.hpp>

#include "search/history.hpp"

namespace chronofleet::detail {

/// Stops the trials that lag at a rung: asynchronous successive halving (Li et al., 2020). With
/// Hyperband (Li et al., 2018) some trials are spared the first rungs, in case those mislead.
/// Unless the user names the first rung, a trial must also lag by more than the finished ones were
/// seen to catch up from that step. That rule is our own.
class Scheduler {
 public:
  explicit Scheduler(SchedulerOptions options) : options_(options) {}

  /// Call it after each report of a running trial. It looks at that trial and at the samples
  /// numbered below `compare_below`, and keeps no state.
  [[nodiscard]] bool should_stop(const History& history, std::size_t number,
                                 std::size_t compare_below) const;

 private:
  SchedulerOptions options_;
};

}  // namespace chronofleet::detail
