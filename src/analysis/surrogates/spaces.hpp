#pragma once

#include <optional>

#include "core/domain.hpp"

// Distributions from values that were seen, and values that may not suit a distribution.

namespace chronofleet::detail {

/// True for a parameter that the worker computes from the others.
[[nodiscard]] bool is_derived(const Distribution& distribution);

/// Empty if a value is not of a sort that its parameter can have. It may be out of bounds.
[[nodiscard]] std::optional<Point> point_of(const Domain& domain, const Config& config);
/// The same for one parameter: the coordinates of each value in turn.
[[nodiscard]] std::optional<Point> coordinates_of(const std::string& name,
                                                  const Distribution& distribution,
                                                  const List& values);
[[nodiscard]] bool holds_all(const std::string& name, const Distribution& distribution,
                             const List& values);

/// From the least number to the greatest, on a log scale if they are spread evenly on one.
[[nodiscard]] Distribution range_around(const List& numbers);
/// Fixed if the values are all equal, and otherwise a range or a choice.
[[nodiscard]] Distribution distribution_of(const List& values);

/// Such as `uniform [0, 1]`.
[[nodiscard]] std::string describe_distribution(const Distribution& distribution);
[[nodiscard]] Table space_to_table(const Space& space);
/// Throws std::logic_error or InputError if `space_to_table` did not make it.
[[nodiscard]] Space space_from_table(const Table& table);

}  // namespace chronofleet::detail
