#include "analysis/statistics/control_variate_estimator.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/statistics/long_tail.hpp"
#include "analysis/statistics/tuning.hpp"
#include "numerics/quantile.hpp"

namespace chronofleet::detail {
namespace {

double itself(double x) { return x; }

auto at_most(double limit) {
  return [limit](double x) { return x <= limit ? 1.0 : 0.0; };
}

double as_double(std::size_t count) { return static_cast<double>(count); }

}  // namespace

ControlVariateEstimator::ControlVariateEstimator(std::vector<LevelValues> levels, bool replicated)
    : replicated_(replicated), controls_(levels.size() - 1) {
  groups_.resize(std::ranges::max_element(levels, {}, &LevelValues::size)->size());
  for (LevelValues& level : levels) level.resize(groups_.size());
  const LevelValues& highest = levels.back();
  const double runs = static_cast<double>(std::ssize(highest) -
                                          std::ranges::count(highest, std::optional<double>()));
  for (std::size_t point = 0; point < highest.size(); ++point) {
    if (!highest[point]) continue;
    groups_[point] = 1;
    if (!std::isnan(*highest[point]))
      atoms_.push_back({*highest[point], 1 / runs, point, controls_.size()});
  }
  count_ = atoms_.size();
  std::ranges::stable_sort(atoms_, {}, &Atom::value);
  if (count_ == 0 || controls_.empty()) return;

  const ControlVariateEstimator alone = *this;
  for (std::size_t level = 0; level < controls_.size(); ++level) add_control(levels, level);
  if (controls_used_ == 0) return;
  std::ranges::stable_sort(atoms_, {}, &Atom::value);
  // Cheap runs do harm if they blow up, or mostly fail, at points that the highest has not seen.
  const HalfWidths own = alone.half_widths(itself, Integrand::smooth);
  const double without = own.half();
  const double share = as_double(count_) / as_double(groups_.size());
  const double gain = replicated_ ? share : std::sqrt(share);
  if (std::isfinite(without)) least_error_ = {gain * own.below, gain * own.above};
  if (std::min(total(Integrand::smooth), total(Integrand::indicator)) <
          alone.total(Integrand::smooth) / 2 ||
      (without > 0 && 2 * without < half_widths(itself, Integrand::smooth).half())) {
    *this = alone;
  }
}

// Adds the level's average over all its points, less that over those where a higher one has run.
void ControlVariateEstimator::add_control(const std::vector<LevelValues>& levels,
                                          std::size_t level) {
  const LevelValues& values = levels[level];
  Control control{fit_level(values, levels.back(), replicated_)};
  const auto replaced = [&](std::size_t point) {
    return std::any_of(levels.begin() + static_cast<std::ptrdiff_t>(level) + 1, levels.end(),
                       [point](const LevelValues& higher) { return higher[point].has_value(); });
  };
  for (std::size_t point = 0; point < values.size(); ++point) {
    control.runs += values[point] ? 1 : 0;
    control.replaced += values[point] && replaced(point) ? 1 : 0;
  }
  if (control.fit.explained == 0 || control.replaced == control.runs) return;
  controls_[level] = control;
  ++controls_used_;
  for (std::size_t point = 0; point < values.size(); ++point) {
    if (!values[point]) continue;
    groups_[point] |= std::uint64_t{2} << (level % 63);
    if (!std::isfinite(*values[point])) continue;
    atoms_.push_back(
        {control.fit(*values[point]),
         1 / as_double(control.runs) - (replaced(point) ? 1 / as_double(control.replaced) : 0),
         point, level});
  }
}

double ControlVariateEstimator::weight(const Atom& atom, Integrand integrand) const {
  const bool cheap = atom.level < controls_.size();
  return atom.weight *
         (cheap && integrand == Integrand::indicator ? controls_[atom.level].fit.explained : 1);
}

double ControlVariateEstimator::total(Integrand integrand) const {
  double sum = 0;
  for (const Atom& atom : atoms_) sum += weight(atom, integrand);
  return sum;
}

double ControlVariateEstimator::average(const Function& function, Integrand integrand) const {
  // From a typical value, so that a constant comes out exactly.
  const double origin = function(atoms_[atoms_.size() / 2].value);
  double sum = 0;
  for (const Atom& atom : atoms_) sum += weight(atom, integrand) * (function(atom.value) - origin);
  return origin + sum / total(integrand);
}

HalfWidths ControlVariateEstimator::half_widths(const Function& function,
                                                Integrand integrand) const {
  const double centre = average(function, integrand);
  const double scale = total(integrand);
  std::vector<ErrorTerm> terms(groups_.size());
  for (std::size_t point = 0; point < terms.size(); ++point)
    terms[point] = {0, groups_[point], point % uq_replicates};
  for (const Atom& atom : atoms_)
    terms[atom.point].value += weight(atom, integrand) * (function(atom.value) - centre) / scale;
  std::erase_if(terms, [](const ErrorTerm& term) { return term.group == 0; });
  return half_widths_of(std::move(terms), count_, 1 + controls_used_, replicated_,
                        integrand == Integrand::smooth);
}

// Only for an estimate with control variates. The levels may disagree about the limit more often
// than the few pairs show.
HalfWidths ControlVariateEstimator::indicator_half_widths(double limit) const {
  HalfWidths found = half_widths(at_most(limit), Integrand::indicator);
  double most_runs = 0;
  double disagreement = 0;
  for (std::size_t level = 0; level < controls_.size(); ++level) {
    const auto& [fit, runs, replaced] = controls_[level];
    if (runs == 0) continue;
    const auto close = std::ranges::count_if(atoms_, [&](const Atom& atom) {
      return atom.level == level && std::abs(atom.value - limit) < fit.largest_residual;
    });
    const double unseen = interval_tuning.unseen_events / as_double(replaced);
    const double likely =
        static_cast<double>(close) / as_double(runs) + (1 - fit.explained) * unseen;
    disagreement = std::max(disagreement, std::min(unseen, likely));
    most_runs = std::max(most_runs, as_double(runs));
  }
  const double least = std::hypot(interval_tuning.unseen_events / most_runs, disagreement) /
                       total(Integrand::indicator);
  found.below = std::max(found.below, least);
  found.above = std::max(found.above, least);
  return found;
}

double ControlVariateEstimator::mean_value() const { return average(itself, Integrand::smooth); }

ConfidenceInterval ControlVariateEstimator::mean() const {
  const double value = mean_value();
  const HalfWidths error = half_widths(itself, Integrand::smooth);
  return {value, value - std::max(error.below, least_error_.below),
          value + std::max(error.above, least_error_.above)};
}

ConfidenceInterval ControlVariateEstimator::deviation() const {
  const double centre = mean_value();
  const auto square = [centre](double x) { return (x - centre) * (x - centre); };
  if (count_ < 2) return {std::nan(""), 0, HUGE_VAL};
  const double variance = average(square, Integrand::smooth);
  if (atoms_.front().value == atoms_.back().value) return {};
  if (!(variance > 0)) return {std::nan(""), 0, HUGE_VAL};
  const double points = as_double(controls_used_ > 0 ? groups_.size() : count_);
  const double usual = variance * points / (points - 1);
  // Squares about the sample's own mean fall short by the square of that mean's error.
  const double most =
      std::max(usual, variance + std::pow(half_widths(itself, Integrand::smooth).half(), 2));
  const HalfWidths error = half_widths(square, Integrand::square);
  const double skewness =
      average([&](double x) { return square(x) / variance * (x - centre) / std::sqrt(variance); },
              Integrand::smooth);
  // The error of a variance grows with the variance, and a skewed sample hides more of its tail.
  const double rise = error.above / variance;
  const double growth = 1 + rise + (1 + 2 * std::min(std::abs(skewness), 2.0)) * rise * rise;
  std::vector<double> own;
  for (const Atom& atom : atoms_) {
    if (atom.level == controls_.size()) own.push_back(atom.value);
  }
  const double unseen =
      std::max(lower_tail_allowance(own).squares, upper_tail_allowance(own).squares) /
      as_double(count_);
  // One extreme run may have given most of it, so the lower side gets no allowance for skewness.
  return {std::sqrt(usual), std::sqrt(variance * std::exp(-error.half() / variance)),
          std::sqrt(std::max(most * growth, most + error.shrinkage * unseen))};
}

double ControlVariateEstimator::cautious_half_width() const {
  const ConfidenceInterval spread = deviation();
  const double half = half_widths(itself, Integrand::smooth).half();
  return half > 0 ? half * spread.high / spread.value : 0;
}

double ControlVariateEstimator::quantile_value(double probability) const {
  const auto values = std::views::transform(atoms_, &Atom::value);
  if (controls_used_ == 0) return sample_quantile(values, probability);
  const auto weight_of = [this](const Atom& atom) { return weight(atom, Integrand::indicator); };
  return rearranged_quantile(values, std::views::transform(atoms_, weight_of), probability);
}

// An interval for the chance of lying below the quantile, mapped to values (Woodruff, 1952).
ConfidenceInterval ControlVariateEstimator::quantile(double probability) const {
  const double value = quantile_value(probability);
  if (controls_used_ > 0) {
    const double half = indicator_half_widths(value).half();
    return {value, probability > half ? quantile_value(probability - half) : -HUGE_VAL,
            probability + half < 1 ? quantile_value(probability + half) : HUGE_VAL};
  }
  // Values may tie at the quantile, so the steps on both of its sides count.
  const double shrinkage =
      !replicated_
          ? 1
          : std::max(half_widths(at_most(value), Integrand::indicator).shrinkage,
                     half_widths(at_most(std::nextafter(value, -HUGE_VAL)), Integrand::indicator)
                         .shrinkage);
  const auto rank_from_end = [&](double share) -> std::size_t {
    const std::size_t plain = rank_below_quantile(share, count_);
    return plain == 0 ? 0
                      : static_cast<std::size_t>(std::lerp(share * as_double(count_) + 0.5,
                                                           as_double(plain), shrinkage));
  };
  const std::size_t low = rank_from_end(probability);
  const std::size_t high = rank_from_end(1 - probability);
  return {value, low > 0 ? std::min(value, atoms_[low - 1].value) : -HUGE_VAL,
          high > 0 ? std::max(value, atoms_[count_ - high].value) : HUGE_VAL};
}

ConfidenceInterval ControlVariateEstimator::probability_at_most(double limit) const {
  double value = 0;
  HalfWidths error;
  if (controls_used_ > 0) {
    value = std::clamp(average(at_most(limit), Integrand::indicator), 0.0, 1.0);
    error = indicator_half_widths(limit);
  } else {
    const auto hits = static_cast<std::size_t>(
        std::ranges::upper_bound(atoms_, limit, {}, &Atom::value) - atoms_.begin());
    const double shrinkage = half_widths(at_most(limit), Integrand::indicator).shrinkage;
    value = as_double(hits) / as_double(count_);
    error = clopper_pearson(hits, count_);
    error = {shrinkage * error.below, shrinkage * error.above};
  }
  return {value, std::max(0.0, value - error.below), std::min(1.0, value + error.above)};
}

double ControlVariateEstimator::largest_share() const {
  const double centre = mean_value();
  std::vector<double> parts(groups_.size());
  for (const Atom& atom : atoms_)
    parts[atom.point] += atom.weight * (atom.value - centre) * (atom.value - centre);
  double sum = 0;
  for (const double part : parts) sum += std::abs(part);
  return sum > 0 ? std::ranges::max(parts) / sum : 0;
}

}  // namespace chronofleet::detail
