#pragma once

#include <vector>

namespace chronofleet::detail {

/// Piecewise cubic Hermite interpolation. Its slopes are of fourth order, and are limited as by
/// Hyman (1983), so that a jump does not ring. The test that spares a smooth peak is our own.
class Interpolant {
 public:
  /// At least one place, in either order, and a value for each. A place that repeats is a jump.
  Interpolant(std::vector<double> places, std::vector<double> values);

  /// Beyond either end, the value at that end. It is quickest for places that ascend.
  [[nodiscard]] double held(double place);
  /// NaN beyond either end.
  [[nodiscard]] double operator()(double place);

  /// Allows for rounding in sums of steps, and in places saved with few digits.
  [[nodiscard]] bool covers(double place) const;
  /// Ascending.
  [[nodiscard]] const std::vector<double>& places() const { return places_; }

 private:
  std::vector<double> places_;
  std::vector<double> values_;
  std::vector<double> slopes_;
  // The first place that is not below the latest one asked for.
  std::size_t next_ = 0;
};

}  // namespace chronofleet::detail
