#pragma once

#include <span>

namespace chronofleet::detail {

/// What a sample's sum may lack because its upper tail is longer than it has shown. A lognormal
/// with three parameters, which includes the normal, is put through its middle and its top, and
/// made as skewed as they allow. The allowance is our own.
struct TailAllowance {
  /// For independent draws.
  double independent = 0;
  /// For an even design, which lacks only what lies beyond its last value.
  double beyond = 0;
  /// Of the sum of the squares about the median, for independent draws.
  double squares = 0;
};

/// Of ascending values. It is 0 if there are too few, or most are equal.
[[nodiscard]] TailAllowance upper_tail_allowance(std::span<const double> sorted);
/// The same for the lower tail.
[[nodiscard]] TailAllowance lower_tail_allowance(std::span<const double> sorted);

}  // namespace chronofleet::detail
