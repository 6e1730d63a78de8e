#pragma once

#include <optional>
#include <span>

#include "search/least_squares/gauss_newton.hpp"

namespace chronofleet::detail {

/// One run of Gauss-Newton: the sample that it starts from, and then its own. All of its state
/// follows from their notes.
using Descent = Numbers;

struct DescentContext {
  const History& history;
  const ResidualLayout& layout;
  /// Space-filling samples, which every descent may use.
  std::span<const std::size_t> explored;
  /// Trials left in the budget.
  std::int64_t remaining;
  /// False while the budget is better spent on finding a deeper valley than on polishing a shallow
  /// one.
  bool thorough;
  /// True if the valley that is sought is narrow, so that a descent must begin with short steps.
  bool narrow;
};

struct DescentAction {
  /// Empty if the descent is waiting for its trials, or has ended.
  std::optional<Proposal> proposal{};
  bool ended = false;
};

[[nodiscard]] DescentAction next_action(const Descent& descent, const DescentContext& context,
                                        Random& random);

/// The descent's usable sample with the least objective.
[[nodiscard]] std::optional<std::size_t> best_of(const Descent& descent, const History& history);

/// True if the sample fits little better than the space-filling ones.
[[nodiscard]] bool shallow(const Sample& sample, const History& history,
                           std::span<const std::size_t> explored);

/// True if most of the samples nearest to the point failed. One failure alone may be chance.
[[nodiscard]] bool in_failing_region(const Point& point, const History& history,
                                     std::span<const std::size_t> samples);

}  // namespace chronofleet::detail
