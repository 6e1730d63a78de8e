#include "analysis/fit/noise.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/fit/drift.hpp"
#include "analysis/fit/tuning.hpp"
#include "core/interruption.hpp"

namespace chronofleet::detail {
namespace {

using Ratios = Eigen::ArrayXd;

double freedom_of(const NoiseSample& sample) {
  const double leverage = sample.design.cwiseProduct(sample.gain).sum();
  return std::max(static_cast<double>(sample.residuals.size()) - leverage, 1.0);
}

Vector observed_autocorrelations(const Vector& residuals) {
  const Index size = residuals.size();
  Vector sums(std::min(size / 4, noise_tuning.lags_shown) + 1);
  for (Index lag = 0; lag < sums.size(); ++lag)
    sums[lag] = residuals.head(size - lag).dot(residuals.tail(size - lag));
  return sums / sums[0];
}

// Bartlett's sum of squared autocorrelations, and how often the series holds what they describe.
std::pair<double, double> redundancy_and_repeats(const Arma& correlation, Index size) {
  const auto count = static_cast<double>(size);
  if (correlation.white()) return {1, count};
  const Ratios squares = correlation.autocorrelations(size).tail(size - 1).array().square();
  const double sum = 2 * (squares * Ratios::LinSpaced(size - 1, count - 1, 1)).sum() / count;
  return {1 + sum, count / (1 + sum / squares.maxCoeff())};
}

// Each unknown's variance under this correlation, over that under white noise.
Vector inflation_by(const Arma& correlation, const NoiseSample& sample) {
  return ratios_or_ones(correlation.covariance_of(sample.influence).diagonal(),
                        sample.influence.colwise().squaredNorm());
}

// A fit leaves a hole in the residuals' spectrum, just where its unknowns look. A model of that
// hole would call them far surer than they are. So a model that shrinks any error is fitted again,
// with white noise put back where the fit took it out.
Arma fit_correlation(const NoiseSample& sample, double variance) {
  const bool correlated = sample.model == NoiseModel::autoregressive;
  Arma correlation = Arma::fit(sample.residuals, correlated);
  if (correlation.white() || (inflation_by(correlation, sample).array() >= 1).all())
    return correlation;
  Random random(0, 1);
  const Vector white = std::sqrt(variance) * Arma().draw(sample.residuals.size(), random);
  correlation =
      Arma::fit(sample.residuals + sample.design * (sample.gain.transpose() * white), correlated);
  // A false alarm that widens the errors is harmless. One that shrinks them is not.
  const double evidence =
      -static_cast<double>(white.size()) * std::log(correlation.innovation_share());
  const bool is_sure = correlated || evidence > noise_tuning.shrinking_evidence +
                                                    3 * static_cast<double>(correlation.order());
  return is_sure || inflation_by(correlation, sample).mean() >= 1 ? correlation : Arma();
}

void judge_correlation(const Vector& residuals, Noise& noise) {
  const Index size = residuals.size();
  auto [redundancy, repeats] = redundancy_and_repeats(noise.correlation, size);
  noise.redundancy = redundancy;
  // A wave that is many rows long is beyond the reach of the model's terms, until rows are merged.
  if (const Index block = size / noise_tuning.blocks; block > 1) {
    const Index count = size / block;
    const Vector means = residuals.head(block * count).reshaped(block, count).colwise().mean();
    repeats = std::min(repeats, redundancy_and_repeats(Arma::fit(means, false), count).second);
  }
  const double kurtosis = static_cast<double>(size) * residuals.array().square().square().sum() /
                          std::pow(residuals.squaredNorm(), 2);
  noise.patterned = repeats < noise_tuning.fault_repeats ||
                    (kurtosis > noise_tuning.fault_kurtosis &&
                     noise.autocorrelations[1] > fit_tuning.biased_autocorrelation);
}

// A fit takes out of the residuals the very noise that moved it, so they understate that. A
// parametric bootstrap shows by how much, and how far the estimate scatters: the factor is the root
// mean square of the true standard error over the estimated one.
Ratios bootstrap_widening(const NoiseSample& sample, const Arma& correlation) {
  const Index size = sample.residuals.size();
  const Index draws = std::clamp(noise_tuning.bootstrap_values / size, noise_tuning.min_draws,
                                 noise_tuning.max_draws);
  const Ratios truth = correlation.covariance_of(sample.influence).diagonal();
  const double freedom = freedom_of(sample);
  Ratios sum = Ratios::Zero(truth.size());
  Random random(0, 0);
  for (Index i = 0; i < draws; ++i) {
    check_interruption();
    Vector left = correlation.draw(size, random);
    left -= sample.design * (sample.gain.transpose() * left);
    const double variance = std::max(left.squaredNorm() / freedom, sample.known ? 1.0 : 0.0);
    sum += truth /
           (variance * correlation.refit(left).covariance_of(sample.influence).diagonal().array());
  }
  const Ratios factors =
      ratios_or_ones(sum, Vector::Constant(sum.size(), static_cast<double>(draws)))
          .array()
          .sqrt()
          .max(1);
  return factors * factors.sqrt().min(noise_tuning.second_correction);
}

// White's estimate, where the noise is plainly louder in the rows that an unknown rests on.
Ratios uneven_widening(const NoiseSample& sample, double redundancy) {
  const Matrix shares = sample.influence.colwise().normalized().cwiseAbs2();
  const Vector squares = sample.residuals.cwiseAbs2();
  const Ratios ratios = shares.transpose() * squares / squares.mean();
  const Ratios errors = (2 * redundancy * shares.colwise().squaredNorm()).cwiseSqrt().transpose();
  return (ratios > 1 + noise_tuning.deviations * errors).select(ratios.sqrt(), 1);
}

}  // namespace

Noise estimate_noise(const NoiseSample& sample) {
  const Vector& residuals = sample.residuals;
  const double expected = sample.expected_variance;
  Noise white{.variance = expected, .widening = Vector::Ones(sample.influence.cols())};
  const double seen = residuals.squaredNorm() / freedom_of(sample);
  if (residuals.size() < noise_tuning.min_values || !(seen > 0)) return white;
  white.autocorrelations = observed_autocorrelations(residuals);

  Noise noise = white;
  if (sample.model != NoiseModel::independent) noise.correlation = fit_correlation(sample, seen);
  if (!noise.correlation.white()) {
    judge_correlation(residuals, noise);
    noise.variance = sample.known ? std::max(seen, expected) : seen;
  }
  // What is far smaller than `sigma` says, such as the error of a fit to exact data, is not the
  // noise that `sigma` stands for.
  if (const double most = noise_tuning.least_share * seen; sample.known && most < expected) {
    const Vector inflation = inflation_by(noise.correlation, sample);
    if (inflation.size() == 0 || most * inflation.mean() <= expected) return white;
    noise.variance = most;
  }
  if (!noise.correlation.white()) {
    noise.widening = bootstrap_widening(sample, noise.correlation);
  } else if (!sample.known && std::abs(std::log(seen / expected)) >
                                  noise_tuning.deviations * std::sqrt(2 / freedom_of(sample))) {
    noise.variance = seen;
  }
  if (sample.model != NoiseModel::independent) {
    const Vector for_drift = drift_widening(sample, noise);
    noise.drifts = (for_drift.array() > fit_tuning.notable_widening * noise.widening.array()).any();
    noise.widening = noise.widening.cwiseMax(for_drift);
  }
  if (!sample.known) noise.widening.array() *= uneven_widening(sample, noise.redundancy);
  return noise;
}

}  // namespace chronofleet::detail
