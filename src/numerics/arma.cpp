#include "numerics/arma.hpp"

#include <algorithm>
#include <cmath>

namespace chronofleet::detail {
namespace {

// The tuning constants of the fit. Penalties are on twice the log-likelihood.
struct ArmaTuning {
  Index max_order = 24;       // Low-pass filters and moving averages need many terms,
  Index values_a_term = 10;   // and each term needs data.
  double term_penalty = 3;    // Akaike's 2 overfits short series.
  double first_penalty = 5;   // So that white noise is taken for white 199 times in 200.
  double theta_penalty = 5;   // It is the best of several.
  double floor = 1e-10;       // Of the variance. What is left below it may be rounding.
  double memory_ratio = 3;    // Between the values of 1 / (1 - θ) that are tried,
  Index theta_max_order = 4;  // each with no more terms than this.
};
constexpr ArmaTuning arma_tuning;

// The z of a series, if that was 0 before it began.
Vector accumulated(Vector series, double theta) {
  for (Index t = 1; t < series.size(); ++t) series[t] += theta * series[t - 1];
  return series;
}

struct BurgFit {
  std::vector<double> reflections{};
  double theta = 0;
  // Relative to white noise. Lower is better.
  double criterion = 0;
};

void improve_by_burg(const Vector& series, double theta, Index max_order, BurgFit& best) {
  const auto size = static_cast<double>(series.size());
  const double variance = series.squaredNorm() / size;
  const double floor = variance * arma_tuning.floor;
  Vector forward = accumulated(series, theta);
  Vector backward = forward;
  BurgFit fit{.theta = theta};
  for (Index order = 1; order <= std::min(max_order, series.size() / arma_tuning.values_a_term);
       ++order) {
    const Index count = series.size() - order;
    auto ahead = forward.tail(count).array();
    auto behind = backward.head(count).array();
    const double energy = ahead.square().sum() + behind.square().sum();
    const double product = 2 * (ahead * behind).sum();
    const double k = product / (energy + 2 * floor * size);
    ahead -= k * behind;
    behind = (1 - k * k) * behind - k * ahead;
    fit.reflections.push_back(k);
    const double left = ((1 + k * k) * energy - 2 * k * product) / static_cast<double>(2 * count);
    fit.criterion = size * std::log(std::max(left, floor) / variance) + arma_tuning.first_penalty +
                    arma_tuning.term_penalty * static_cast<double>(order) +
                    (theta != 0 ? arma_tuning.theta_penalty : 0);
    if (fit.criterion < best.criterion) best = fit;
    if (left <= floor) break;
  }
}

}  // namespace

// The Levinson-Durbin recursion.
Arma::Arma(const std::vector<double>& reflections, double theta)
    : predictors_(1), deviations_(Vector::Ones(std::ssize(reflections) + 1)), theta_(theta) {
  for (Index m = 0; const double k : reflections) {
    Vector next(m + 1);
    next[0] = k;
    next.tail(m) = predictors_.back() - k * predictors_.back().reverse();
    predictors_.push_back(std::move(next));
    deviations_[m + 1] = deviations_[m] * std::sqrt(1 - k * k);
    ++m;
  }
  if (!white()) scale_ = std::sqrt(1 + theta * theta - 2 * theta * reflections[0]);
}

Arma Arma::fit(const Vector& series, bool correlated) {
  BurgFit best{.criterion = correlated ? HUGE_VAL : 0};
  improve_by_burg(series, 0, arma_tuning.max_order, best);
  for (int power = 1;; ++power) {
    const double memory = std::pow(arma_tuning.memory_ratio, power);
    if (memory * arma_tuning.values_a_term > static_cast<double>(series.size())) break;
    improve_by_burg(series, 1 - 1 / memory, arma_tuning.theta_max_order, best);
  }
  return {best.reflections, best.theta};
}

Arma Arma::refit(const Vector& series) const {
  BurgFit best;
  improve_by_burg(series, theta_, order() + 1, best);
  return {best.reflections, best.theta};
}

bool Arma::operator==(const Arma& other) const {
  return order() == other.order() && theta_ == other.theta_ &&
         predictors_.back() == other.predictors_.back();
}

Vector Arma::innovations(const Vector& z) const {
  Vector left(z.size());
  for (Index t = 0; t < z.size(); ++t) {
    const Vector& weights = predictor(t);
    left[t] = (z[t] - weights.dot(z.segment(t - weights.size(), weights.size()))) / deviation(t);
  }
  return left;
}

Vector Arma::whiten(const Vector& series) const {
  if (white()) return series;
  if (theta_ == 0) return innovations(series);
  // The z before the first is unknown, so its effect is projected out.
  Vector z = Vector::Zero(series.size() + 1);
  z.tail(series.size()) = scale_ * accumulated(series, theta_);
  Vector start = Vector::Zero(z.size());
  for (Index t = 0; t < z.size() && (t == 0 || start[t - 1] > 1e-20); ++t)
    start[t] = t == 0 ? 1 : theta_ * start[t - 1];
  const Vector unknown = innovations(start).normalized();
  const Vector left = innovations(z);
  return left - unknown * unknown.dot(left);
}

// The weights are carried back to those of the innovations, which are independent.
Matrix Arma::covariance_of(const Matrix& weights) const {
  if (white()) return weights.transpose() * weights;
  const Index size = weights.rows();
  Matrix carried = Matrix::Zero(size + 1, weights.cols());
  carried.bottomRows(size) = weights / scale_;
  carried.topRows(size) -= weights * (theta_ / scale_);
  for (auto column : carried.colwise()) {
    for (Index t = size; t >= 0; --t) {
      const Vector& earlier = predictor(t);
      // Once it has died away, it would crawl through the subnormal numbers.
      if (std::abs(column[t]) < 1e-150) column[t] = 0;
      column.segment(t - earlier.size(), earlier.size()) += column[t] * earlier;
      column[t] *= deviation(t);
    }
  }
  return carried.transpose() * carried;
}

Vector Arma::draw(Index size, Random& random) const {
  Vector z(size + 1);
  for (Index t = 0; t <= size; ++t) {
    const Vector& weights = predictor(t);
    z[t] =
        weights.dot(z.segment(t - weights.size(), weights.size())) + deviation(t) * random.normal();
  }
  return (z.tail(size) - theta_ * z.head(size)) / scale_;
}

Vector Arma::autocorrelations(Index count) const {
  // Of z, from lag -1.
  Vector own = Vector::Zero(count + 2);
  own[1] = 1;
  for (Index lag = 1; lag <= count; ++lag) {
    const Vector& weights = predictor(lag);
    const auto earlier = own.segment(lag + 1 - weights.size(), weights.size());
    if (earlier.isZero(1e-20)) break;
    own[lag + 1] = weights.dot(earlier);
  }
  own[0] = own[2];
  return ((1 + theta_ * theta_) * own.segment(1, count) -
          theta_ * (own.head(count) + own.tail(count))) /
         (scale_ * scale_);
}

}  // namespace chronofleet::detail
