#pragma once

#include <vector>

#include "numerics/local_model.hpp"

namespace chronofleet::detail {

/// What the Jacobian of the weighted residuals at a best fit says about its parameters, in
/// coordinates.
struct LinearisedFit {
  /// False if the Jacobian is too uncertain to tell its rank. No direction is then
  /// taken to be flat.
  bool conclusive = true;
  /// The Jacobian's null space: directions in which the residuals do not change, with zeros for
  /// parameters that take no part.
  std::vector<Vector> flat{};
  /// The largest relative error of the Jacobian in any other direction.
  double jacobian_error = 0;
  /// For residuals of unit variance. NaN for a parameter that neither data nor prior fixes.
  Matrix covariance{};
  /// Its square root, which is finite, and the same less the flat directions.
  Matrix root{};
  Matrix seen_root{};
};

/// `group_sizes` are the residuals of each output. `prior_precision` has an entry for each
/// parameter. `residuals` are those at the model's centre.
[[nodiscard]] LinearisedFit linearise_fit(const LocalModel& model,
                                          const std::vector<std::size_t>& group_sizes,
                                          const Vector& prior_precision, const Vector& residuals);

}  // namespace chronofleet::detail
