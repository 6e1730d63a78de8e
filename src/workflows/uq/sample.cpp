#include "workflows/uq/sample.hpp"

#include <algorithm>
#include <cmath>

#include "core/status.hpp"
#include "numerics/rounding.hpp"

namespace chronofleet::detail {
namespace {

constexpr double none = std::numeric_limits<double>::quiet_NaN();

void put(std::vector<double>& series, std::size_t number, double value) {
  series.resize(std::max(series.size(), number + 1), none);
  series[number] = value;
}

}  // namespace

void UqSample::add(const TrialRecord& trial, std::size_t level, std::uint64_t row,
                   const std::vector<double>& margins) {
  const auto number = static_cast<std::size_t>(trial.number);
  entries_.resize(std::max(entries_.size(), number + 1));
  entries_[number] = {level, static_cast<std::size_t>(trial.point), trial.status, row};
  while (first_open_ < entries_.size() && entries_[first_open_]) ++first_open_;
  if (trial.status != Status::complete) return;
  for (std::size_t i = 0; i < margins.size(); ++i) put(margins_[i], number, margins[i]);
  for (std::size_t place = 0; const auto& [name, output] : trial.outputs) {
    if (!std::holds_alternative<double>(output)) continue;
    if (!columns_.contains(name)) columns_.set(name, {});
    Column& column = *columns_.find(name);
    put(column.values, number, std::get<double>(output));
    column.rank = std::min(column.rank, {number, place++});
  }
}

std::vector<std::string> UqSample::outputs() const {
  std::vector<std::string> names = columns_.names();
  std::ranges::sort(names, {}, [this](const std::string& name) { return columns_.at(name).rank; });
  return names;
}

std::vector<LevelValues> UqSample::by_level(const Series& series, double failed,
                                            std::size_t end) const {
  std::vector<LevelValues> levels(levels_);
  for (std::size_t number = 0; number < std::min(end, entries_.size()); ++number) {
    if (!entries_[number]) continue;
    const auto& [level, point, status, row] = *entries_[number];
    for (LevelValues& values : levels) values.resize(std::max(values.size(), point + 1));
    levels[level][point] = is_failure(status) && level + 1 == levels_ ? failed
                           : number < series.size()                   ? series[number]
                                                                      : none;
  }
  return levels;
}

ControlVariateEstimator UqSample::scatter(const std::string& output) const {
  const Column* column = columns_.find(output);
  Series values = column != nullptr ? column->values : Series();
  if (equal_but_for_rounding(as_vector(values))) {
    const auto known = [](double value) { return !std::isnan(value); };
    if (const auto first = std::ranges::find_if(values, known); first != values.end())
      std::ranges::replace_if(values, known, double{*first});
  }
  return {by_level(values, none, all), replicated_};
}

RowError UqSample::row_error(const Series& series) const {
  std::vector<std::pair<std::uint64_t, double>> runs;
  for (std::size_t number = 0; effective_rows_ > 0 && number < series.size(); ++number) {
    if (!std::isnan(series[number]) && entries_[number]->level + 1 == levels_)
      runs.emplace_back(entries_[number]->row, series[number]);
  }
  return {effective_rows_, std::move(runs)};
}

RowError UqSample::row_error(const std::string& output) const {
  // One that no run changes is exact.
  const Series& values = columns_.at(output).values;
  return row_error(equal_but_for_rounding(as_vector(values)) ? Series() : values);
}

// Each limit's margins are in units of their own spread, so that the levels can be compared.
UqSample::Series UqSample::worst_margins() const {
  Series worst(margins_.front().size(), none);
  for (const Series& margins : margins_) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (const double margin : margins) {
      low = std::fmin(low, margin);
      high = std::fmax(high, margin);
    }
    for (std::size_t i = 0; i < worst.size(); ++i) {
      const double scaled = margins[i] / (high > low ? high - low : 1);
      worst[i] = std::fmax(worst[i], margins[i] > 0 ? std::max(scaled, 1e-300) : scaled);
    }
  }
  return worst;
}

std::optional<Chance> UqSample::chance(std::size_t limit, double shift) const {
  const Series margins = limit == all ? worst_margins() : margins_.at(limit);
  const auto counting_failures_as = [&](double margin) {
    return ControlVariateEstimator(by_level(margins, margin, all), replicated_);
  };
  const ControlVariateEstimator complete = counting_failures_as(none);
  if (complete.count() == 0) return std::nullopt;
  const ConfidenceInterval plain = complete.probability_at_most(-shift);
  const ControlVariateEstimator missing = counting_failures_as(HUGE_VAL);
  const bool failures = missing.count() > complete.count();
  const ConfidenceInterval least = failures ? missing.probability_at_most(-shift) : plain;
  const ConfidenceInterval most =
      failures ? counting_failures_as(-HUGE_VAL).probability_at_most(-shift) : plain;
  // With several levels, the three need not come out in order.
  return Chance{plain.value, std::min(least.value, plain.value), std::max(most.value, plain.value),
                std::min(least.low, plain.low), std::max(most.high, plain.high)};
}

std::optional<Chance> UqSample::chance_with_rows(std::size_t limit) const {
  std::optional<Chance> found = chance(limit);
  if (!found) return found;
  const RowError rows = row_error(limit == all ? worst_margins() : margins_.at(limit));
  found->low = rows.chance({found->least, found->low, found->high}, 0).low;
  found->high = rows.chance({found->most, found->low, found->high}, 0).high;
  return found;
}

std::vector<double> UqSample::unexplained(const std::vector<std::string>& outputs,
                                          std::size_t end) const {
  std::vector<double> sums(levels_ - 1);
  std::vector<double> counts(levels_ - 1);
  for (const std::string& output : outputs) {
    const Column* column = columns_.find(output);
    if (column == nullptr) continue;
    const std::vector<LevelValues> levels = by_level(column->values, none, end);
    for (std::size_t level = 0; level < sums.size(); ++level) {
      if (const auto left = fit_level(levels[level], levels.back(), replicated_).left) {
        sums[level] += *left;
        ++counts[level];
      }
    }
  }
  for (std::size_t level = 0; level < sums.size(); ++level)
    sums[level] = counts[level] > 0 ? sums[level] / counts[level] : 1;
  return sums;
}

}  // namespace chronofleet::detail
