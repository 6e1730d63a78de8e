#include "analysis/fit/drift.hpp"

#include <cmath>
#include <numbers>

#include "analysis/fit/tuning.hpp"

namespace chronofleet::detail {
namespace {

// A sample's coefficients on the slowest cosines of its record, with a row for each.
struct SlowWaves {
  Vector residuals;
  Matrix influence;
  // What the fit takes out of the noise.
  Matrix hat;
  // The variances that the noise model gives them.
  Vector spectrum;
};

SlowWaves slow_waves(const NoiseSample& sample, const Arma& correlation) {
  const Index size = sample.residuals.size(), count = std::min(drift_tuning.waves, size / 4);
  const Eigen::ArrayXd phases =
      (Eigen::ArrayXd::LinSpaced(size, 0, static_cast<double>(size - 1)) + 0.5) *
      (std::numbers::pi / static_cast<double>(size));
  SlowWaves waves{Vector(count), Matrix(count, sample.influence.cols()), {}, Vector(count)};
  Matrix design(count, sample.design.cols()), gain = design;
  for (Index k = 0; k < count; ++k) {
    const Vector wave = (static_cast<double>(k) * phases).cos().matrix().normalized();
    waves.residuals[k] = wave.dot(sample.residuals);
    waves.influence.row(k) = wave.transpose() * sample.influence;
    waves.spectrum[k] = correlation.covariance_of(wave)(0, 0);
    design.row(k) = wave.transpose() * sample.design;
    gain.row(k) = wave.transpose() * sample.gain;
  }
  waves.hat = design * gain.transpose();
  return waves;
}

}  // namespace

// The likelihood is that of what the fit leaves (Patterson and Thompson, 1971), and the drift's
// variance is its posterior mean over a grid of first-order spectra.
Vector drift_widening(const NoiseSample& sample, const Noise& noise) {
  const SlowWaves waves = slow_waves(sample, noise.correlation);
  const Index count = waves.spectrum.size();
  // Beyond a steep filter's cutoff, a wave holds only what leaks from the others.
  const Vector spectrum =
      waves.spectrum.cwiseMax(drift_tuning.least_power * waves.spectrum.maxCoeff());
  const double level = spectrum.minCoeff();
  const Matrix kept = Matrix::Identity(count, count) - waves.hat;
  const auto log_likelihood = [&](const Vector& drift) {
    const Matrix factor = ridged_factor(
        kept * (spectrum + drift).asDiagonal() * kept.transpose() + level * waves.hat * kept,
        drift_tuning.ridge, level);
    return -factor.diagonal().array().log().sum() -
           whiten(factor, waves.residuals).squaredNorm() / (2 * noise.variance);
  };

  Matrix drifts(count, drift_tuning.corners * drift_tuning.strengths);
  Vector evidence(drifts.cols());
  const Eigen::ArrayXd numbers =
      Eigen::ArrayXd::LinSpaced(count, 0, static_cast<double>(count - 1));
  for (int i = 0; i < drifts.cols(); ++i) {
    const double corner = std::exp2(i % drift_tuning.corners);
    const double strength = std::ldexp(level, i / drift_tuning.corners);
    drifts.col(i) = strength / (1 + (numbers / corner).square());
    evidence[i] = log_likelihood(drifts.col(i));
  }
  evidence.array() -= log_likelihood(Vector::Zero(count));
  const Vector weights = (evidence.array() - evidence.maxCoeff()).exp();
  if (!(std::log(weights.mean() / drift_tuning.bayes_factor) + evidence.maxCoeff() > 0))
    return Vector::Ones(sample.influence.cols());
  const Vector modelled = noise.correlation.covariance_of(sample.influence).diagonal();
  const Vector added = waves.influence.cwiseAbs2().transpose() * (drifts * weights / weights.sum());
  return ratios_or_ones(modelled + added, modelled).cwiseSqrt();
}

}  // namespace chronofleet::detail
