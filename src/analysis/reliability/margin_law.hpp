#pragma once

#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// The distribution of a limit's margin, as a rising function of one standard normal score. It is
/// guessed from a few runs, and so only steers: a third-moment method (Zhao and Ono, 2000) whose
/// moments come from a regression.
struct MarginLaw {
  double median = 0;
  /// 0 if the margin does not scatter.
  double slope = 0;
  /// The curvature at the median, over the slope. It is a third of the skewness.
  double bend = 0;

  /// `scores` has a column for each margin.
  [[nodiscard]] static MarginLaw fit(const Matrix& scores, const Vector& margins);

  [[nodiscard]] double at(double score) const;
  /// The score at which the margin is 0, if it scatters.
  [[nodiscard]] double index() const;
};

}  // namespace chronofleet::detail
