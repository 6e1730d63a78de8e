#pragma once

#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// Ordinary least squares. `terms` has a column for each value, and more columns than rows.
struct LinearFit {
  LinearFit(const Matrix& terms, const Vector& values) {
    const Matrix factor = ridged_factor(terms * terms.transpose(), 1e-13, 1e-6);
    coefficients = solve_factored(factor, terms * values);
    noise = (values - terms.transpose() * coefficients).squaredNorm() /
            static_cast<double>(terms.cols() - terms.rows());
    variances =
        noise *
        whiten(factor, Matrix::Identity(terms.rows(), terms.rows())).colwise().squaredNorm();
  }

  Vector coefficients;
  /// Of those.
  Vector variances;
  /// The residuals' variance.
  double noise;
};

}  // namespace chronofleet::detail
