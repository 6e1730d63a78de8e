#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "search/history.hpp"

namespace chronofleet::detail {

inline constexpr std::array<std::string_view, 2> scheduler_names{"asha", "hyperband"};

struct SchedulerSetup {
  enum class Kind : std::uint8_t { asha, hyperband };

  Kind kind = Kind::asha;
  /// The first step at which a trial may be stopped, above 0. By default, max_step / factor³.
  std::optional<double> min_step{};
  /// The step at which a trial ends. By default, the last report of the first that ran to its end.
  std::optional<double> max_step{};
  /// Above 1. Each rung is this many times further on than the last, and one trial in this many
  /// passes it.
  double factor = 3;
};

/// Stops the trials that lag at a rung: asynchronous successive halving (Li et al., 2020). With
/// Hyperband (Li et al., 2018) some trials are spared the first rungs, in case those mislead.
class Scheduler {
 public:
  explicit Scheduler(SchedulerSetup setup) : setup_(setup) {}

  /// Call it after each report of a running trial. It looks at that trial and at the samples
  /// numbered below `compare_below`, and keeps no state.
  [[nodiscard]] bool should_stop(const History& history, std::size_t number,
                                 std::size_t compare_below) const;

 private:
  SchedulerSetup setup_;
};

}  // namespace chronofleet::detail
