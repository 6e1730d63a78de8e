#include "numerics/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace chronofleet::detail {

double log_add(double a, double b) {
  const auto [low, high] = std::minmax(a, b);
  return low - high > -40 ? high + std::log1p(std::exp(low - high)) : high;
}

Mixture::Mixture(std::vector<Cluster> clusters) : clusters_(std::move(clusters)) { prepare(); }

// A cluster is [share, mean, the factor's lower triangle by rows].
Mixture::Mixture(const List& stored) {
  for (const Value& entry : stored) {
    const List& mean = entry.list().at(1).list();
    const List& triangle = entry.list().at(2).list();
    const Index size = std::ssize(mean);
    Cluster cluster{entry.list().at(0).number(), Vector(size), Matrix::Zero(size, size)};
    std::size_t next = 0;
    for (Index i = 0; i < size; ++i) {
      cluster.mean[i] = mean[static_cast<std::size_t>(i)].number();
      for (Index j = 0; j <= i; ++j) cluster.factor(i, j) = triangle.at(next++).number();
    }
    clusters_.push_back(std::move(cluster));
  }
  prepare();
}

List Mixture::to_list() const {
  List stored;
  for (const Cluster& cluster : clusters_) {
    List triangle;
    for (Index i = 0; i < dimensions_; ++i) {
      for (Index j = 0; j <= i; ++j) triangle.emplace_back(cluster.factor(i, j));
    }
    stored.emplace_back(
        List{cluster.share, List(cluster.mean.begin(), cluster.mean.end()), std::move(triangle)});
  }
  return stored;
}

void Mixture::prepare() {
  dimensions_ = clusters_.at(0).mean.size();
  // Even, to make draws simple. In more dimensions, equally heavy tails would waste more draws.
  freedom_ = 6 + 2 * dimensions_;
  const auto size = static_cast<double>(dimensions_);
  const auto freedom = static_cast<double>(freedom_);
  double total = 0;
  for (const Cluster& cluster : clusters_) total += cluster.share;
  for (const Cluster& cluster : clusters_) {
    double log_peak = std::log(cluster.share / total) + std::lgamma((freedom + size) / 2) -
                      std::lgamma(freedom / 2) - size / 2 * std::log(freedom * std::numbers::pi);
    for (Index i = 0; i < dimensions_; ++i) log_peak -= std::log(cluster.factor(i, i));
    log_peaks_.push_back(log_peak);
  }
}

double Mixture::log_density(std::span<const double> x) const {
  const auto freedom = static_cast<double>(freedom_);
  Vector white(dimensions_);
  double sum = -HUGE_VAL;
  for (std::size_t k = 0; const Cluster& cluster : clusters_) {
    double squares = 0;
    for (Index i = 0; i < dimensions_; ++i) {
      double rest = x[static_cast<std::size_t>(i)] - cluster.mean[i];
      for (Index j = 0; j < i; ++j) rest -= cluster.factor(i, j) * white[j];
      white[i] = rest / cluster.factor(i, i);
      squares += white[i] * white[i];
    }
    const double power = (freedom + static_cast<double>(dimensions_)) / 2;
    sum = log_add(sum, log_peaks_[k++] - power * std::log(1 + squares / freedom));
  }
  return sum;
}

std::vector<double> Mixture::draw(std::span<const double> unit, Random& random) const {
  double left = 0;
  for (const Cluster& cluster : clusters_) left += unit.back() * cluster.share;
  const Cluster* chosen = clusters_.data();
  while (chosen != &clusters_.back() && left > chosen->share) left -= chosen++->share;

  double chi_squared = 0;
  for (Index i = 0; i < freedom_; i += 2) chi_squared -= 2 * std::log(random.uniform());
  const double stretch = std::sqrt(static_cast<double>(freedom_) / chi_squared);
  std::vector<double> x(chosen->mean.begin(), chosen->mean.end());
  for (Index j = 0; j < dimensions_; ++j) {
    const double white = stretch * normal_quantile(unit[static_cast<std::size_t>(j)]);
    for (Index i = j; i < dimensions_; ++i)
      x[static_cast<std::size_t>(i)] += chosen->factor(i, j) * white;
  }
  return x;
}

}  // namespace chronofleet::detail
