#pragma once

#include <functional>
#include <optional>

#include "analysis/fit/linearised_fit.hpp"
#include "analysis/fit/misfit.hpp"
#include "analysis/fit/noise.hpp"

namespace chronofleet::detail {

/// A comparison for each recording.
using Comparisons = std::vector<Comparison>;

/// The errors of a fit's unknowns under the noise that its residuals show. The unknowns are the
/// parameters, in coordinates, and then each recording's shift and offsets.
class Uncertainty {
 public:
  struct Neighbourhood {
    const LinearisedFit& fit;
    /// As in LocalModel.
    const Matrix& influence;
    /// For one of its columns.
    std::function<Comparisons(Index)> compare;
    const Vector& prior_precision;
  };

  /// `weights` has one for each of the misfit's parts. `misfit` must outlive it.
  Uncertainty(const Misfit& misfit, const Comparisons& centre, std::vector<double> weights,
              const Neighbourhood& near);

  /// For each of the misfit's parts, in weighted units.
  [[nodiscard]] const std::vector<Noise>& noise() const { return noise_; }
  /// Of the fit as it is. NaN for what the data do not fix, or if the noise cannot be known.
  [[nodiscard]] const Matrix& covariance() const { return covariance_; }
  /// The standard errors of the shifts and offsets, were the parameters known.
  [[nodiscard]] const Vector& conditional_errors() const { return conditional_errors_; }
  /// The most by which a surrogate's own error widens any standard error.
  [[nodiscard]] double surrogate_widening() const { return surrogate_widening_; }
  /// False if a step would remove so much of the residuals that they say little of the noise.
  [[nodiscard]] bool settled() const { return settled_; }

  /// The weighted squares of a run that no step of the linearised fit would remove.
  [[nodiscard]] double unexplained(const Comparisons& run) const;

  /// The same fit with its residuals whitened: generalised least squares.
  struct Whitened {
    /// From the run to the optimum.
    Vector step;
    Matrix covariance;
  };
  /// Empty where that does not apply: to a robust loss, to priors, or to a doubtful noise model.
  [[nodiscard]] std::optional<Whitened> whitened(const Comparisons& run) const;

  /// The misfit's treatments, with what makes its likelihood as wide as these errors.
  [[nodiscard]] Treatments likelihood_treatments() const;

 private:
  [[nodiscard]] Vector weighted(const Comparisons& comparisons) const;
  [[nodiscard]] Vector stacked(const std::function<Vector(const Misfit::Part&)>& of_part) const;
  void lay_out_design(const Comparisons& centre, const Neighbourhood& near);
  [[nodiscard]] Vector pulls(const Comparisons& centre);
  [[nodiscard]] std::vector<double> expected_variances(const Vector& residuals,
                                                       const Matrix& gain) const;
  void find_covariance(const Vector& residuals, const Matrix& prior);
  [[nodiscard]] Matrix with_unknowns_open(Matrix covariance) const;
  [[nodiscard]] bool can_whiten() const;
  [[nodiscard]] Whitened whitened_from(const Vector& residuals) const;

  const Misfit& misfit_;
  std::vector<double> weights_;
  // Where each part's rows begin.
  std::vector<Index> starts_;
  Index parameters_ = 0;
  bool has_priors_ = false;
  // The Jacobian in nearly orthonormal directions, and what a step in each does to the unknowns.
  Matrix design_;
  Matrix directions_;
  // 0 for an unknown that the data fix, and NaN for another.
  Vector open_;
  // For each part: the mean curvature of its loss.
  std::vector<double> curvatures_;
  std::vector<Noise> noise_;
  Matrix covariance_;
  // Each unknown's variance over what it would be if the noise were white, and over what the
  // noise models alone give.
  Vector over_white_;
  Vector over_modelled_;
  Vector conditional_errors_;
  double surrogate_widening_ = 1;
  bool settled_ = true;
  bool whitens_ = false;
};

/// The shift and the offsets of each recording, in the order of the unknowns.
[[nodiscard]] Vector nuisances_of(const Misfit& misfit, const Comparisons& comparisons);

}  // namespace chronofleet::detail
