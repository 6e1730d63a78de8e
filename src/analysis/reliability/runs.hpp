#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// One run of a reliability analysis.
struct ScoredRun {
  /// A run has `crashed` if it gave no result for any cause but being rejected.
  enum class State : std::uint8_t { pending, complete, crashed, rejected };

  /// Its place in the space where the inputs are independent and standard normal.
  Vector scores{};
  State state = State::pending;
  /// Of a complete run, for each limit: above 0 if that is missed.
  std::vector<double> margins{};

  [[nodiscard]] bool misses() const {
    return std::ranges::any_of(margins, [](double own) { return own > 0; });
  }
  [[nodiscard]] bool fails() const { return state == State::crashed || misses(); }
  /// The limit after the last is that the run should not crash.
  [[nodiscard]] std::optional<double> margin(std::size_t limit, std::size_t limits) const {
    if (state == State::complete) return limit < limits ? margins[limit] : -1;
    return state == State::crashed && limit == limits ? std::optional(1.0) : std::nullopt;
  }
};

struct ScoredRuns {
  std::size_t limits = 0;
  std::vector<ScoredRun> all{};
};

}  // namespace chronofleet::detail
