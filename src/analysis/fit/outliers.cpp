#include "analysis/fit/outliers.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/fit/tuning.hpp"
#include "core/random.hpp"
#include "numerics/quantile.hpp"

namespace chronofleet::detail {
namespace {

// Rows in [first, end) with one value, since a logger repeats its code.
struct Stretch {
  Index first;
  Index end;
};

// Up to so many values on each side of a stretch. One side is empty at an end.
std::array<Vector, 2> beside(const Vector& values, Stretch stretch, Index count) {
  const Index before = std::min(count, stretch.first);
  return {values.segment(stretch.first - before, before),
          values.segment(stretch.end, std::min(count, values.size() - stretch.end))};
}

Vector around(const Vector& values, Stretch stretch, Index count) {
  const auto [before, after] = beside(values, stretch, count);
  Vector both(before.size() + after.size());
  both << before, after;
  return both;
}

double scatter_of(const Vector& values) {
  return robust_scale(values.array() - upper_median(values));
}

// How far a stretch stands out from the sides of it: from the nearer of them, or 0 if it lies
// between; and from their mean.
std::pair<double, double> prominence(const Vector& values, Stretch stretch) {
  const double own = values[(stretch.first + stretch.end) / 2];
  std::vector<double> gaps;
  for (const Vector& side : beside(values, stretch, outlier_tuning.side)) {
    if (side.size() > 0) gaps.push_back(own - upper_median(side));
  }
  const auto [low, high] = std::ranges::minmax(gaps);
  return {std::clamp(0.0, low, high), (low + high) / 2};
}

// A sensor that mostly repeats its last value has a scatter of half its step, not of 0.
double rounding_scatter(const Vector& values) {
  std::vector<double> steps;
  for (Index i = 1; i < values.size(); ++i) {
    if (values[i] != values[i - 1]) steps.push_back(std::abs(values[i] - values[i - 1]));
  }
  const bool rounded = std::ssize(steps) >= 10 && 2 * std::ssize(steps) < values.size();
  return rounded ? order_statistic(as_vector(steps), std::ssize(steps) / 4) / 2 : 0;
}

// The height of the model's own spike, jump or corner near a stretch. 0 if it is smooth there.
double sharpness_near(const Vector& model, Stretch stretch) {
  const auto bends = [&](Index reach) -> Vector {
    const Index first = std::max<Index>(stretch.first - reach - 1, 0);
    const Index count = std::min(stretch.end + reach + 1, model.size()) - first - 2;
    return (model.segment(first, count) - 2 * model.segment(first + 1, count) +
            model.segment(first + 2, count))
        .cwiseAbs();
  };
  const double sharpest = bends(outlier_tuning.side).maxCoeff();
  const double usual = upper_median(bends(outlier_tuning.window));
  return sharpest > outlier_tuning.sharp_ratio * usual ? sharpest : 0;
}

// Whether an impact of the model, at another height or a little earlier or later, would give this
// stretch its `miss` and the data their `jump`.
bool may_be_impact(const Vector& model, const Vector& values, Stretch own, double miss,
                   double jump) {
  if (sharpness_near(model, own) < outlier_tuning.impact_share * std::abs(miss)) return false;
  // The model has just such a spike there.
  const Vector next = around(model, own, 1);
  const double height = model[(own.first + own.end) / 2];
  const double spike = prominence(model, own).first;
  const double above_next = jump > 0 ? height - next.maxCoeff() : height - next.minCoeff();
  if (spike / jump > outlier_tuning.impact_share && above_next / spike > 0.25) return true;
  // It has that value a row away.
  const double value = values[own.first];
  if (value >= std::min(next.minCoeff(), height) && value <= std::max(next.maxCoeff(), height))
    return true;
  // It misses the rows beside it too.
  const Vector misses = around(model, own, 2) - around(values, own, 2);
  return (misses.array() - (height - value - miss)).abs().maxCoeff() >
         outlier_tuning.neighbour_share * std::abs(miss);
}

// A sensor that scatters by more than its step, but not at all on one value, has not measured that.
// Exact data may have a true plateau.
bool is_noisy_off(double limit, const Vector& values, const Vector& misses) {
  std::vector<Index> free;
  for (Index i = 0; i < values.size(); ++i) {
    if (values[i] != limit) free.push_back(i);
  }
  if (std::ssize(free) < 2 * outlier_tuning.window) return false;
  const auto steps = [](const Vector& of) -> Vector {
    return of.tail(of.size() - 1) - of.head(of.size() - 1);
  };
  Vector sorted = values(free);
  std::ranges::sort(sorted);
  const Eigen::ArrayXd gaps = steps(sorted);
  const Vector changes = steps(misses(free));
  // Differencing shrinks what is smooth, and magnifies noise.
  return robust_scale(steps(changes)) > outlier_tuning.roughness * robust_scale(changes) &&
         robust_scale(changes) > std::max(1.5 * (gaps > 0).select(gaps, HUGE_VAL).minCoeff(),
                                          1e3 * fit_tuning.noise_floor * std::abs(limit));
}

}  // namespace

std::vector<double> find_saturation(const Vector& values, const Vector& predicted) {
  std::vector<double> limits;
  const Index size = values.size();
  const Vector misses = predicted - values;
  for (const double extreme : {values.maxCoeff(), values.minCoeff()}) {
    const auto at_it = values.array() == extreme;
    if (at_it.all() || (at_it.head(size - 1) && at_it.tail(size - 1)).count() < outlier_tuning.side)
      continue;
    // Less is the sensor's rounding, or noise.
    const double step = at_it.select(HUGE_VAL, (values.array() - extreme).abs()).minCoeff();
    const double noise = robust_scale(misses.tail(size - 1) - misses.head(size - 1));
    const double moved = at_it.select(predicted.array(), -HUGE_VAL).maxCoeff() -
                         at_it.select(predicted.array(), HUGE_VAL).minCoeff();
    if (moved > std::max({2 * step, 3 * noise, outlier_tuning.least_share * std::abs(extreme)}) &&
        extreme != 0)
      limits.push_back(extreme);
  }
  return limits;
}

double robust_scale(const Vector& values) {
  // The higher quantile is the more exact, and the median stands more wild values.
  const Vector sizes = values.cwiseAbs();
  return std::min(order_statistic(sizes, (sizes.size() - 1) * 4 / 5) / 1.2816,
                  3 * upper_median(sizes) / 0.6745);
}

Outliers find_outliers(const Target& target, const TargetRows& rows, const Vector& predicted) {
  const Index size = std::ssize(rows);
  if (size < outlier_tuning.min_values) return {};
  const Vector values = as_vector(target.values)(rows);
  const Vector precisions = target.precisions(rows);
  const Vector misses = predicted - values;
  for (const double limit : find_saturation(values, predicted)) {
    if (!is_noisy_off(limit, values, misses)) continue;
    TargetRows clipped;
    TargetRows rest;
    std::vector<double> of_rest;
    for (Index i = 0; const Index row : rows) {
      (values[i] == limit ? clipped : rest).push_back(row);
      if (values[i] != limit) of_rest.push_back(predicted[i]);
      ++i;
    }
    Outliers found = find_outliers(target, rest, as_vector(of_rest));
    found.rows.insert(found.rows.end(), clipped.begin(), clipped.end());
    std::ranges::sort(found.rows);
    return found;
  }
  const Vector centred = (misses.array() - upper_median(misses)) * precisions.array();
  const auto count = static_cast<double>(size);
  const double threshold = -normal_quantile(outlier_tuning.false_alarms / (2 * count)) *
                           (1 + outlier_tuning.few_values / count);
  const double scatter = std::max(robust_scale(centred), target.sigmas.empty() ? 0.0 : 1.0);
  if (centred.cwiseAbs().maxCoeff() <= threshold * scatter) return {};
  const double least =
      std::max(threshold * rounding_scatter(values), outlier_tuning.least_share * target.magnitude);

  Outliers found;
  std::vector<std::pair<Stretch, double>> spikes;
  // The highest and lowest of the model's spikes that the data lack.
  std::pair<double, double> unmatched{0, 0};
  for (Stretch own{0, 1}; own.first < size; own = {own.end, own.end + 1}) {
    while (own.end < size && values[own.end] == values[own.first]) ++own.end;
    const Index middle = (own.first + own.end) / 2;
    if (std::abs(centred[middle]) <= threshold * scatter || 2 * (own.end - own.first) >= size)
      continue;
    const double miss = prominence(misses, own).first;
    // Noise may be louder in places.
    const double nearby = scatter_of(around(centred, own, outlier_tuning.window));
    if (std::abs(miss) < least ||
        std::abs(miss) * precisions[middle] <
            outlier_tuning.isolation * threshold * std::max(scatter, nearby))
      continue;
    const double jump = prominence(values, own).second;
    if (-jump / miss < 0.5) {
      unmatched = {std::max(unmatched.first, miss), std::min(unmatched.second, miss)};
    } else if (may_be_impact(predicted, values, own, miss, jump)) {
      found.spared.push_back(rows[static_cast<std::size_t>(middle)]);
    } else {
      spikes.emplace_back(own, std::copysign(std::min(std::abs(jump), std::abs(miss)), jump));
    }
  }

  for (const auto& [stretch, jump] : spikes) {
    // It may be the model's own impact, at another time.
    if ((jump > 0 ? unmatched.first : unmatched.second) / jump > outlier_tuning.unmatched_share) {
      found.spared.push_back(rows[static_cast<std::size_t>(stretch.first)]);
      continue;
    }
    for (Index i = stretch.first; i < stretch.end; ++i) {
      found.rows.push_back(rows[static_cast<std::size_t>(i)]);
      found.squares.push_back(std::pow(
          std::min(std::abs(jump), outlier_tuning.cap * target.magnitude) * precisions[i], 2));
    }
  }
  return found;
}

}  // namespace chronofleet::detail
