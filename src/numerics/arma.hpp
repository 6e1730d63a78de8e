#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/random.hpp"
#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// Stationary noise of unit variance, x[t] ∝ z[t] - θ z[t-1], where z is autoregressive. With θ = 0
/// that is all; with θ near 1 it is also a slow drift beneath quick noise, for which a plain
/// autoregression would need hundreds of terms. R is its matrix of correlations.
class Arma {
 public:
  /// White.
  Arma() : Arma({}, 0) {}
  /// `reflections` are the partial autocorrelations of z.
  Arma(const std::vector<double>& reflections, double theta);

  /// By Burg's method, with the order and θ chosen by a penalised likelihood. It is white unless
  /// there is good evidence to the contrary, or `correlated` says so.
  [[nodiscard]] static Arma fit(const Vector& series, bool correlated);
  /// Quicker: with this θ, and hardly a higher order.
  [[nodiscard]] Arma refit(const Vector& series) const;

  [[nodiscard]] bool white() const { return order() == 0; }
  [[nodiscard]] Index order() const { return std::ssize(predictors_) - 1; }
  /// The share of the variance that earlier values cannot predict.
  [[nodiscard]] double innovation_share() const { return std::pow(deviation(order()) / scale_, 2); }
  [[nodiscard]] bool operator==(const Arma& other) const;

  /// Linear, with the squared norm xᵀR⁻¹x. It has one more entry unless θ is 0.
  [[nodiscard]] Vector whiten(const Vector& series) const;
  /// WᵀRW: the covariance of weighted sums, with a column of weights for each.
  [[nodiscard]] Matrix covariance_of(const Matrix& weights) const;
  [[nodiscard]] Vector draw(Index size, Random& random) const;
  /// From lag 0.
  [[nodiscard]] Vector autocorrelations(Index count) const;

 private:
  [[nodiscard]] const Vector& predictor(Index t) const {
    return predictors_[static_cast<std::size_t>(std::min(t, order()))];
  }
  [[nodiscard]] double deviation(Index t) const { return deviations_[std::min(t, order())]; }
  [[nodiscard]] Vector innovations(const Vector& z) const;

  // For each order: the weights of so many earlier values of z, the earliest first, and the
  // deviation of what they leave.
  std::vector<Vector> predictors_;
  Vector deviations_;
  double theta_;
  // The deviation of z[t] - θ z[t-1], where z has 1.
  double scale_ = 1;
};

}  // namespace chronofleet::detail
