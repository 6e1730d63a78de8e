#include "analysis/statistics/long_tail.hpp"

#include <algorithm>
#include <boost/math/tools/roots.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "analysis/statistics/tuning.hpp"
#include "core/random.hpp"
#include "numerics/quantile.hpp"

namespace chronofleet::detail {

namespace {

// (exp(s z) - 1) / s for a standard normal z: its value, and its integral over all greater z.
double skewed_value(double s, double z) { return std::expm1(s * z) / s; }
double skewed_tail(double s, double z) {
  return (std::exp(s * s / 2) * normal_cdf(s - z) - normal_cdf(-z)) / s;
}

}  // namespace

TailAllowance lower_tail_allowance(std::span<const double> sorted) {
  std::vector<double> mirrored(sorted.size());
  std::transform(sorted.rbegin(), sorted.rend(), mirrored.begin(), std::negate());
  return upper_tail_allowance(mirrored);
}

TailAllowance upper_tail_allowance(std::span<const double> sorted) {
  // Values that pile up on a floor, as a contact force does at 0, are no part of the tail's shape.
  if (!sorted.empty())
    sorted = {std::ranges::upper_bound(sorted, sorted.front()) - 1, sorted.end()};
  if (sorted.size() < 8) return {};
  const auto count = static_cast<double>(sorted.size());
  const double median = sample_quantile(sorted, 0.5);
  const double quartile = normal_quantile(0.75);
  const double spread = sample_quantile(sorted, 0.75) - sample_quantile(sorted, 0.25);
  const std::span top =
      sorted.last(static_cast<std::size_t>(std::min(count / 4, 2 * std::sqrt(count))));
  if (!(spread > 0 && top.front() > median && top.back() > top.front())) return {};
  const auto width = [quartile](double s) {
    return skewed_value(s, quartile) - skewed_value(s, -quartile);
  };
  const auto score = [count](double from_top) { return -normal_quantile(from_top / count); };
  // The skew with which the top values are as far out as these, by their geometric mean.
  const auto misfit = [&](double s) {
    double sum = 0;
    for (auto rank = static_cast<double>(top.size()); const double value : top)
      sum += std::log(spread / width(s) * skewed_value(s, score(rank-- - 0.5)) / (value - median));
    return sum;
  };
  const double least = -std::numbers::pi;  // No midpoint is then 0.
  const double most = interval_tuning.longest_tail;
  const auto close = [](double a, double b) { return std::abs(a - b) < 0.01; };
  const double skew = misfit(most) <= 0 ? most
                      : misfit(least) >= 0
                          ? least
                          : boost::math::tools::bisect(misfit, least, most, close).first;
  const auto lacking = [&](double s, double from_top, double seen) {
    return std::max(count * spread / width(s) * skewed_tail(s, score(from_top)) - seen, 0.0);
  };
  const auto size = static_cast<double>(top.size());
  const double doubt =
      (interval_tuning.tail_doubt + interval_tuning.doubt_by_skew * std::clamp(skew, 0.0, 1.0)) /
      std::sqrt(count);
  const double longest = std::min(skew + doubt, most);
  const double last = spread / width(longest) * skewed_value(longest, score(1));
  // A little less doubt, since the squares double the skew.
  const double s = std::min(skew + 0.85 * doubt, 0.75 * most);
  double squares = count * std::pow(spread / width(s), 2) * 2 *
                   (skewed_tail(2 * s, score(size)) - skewed_tail(s, score(size))) / s;
  for (const double value : top) squares -= (value - median) * (value - median);
  return {lacking(longest, size, std::accumulate(top.begin(), top.end(), 0.0) - size * median),
          lacking(longest, 1, last), std::max(squares, 0.0)};
}

}  // namespace chronofleet::detail
