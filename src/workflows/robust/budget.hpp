#pragma once

#include <chronofleet/study.hpp>

namespace chronofleet::detail {

/// How a robust study spends its new trials: on an ensemble for each design, and on checks.
struct RobustBudget {
  std::int64_t samples = 0;
  std::int64_t trials = 0;
  /// Those that the search can count on.
  std::int64_t designs = 0;
  /// The runs of the winner's check; with `chance`, the most for each attempt to confirm one.
  std::int64_t check = 0;
};

/// Throws InputError.
[[nodiscard]] RobustBudget divide_budget(const Study& study, const RobustOptions& options);

}  // namespace chronofleet::detail
