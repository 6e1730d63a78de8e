#pragma once

#include <chronofleet/workflows.hpp>
#include <cmath>

#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// A loss ρ(z) at a squared residual z, as SciPy's `least_squares` and Ceres define it.
struct LossAt {
  LossAt(Loss loss, double z) : value(z) {
    if (loss == Loss::huber && z > 1) {
      value = 2 * std::sqrt(z) - 1;
      weight = 1 / std::sqrt(z);
      curvature = 0;
    } else if (loss == Loss::soft_l1) {
      value = 2 * z / (std::sqrt(1 + z) + 1);
      weight = 1 / std::sqrt(1 + z);
      curvature = weight / (1 + z);
    } else if (loss == Loss::cauchy) {
      value = std::log1p(z);
      weight = 1 / (1 + z);
      curvature = (1 - z) * weight * weight;
    }
  }

  double value;
  /// ρ′(z). A residual r pulls on the fit with ψ = r ρ′.
  double weight = 1;
  /// dψ/dr.
  double curvature = 1;
};

/// Residuals of the same signs, whose squares add up to the loss. It sets in at `scale`.
[[nodiscard]] inline Vector under_loss(Loss loss, double scale, Vector residuals) {
  if (loss == Loss::linear) return residuals;
  for (double& r : residuals)
    r = std::copysign(scale * std::sqrt(LossAt(loss, r * r / (scale * scale)).value), r);
  return residuals;
}

}  // namespace chronofleet::detail
