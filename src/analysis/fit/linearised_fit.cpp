#include "analysis/fit/linearised_fit.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/fit/tuning.hpp"

namespace chronofleet::detail {
namespace {

// Whether a direction is flat must not depend on the outputs' units, so each output is scaled to an
// equal norm in the Jacobian, unless that is mostly error.
Vector balance_outputs(const LocalModel& model, const std::vector<std::size_t>& group_sizes) {
  const Matrix& jacobian = model.jacobian();
  Vector variances = Vector::Zero(jacobian.rows());
  for (Index k = 0; k < jacobian.cols(); ++k)
    variances += model.jackknife_error(Vector::Unit(jacobian.cols(), k)).cwiseAbs2();
  Vector scale(jacobian.rows());
  Index first = 0;
  for (const std::size_t group : group_sizes) {
    const auto size = static_cast<Index>(group);
    const double error = std::sqrt(variances.segment(first, size).sum());
    const double typical = std::max(jacobian.middleRows(first, size).norm(),
                                    std::isfinite(error) ? fit_tuning.min_signal * error : 0);
    scale.segment(first, size).setConstant(typical > 0 ? 1 / typical : 1);
    first += size;
  }
  return scale;
}

// The root mean square of what no step could take away.
double scatter_of(const Matrix& jacobian, const Vector& residuals) {
  const Matrix factor = ridged_factor(jacobian.transpose() * jacobian, 1e-14, 1e-100);
  return (residuals - jacobian * solve_factored(factor, jacobian.transpose() * residuals)).norm() /
         std::sqrt(static_cast<double>(residuals.size()));
}

// Row echelon form, so that each direction involves as few parameters as it can.
void to_echelon_form(Matrix& directions) {
  for (Index j = 0; j < directions.cols(); ++j) {
    Index pivot = 0;
    directions.col(j).cwiseAbs().maxCoeff(&pivot);
    directions.col(j) /= directions(pivot, j);
    for (Index other = 0; other < directions.cols(); ++other) {
      if (other != j) directions.col(other) -= directions(pivot, other) * directions.col(j).eval();
    }
  }
}

void find_covariance(const Matrix& jacobian, const Vector& prior_precision,
                     const Vector& column_scale, const Matrix& flat, LinearisedFit& fit) {
  const Index n = jacobian.cols();
  Matrix stacked(jacobian.rows() + n, n);
  const Matrix seen =
      column_scale.asDiagonal() * (Matrix::Identity(n, n) - flat * flat.transpose());
  stacked.topRows(jacobian.rows()) = jacobian * seen;
  stacked.bottomRows(n) = prior_precision.cwiseSqrt().cwiseProduct(column_scale).asDiagonal();
  const Spectrum spectrum = singular_spectrum(stacked);
  Matrix root = Matrix::Zero(n, n);
  Vector loose = Vector::Zero(n);
  for (Index j = 0; j < n; ++j) {
    if (spectrum.values[j] > 1e-13 * spectrum.values[0]) {
      root.col(j) = spectrum.vectors.col(j).cwiseProduct(column_scale) / spectrum.values[j];
    } else {
      loose += spectrum.vectors.col(j).cwiseAbs2();
    }
  }
  fit.root = root;
  fit.seen_root = seen * column_scale.cwiseInverse().asDiagonal() * root;
  for (Index k = 0; k < n; ++k) {
    if (loose[k] > 1e-4) root.row(k).setConstant(std::nan(""));
  }
  fit.covariance = root * root.transpose();
}

}  // namespace

LinearisedFit linearise_fit(const LocalModel& model, const std::vector<std::size_t>& group_sizes,
                            const Vector& prior_precision, const Vector& residuals) {
  const Index n = model.jacobian().cols();
  const Vector row_scale = balance_outputs(model, group_sizes);
  Matrix scaled = row_scale.asDiagonal() * model.jacobian();
  const auto error_along = [&](const Vector& direction) {
    return model.jackknife_error(direction).cwiseProduct(row_scale).norm();
  };
  LinearisedFit fit;
  const auto inconclusive = [&] {
    fit = {.conclusive = false};
    find_covariance(model.jacobian(), prior_precision, Vector::Ones(n), Matrix(n, 0), fit);
    return fit;
  };

  // Each parameter alone first: scaling a column that is only error would blow the error up.
  const Vector column_norms = scaled.colwise().norm();
  Vector column_scale = Vector::Ones(n);
  Vector acts = Vector::Zero(n);
  for (Index k = 0; k < n; ++k) {
    const double error = error_along(Vector::Unit(n, k));
    if (column_norms[k] >
        std::max(fit_tuning.errors_from_zero * error, 1e-12 * column_norms.maxCoeff())) {
      column_scale[k] = 1 / column_norms[k];
      acts[k] = 1;
      continue;
    }
    // It may only be hidden by a stronger one, unless its whole range could not show in the noise.
    const double most =
        model.jacobian().col(k).norm() +
        fit_tuning.errors_from_zero * model.jackknife_error(Vector::Unit(n, k)).norm();
    const bool is_unseen = most <= std::max(scatter_of(model.jacobian(), residuals),
                                            fit_tuning.errors_from_zero * model.noise().norm()) /
                                       fit_tuning.max_standard_error;
    if (!(error <= (is_unseen ? fit_tuning.max_relative_error : fit_tuning.zero_singular_value) *
                       column_norms.maxCoeff()))
      return inconclusive();
  }

  const Spectrum spectrum =
      singular_spectrum(scaled * column_scale.cwiseProduct(acts).asDiagonal());
  std::vector<Index> flat;
  for (Index j = 0; j < n; ++j) {
    const double error =
        error_along(spectrum.vectors.col(j).cwiseProduct(column_scale).cwiseProduct(acts));
    const bool surely_flat = spectrum.values[j] < fit_tuning.zero_singular_value;
    if (!surely_flat && spectrum.values[j] > fit_tuning.errors_from_zero * error) {
      fit.jacobian_error = std::max(fit.jacobian_error, error / spectrum.values[j]);
      continue;
    }
    if (!surely_flat && error > fit_tuning.max_relative_error) return inconclusive();
    flat.push_back(j);
  }

  Matrix directions = spectrum.vectors(Eigen::placeholders::all, flat);
  find_covariance(model.jacobian(), prior_precision, column_scale, directions, fit);
  to_echelon_form(directions);
  for (Index j = 0; j < directions.cols(); ++j) {
    const Eigen::ArrayXd direction = directions.col(j).normalized();
    fit.flat.emplace_back((direction.abs() > fit_tuning.min_component).select(direction, 0) *
                          column_scale.array());
  }
  return fit;
}

}  // namespace chronofleet::detail
