#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/domain.hpp"
#include "numerics/mixture.hpp"

namespace chronofleet::detail {

/// Each weighted residual of a fit as a quadratic of the coordinates. The log posterior is then a
/// quartic, which can bend and narrow as no Gaussian does.
class ResidualSurface {
 public:
  struct Run {
    const Point* point;
    const std::vector<double>* residuals;
    double log_posterior;
  };
  /// The runs that are worth keeping for a fit.
  [[nodiscard]] static std::size_t runs_wanted(const Domain& domain);
  /// `weights` has a factor for each residual. Empty if the runs are too few, or the surface does
  /// not give their log posteriors.
  [[nodiscard]] static std::optional<ResidualSurface> fit(const Domain& domain,
                                                          std::span<const Run> runs,
                                                          const Vector& weights);

  /// Of minus the log posterior, by Gauss and Newton.
  struct Expansion {
    double value;
    Vector gradient;
    Matrix hessian;
  };
  [[nodiscard]] Expansion at(const Vector& point) const;

 private:
  ResidualSurface() = default;

  // In its units, the runs are a standard Gaussian cloud.
  Cluster cloud_;
  Matrix unscale_;
  Vector prior_precisions_;
  // A row for each of `quadratic_terms`. A column for each residual's change from the best run's,
  // and a last one for what their squares leave of minus the log posterior.
  Matrix coefficients_;
};

/// A row for each column of `points`: 1, the coordinates, and their products.
[[nodiscard]] Matrix quadratic_terms(const Matrix& points);

/// The precision of each axis's prior, in coordinates. A range counts as a normal prior with the
/// same variance.
[[nodiscard]] Vector prior_precisions(const Domain& domain);

}  // namespace chronofleet::detail
