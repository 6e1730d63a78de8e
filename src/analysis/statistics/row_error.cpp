#include "analysis/statistics/row_error.hpp"

#include <algorithm>
#include <cmath>

namespace chronofleet::detail {
namespace {

constexpr double errors_in_interval = 1.96;

ConfidenceInterval widened_by(const ConfidenceInterval& own, const HalfWidths& more) {
  return {own.value, own.value - std::hypot(own.value - own.low, more.below),
          own.value + std::hypot(own.high - own.value, more.above)};
}

}  // namespace

RowError::RowError(double effective, std::vector<std::pair<std::uint64_t, double>> runs)
    : effective_(effective), runs_(std::move(runs)) {
  std::ranges::stable_sort(runs_, {}, &std::pair<std::uint64_t, double>::first);
}

// Runs that share a row show the part of the variance that is not the rows'. It counts only as far
// as it is established: at two standard errors below its estimate.
RowError::Spread RowError::spread_of(const std::function<double(double)>& function) const {
  const auto count = static_cast<double>(runs_.size());
  double mean = 0;
  for (const auto& run : runs_) mean += function(run.second) / count;
  double variance = 0;
  for (const auto& run : runs_) variance += std::pow(function(run.second) - mean, 2) / count;
  double pairs = 0;
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 1; i < runs_.size(); ++i) {
    if (runs_[i].first != runs_[i - 1].first) continue;
    const double within =
        std::pow(function(runs_[i].second) - function(runs_[i - 1].second), 2) / 2;
    ++pairs;
    sum += within;
    squares += within * within;
    ++i;
  }
  const double others = pairs > 0 ? std::max(sum - 2 * std::sqrt(squares), 0.0) / pairs : 0;
  constexpr double least_share = 0.01;
  const double share = variance > 0 ? std::max(1 - others / variance, least_share) : 1;
  return {std::sqrt(variance), effective_ / share};
}

HalfWidths RowError::error_of_share(double share, double limit) const {
  const double count = spread_of([limit](double x) { return x <= limit ? 1.0 : 0.0; }).count;
  return clopper_pearson(static_cast<std::size_t>(std::lround(share * std::ceil(count))),
                         static_cast<std::size_t>(std::ceil(count)));
}

ConfidenceInterval RowError::mean(const ControlVariateEstimator& scatter) const {
  if (runs_.empty()) return scatter.mean();
  const auto [deviation, count] = spread_of([](double x) { return x; });
  const double half = errors_in_interval * deviation / std::sqrt(count);
  return widened_by(scatter.mean(), {half, half});
}

ConfidenceInterval RowError::deviation(const ControlVariateEstimator& scatter) const {
  const ConfidenceInterval own = scatter.deviation();
  if (runs_.empty() || !(own.value > 0)) return own;
  const double centre = scatter.mean_value();
  const auto [spread, count] = spread_of([centre](double x) { return std::pow(x - centre, 2); });
  const double growth =
      errors_in_interval * spread / std::sqrt(count) / (2 * own.value * own.value);
  ConfidenceInterval wide =
      widened_by(own, {-own.value * std::expm1(-growth), own.value * std::expm1(growth)});
  wide.low = std::max(wide.low, 0.0);
  return wide;
}

ConfidenceInterval RowError::quantile(const ControlVariateEstimator& scatter,
                                      double probability) const {
  const ConfidenceInterval own = scatter.quantile(probability);
  if (runs_.empty()) return own;
  const HalfWidths share = error_of_share(probability, own.value);
  const double below = share.below;
  const double above = share.above;
  return widened_by(
      own,
      {probability > below ? own.value - scatter.quantile_value(probability - below) : HUGE_VAL,
       probability + above < 1 ? scatter.quantile_value(probability + above) - own.value
                               : HUGE_VAL});
}

ConfidenceInterval RowError::chance(ConfidenceInterval own, double limit) const {
  if (runs_.empty()) return own;
  own = widened_by(own, error_of_share(own.value, limit));
  return {own.value, std::max(own.low, 0.0), std::min(own.high, 1.0)};
}

}  // namespace chronofleet::detail
