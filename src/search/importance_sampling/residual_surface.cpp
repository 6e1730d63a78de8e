#include "search/importance_sampling/residual_surface.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/clustering.hpp"
#include "numerics/quantile.hpp"
#include "search/importance_sampling/tuning.hpp"

namespace chronofleet::detail {
namespace {

Index term_count(Index size) { return (size + 1) * (size + 2) / 2; }

// A long record is folded into fewer sums with random signs, which keeps lengths roughly (the count
// sketch of Charikar, Chen and Farach-Colton, 2002).
Vector sketched(const Vector& values) {
  const Index most = ridge_tuning.sketch_size;
  if (values.size() <= most) return values;
  Vector sums = Vector::Zero(most);
  for (Index i = 0; i < values.size(); ++i)
    sums[i % most] += (mix(static_cast<std::uint64_t>(i)) & 1U) != 0 ? values[i] : -values[i];
  return sums;
}

}  // namespace

Matrix quadratic_terms(const Matrix& points) {
  const Index size = points.rows();
  Matrix terms(points.cols(), term_count(size));
  terms.col(0).setOnes();
  terms.middleCols(1, size) = points.transpose();
  for (Index i = 0, next = size + 1; i < size; ++i) {
    for (Index j = 0; j <= i; ++j)
      terms.col(next++) = terms.col(1 + i).cwiseProduct(terms.col(1 + j));
  }
  return terms;
}

Vector prior_precisions(const Domain& domain) {
  Vector precisions(std::ssize(domain.axes()));
  for (Index i = 0; const Axis& axis : domain.axes())
    precisions[i++] = axis.bounded() ? 12 : Axis::deviations * Axis::deviations;
  return precisions;
}

std::size_t ResidualSurface::runs_wanted(const Domain& domain) {
  const Index size = std::ssize(domain.axes());
  if (size > importance_tuning.max_laplace_axes) return 0;
  return static_cast<std::size_t>(
      std::min(ridge_tuning.runs_a_term * term_count(size), importance_tuning.max_fitted_points));
}

std::optional<ResidualSurface> ResidualSurface::fit(const Domain& domain, std::span<const Run> runs,
                                                    const Vector& weights) {
  const Index size = std::ssize(domain.axes());
  const Index count = std::ssize(runs);
  if (count < 2 * term_count(size)) return std::nullopt;
  const Run& best = *std::ranges::max_element(runs, {}, &Run::log_posterior);
  const Index last = std::min(weights.size(), ridge_tuning.sketch_size);
  Matrix points(size, count);
  Matrix values(count, last + 1);
  Vector depths(count);
  for (Index k = 0; const Run& run : runs) {
    points.col(k) = as_vector(*run.point);
    const Vector change =
        sketched(weights.cwiseProduct(as_vector(*run.residuals) - as_vector(*best.residuals)));
    depths[k] = best.log_posterior - run.log_posterior;
    values.row(k) << change.transpose(), depths[k] - change.squaredNorm() / 2;
    ++k;
  }
  // Runs far below the posterior's bulk must not spoil the fit within it.
  const Vector trust = (depths / static_cast<double>(size)).cwiseMax(1).cwiseInverse();

  ResidualSurface surface;
  surface.cloud_ = one_cluster(points, trust.cwiseAbs2());
  surface.unscale_ = whiten(surface.cloud_.factor, Matrix::Identity(size, size));
  surface.prior_precisions_ = prior_precisions(domain);
  const Matrix terms = quadratic_terms(surface.unscale_ * (points.colwise() - surface.cloud_.mean));
  const Matrix trusted = trust.asDiagonal() * terms;
  const Matrix factor = ridged_factor(trusted.transpose() * trusted, 1e-10, 1e-10);
  surface.coefficients_ = factor.triangularView<Eigen::Lower>().transpose().solve(
      whiten(factor, trusted.transpose() * (trust.asDiagonal() * values)));

  const Matrix fitted = terms * surface.coefficients_;
  const Vector errors =
      (fitted.leftCols(last).rowwise().squaredNorm() / 2 + fitted.col(last) - depths)
          .cwiseAbs()
          .cwiseProduct(trust);
  if (!errors.allFinite() || upper_median(errors) > ridge_tuning.max_surface_error)
    return std::nullopt;
  return surface;
}

ResidualSurface::Expansion ResidualSurface::at(const Vector& point) const {
  const Index size = point.size();
  const Index last = coefficients_.cols() - 1;
  const Vector place = unscale_ * (point - cloud_.mean);
  Matrix slopes = coefficients_.middleRows(1, size).transpose();
  for (Index i = 0, next = size + 1; i < size; ++i) {
    for (Index j = 0; j <= i; ++j, ++next) {
      slopes.col(i) += place[j] * coefficients_.row(next).transpose();
      slopes.col(j) += place[i] * coefficients_.row(next).transpose();
    }
  }
  const Vector values = (quadratic_terms(place) * coefficients_).transpose();
  slopes *= unscale_;
  const auto jacobian = slopes.topRows(last);
  return {values.head(last).squaredNorm() / 2 + values[last],
          jacobian.transpose() * values.head(last) + slopes.row(last).transpose(),
          jacobian.transpose() * jacobian + Matrix(prior_precisions_.asDiagonal())};
}

}  // namespace chronofleet::detail
