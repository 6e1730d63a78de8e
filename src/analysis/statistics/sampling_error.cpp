#include "analysis/statistics/sampling_error.hpp"

#include <algorithm>
#include <array>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include <ranges>
#include <span>
#include <tuple>

#include "analysis/statistics/long_tail.hpp"
#include "analysis/statistics/tuning.hpp"

namespace chronofleet::detail {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

// The largest of any group.
struct Spacing {
  // Between neighbouring values.
  double gap = 0;
  // Across the lowest and the highest values: an eighth of them, and eight at most.
  double low_tail = 0;
  double high_tail = 0;
  TailAllowance below{};
  TailAllowance above{};
};

Spacing centre_groups(std::vector<ErrorTerm>& terms) {
  std::ranges::sort(terms, {}, [](const ErrorTerm& t) { return std::tie(t.group, t.value); });
  Spacing spacing;
  for (auto first = terms.begin(); first != terms.end();) {
    const auto last =
        std::ranges::upper_bound(first, terms.end(), first->group, {}, &ErrorTerm::group);
    const std::span group(first, last);
    double mean = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      mean += (group[i].value - mean) / static_cast<double>(i + 1);
      if (i > 0) spacing.gap = std::max(spacing.gap, group[i].value - group[i - 1].value);
    }
    const std::size_t depth = std::min<std::size_t>(8, group.size() / 8);
    spacing.low_tail = std::max(spacing.low_tail, group[depth].value - group.front().value);
    spacing.high_tail =
        std::max(spacing.high_tail, group.back().value - group[group.size() - 1 - depth].value);
    std::vector<double> values;
    for (ErrorTerm& term : group) values.push_back(term.value -= mean);
    const auto raise = [](TailAllowance& side, const TailAllowance& own) {
      side = {std::max(side.independent, own.independent), std::max(side.beyond, own.beyond)};
    };
    raise(spacing.below, lower_tail_allowance(values));
    raise(spacing.above, upper_tail_allowance(values));
    first = last;
  }
  return spacing;
}

}  // namespace

HalfWidths half_widths_of(std::vector<ErrorTerm> terms, std::size_t count, std::size_t fitted,
                          bool replicated, bool long_tails) {
  const auto finite = [](const ErrorTerm& term) { return std::isfinite(term.value); };
  if (count <= fitted || !std::ranges::all_of(terms, finite)) return {HUGE_VAL, HUGE_VAL};
  const auto [gap, low_tail, high_tail, below, above] = centre_groups(terms);
  if (gap == 0) return {};

  // In units of the gap, so that no power overflows.
  double squares = 0;
  double cubes = 0;
  std::array<double, uq_replicates> totals{};
  for (const ErrorTerm& term : terms) {
    const double x = term.value / gap;
    squares += x * x;
    cubes += x * x * x;
    totals.at(term.replicate) += x;
  }
  const auto freedom = static_cast<double>(count - fitted);
  const double t = quantile(boost::math::students_t_distribution<double, InDoubles>(freedom),
                            1 - interval_tuning.tail);
  const double plain = t * std::sqrt(squares * static_cast<double>(count) / freedom);
  // A score interval, as Wilson's is: a sample that lacks its long tail has too small a variance
  // as well, so the variance is taken to grow with the mean as the skewness says.
  const double shift = t * t * cubes / squares / 2;
  const double half = std::hypot(plain, shift);

  double shrinkage = 1;
  if (replicated && count >= 4 * uq_replicates) {
    double between = 0;
    for (const double total : totals) between += total * total;
    const double error = std::sqrt(between * uq_replicates / (uq_replicates - 1));
    shrinkage = std::min(
        1.0,
        std::max(interval_tuning.replicate_factor * error, interval_tuning.unseen_points) / plain);
  }
  const auto side = [=](double usual, double extremes, const TailAllowance& tail) {
    const double independent = std::max(usual, long_tails ? tail.independent : 0);
    return std::min(independent,
                    shrinkage * independent + std::max(interval_tuning.unseen_extremes * extremes,
                                                       long_tails ? tail.beyond : 0));
  };
  return {side(gap * (half - shift), low_tail, below), side(gap * (half + shift), high_tail, above),
          shrinkage};
}

HalfWidths clopper_pearson(std::size_t hits, std::size_t count) {
  const auto k = static_cast<double>(hits);
  const auto n = static_cast<double>(count);
  return {
      hits == 0 ? 0
                : k / n - boost::math::ibeta_inv(k, n - k + 1, interval_tuning.tail, InDoubles()),
      hits == count
          ? 0
          : boost::math::ibeta_inv(k + 1, n - k, 1 - interval_tuning.tail, InDoubles()) - k / n};
}

std::size_t rank_below_quantile(double probability, std::size_t count) {
  const auto ranks = std::views::iota(std::size_t{1}, count + 1);
  const auto lies_below = [&](std::size_t rank) {
    return boost::math::ibeta(static_cast<double>(rank), static_cast<double>(count - rank + 1),
                              probability, InDoubles()) >= 1 - interval_tuning.tail;
  };
  return static_cast<std::size_t>(std::ranges::partition_point(ranks, lies_below) - ranks.begin());
}

}  // namespace chronofleet::detail
