#pragma once

#include <chronofleet/workflows.hpp>

#include "numerics/arma.hpp"

namespace chronofleet::detail {

/// One target's part in a linearised fit. Its rows are weighted as the fit weighs them.
struct NoiseSample {
  /// What the fit, taken to its optimum, leaves.
  Vector residuals{};
  /// The fit takes `design * gain.transpose() * noise` out of the residuals.
  Matrix design{};
  Matrix gain{};
  /// A column for each unknown: its error is that times the noise.
  Matrix influence{};
  /// The variance of a residual if the noise is as `sigma` says, or as in its whole group.
  double expected_variance = 1;
  /// True if that is from `sigma`.
  bool known = false;
  NoiseModel model = NoiseModel::automatic;
};

/// The noise of one target, as its residuals show it.
struct Noise {
  double variance = 1;
  Arma correlation{};
  /// The values that it takes to tell as much of the variance as one independent value does.
  double redundancy = 1;
  /// The residuals have a pattern that stationary noise would not have.
  bool patterned = false;
  /// A slow drift, which `correlation` lacks, makes much of some unknown's error.
  bool drifts = false;
  /// For each unknown, a factor on its standard error, since all this is only an estimate.
  Vector widening{};
  /// The residuals' own, from lag 0.
  Vector autocorrelations{};
};

/// Of a sum of squared residuals: its mean and variance, were they the noise that `sigma` gives.
struct ChiSquared {
  double squares = 0;
  double mean = 0;
  double variance = 0;

  ChiSquared& operator+=(const ChiSquared& other) {
    return *this = {squares + other.squares, mean + other.mean, variance + other.variance};
  }
  /// It gets further by chance less than once in a thousand.
  [[nodiscard]] bool plausible() const { return squares <= mean + 4 * std::sqrt(variance) + 7; }
};

/// 1 where a ratio is 0 / 0 or infinite.
[[nodiscard]] inline Vector ratios_or_ones(const Vector& above, const Vector& below) {
  const Vector ratios = above.cwiseQuotient(below);
  return ratios.array().isFinite().select(ratios, 1);
}

[[nodiscard]] Noise estimate_noise(const NoiseSample& sample);

}  // namespace chronofleet::detail
