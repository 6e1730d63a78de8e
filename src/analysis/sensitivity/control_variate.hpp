#pragma once

#include "core/domain.hpp"
#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// A function g of the unit cube whose decomposition is known, at each run of a RadialDesign. Each
/// half of the groups has a g of its own, fitted to the other half, so that it adds no bias.
struct ControlVariate {
  /// g less its mean, and what is left of the values without g.
  Vector explained;
  Vector residuals;
  /// A column for each axis: the terms of g that depend on it alone, and all that depend on it.
  Matrix alone;
  Matrix involved;
  /// Their exact variances, and that of g. A row for each group.
  Matrix alone_variance;
  Matrix involved_variance;
  Vector variance;
};

/// The unit cube of the domain's probabilities, with equal cells for discrete values. Polynomials
/// are bounded there, as those of a normal parameter are not in tails that no run has seen.
[[nodiscard]] Domain probability_cube(const Domain& domain);

/// A sparse polynomial chaos. `points` are whole groups, in the cube; `values` may have NaN.
[[nodiscard]] ControlVariate fit_control_variate(const Domain& cube, const Matrix& points,
                                                 const Vector& values);

}  // namespace chronofleet::detail
