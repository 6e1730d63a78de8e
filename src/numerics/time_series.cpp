#include "numerics/time_series.hpp"

#include <algorithm>

#include "core/names.hpp"
#include "core/thinning.hpp"
#include "numerics/interpolant.hpp"

namespace chronofleet::detail {

bool is_time_name(std::string_view name) {
  constexpr std::string_view names =
      " time times t elapsed elapsedtime timeelapsed testtime simtime simulationtime relativetime"
      " seconds zeit temps tiempo tempo tijd tid czas Время время 时间 時間 ";
  std::string plain = lower_case(name);
  // Only seconds, as nothing is converted.
  for (const std::string_view unit : {"(s)", "[s]", "/s", "_s", "_sec", "_seconds"}) {
    if (plain.ends_with(unit)) plain.resize(plain.size() - unit.size());
  }
  std::erase_if(plain, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return names.find(" " + plain + " ") != std::string_view::npos;
}

std::string clock_of(const Outputs& outputs, const std::string& along) {
  if (!along.empty()) return std::get_if<Series>(outputs.find(along)) != nullptr ? along : "";
  if (std::get_if<Series>(outputs.find("time")) != nullptr) return "time";
  for (const auto& [name, output] : outputs) {
    const auto* times = std::get_if<Series>(&output);
    // These two are temperatures.
    if (times != nullptr && name != "T" && name != "temps" && is_time_name(name) &&
        std::ranges::is_sorted(*times))
      return name;
  }
  return "";
}

const Series* clock_values(const Outputs& outputs, const std::string& along) {
  const std::string name = clock_of(outputs, along);
  return name.empty() ? nullptr : std::get_if<Series>(outputs.find(name));
}

const Series* times_of(const Outputs& outputs, const Series& values, const std::string& along) {
  const Series* times = clock_values(outputs, along);
  const bool fits = times != nullptr && !values.empty() && times->size() == values.size() &&
                    std::ranges::is_sorted(*times);
  return fits ? times : nullptr;
}

void CommonTimes::add(const Outputs& run) {
  const Series* times = clock_values(run, along_);
  all_timed_ = all_timed_ && times != nullptr && times_of(run, *times, along_) != nullptr;
  if (!all_timed_) return;
  constexpr std::size_t most_runs = 64;
  constexpr std::size_t most_pooled = 2'000'000;
  differ_ = differ_ || (!longest_.empty() && *times != longest_);
  if (runs_++ < most_runs && pooled_.size() < most_pooled)
    pooled_.insert(pooled_.end(), times->begin(), times->end());
  if (longest_.empty() || times->back() > longest_.back()) longest_ = *times;
  most_ = std::max(most_, times->size());
  start_ = std::max(start_, times->front());
  end_ = std::min(end_, times->back());
}

Series CommonTimes::grid(Span span) const {
  if (!all_timed_ || !differ_) return {};
  Series all = pooled_;
  all.insert(all.end(), longest_.begin(), longest_.end());
  all.insert(all.end(), {start_, end_});
  if (span == Span::shared) std::erase_if(all, [this](double t) { return t < start_ || t > end_; });
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  // Several for each of a run's own, since the runs take their short steps at different times.
  return evenly_thinned(all, 4 * most_);
}

Series CommonTimes::times(Span span) const {
  return all_timed_ && !differ_ ? longest_ : grid(span);
}

Series span_weights(const Series& times) {
  Series weights(times.size(), 1);
  if (times.empty() || !(times.back() > times.front())) return weights;
  const double average = (times.back() - times.front()) / static_cast<double>(times.size());
  for (std::size_t i = 0; i < times.size(); ++i)
    weights[i] =
        (times[std::min(i + 1, times.size() - 1)] - times[i > 0 ? i - 1 : 0]) / 2 / average;
  return weights;
}

void EntryMoments::add(const Series& history) {
  for (Series* own : {&counts_, &means_, &squares_})
    own->resize(std::max(own->size(), history.size()));
  for (std::size_t i = 0; i < history.size(); ++i) {
    if (std::isnan(history[i])) continue;
    const double change = history[i] - means_[i];
    means_[i] += change / ++counts_[i];
    squares_[i] += change * (history[i] - means_[i]);
  }
}

Series on_grid(const Series& times, const Series& values, Series grid) {
  if (&values == &times) return grid;
  for (Interpolant history(times, values); double& entry : grid) entry = history(entry);
  return grid;
}

Outputs on_grid(Outputs outputs, const Series& grid, const std::string& along) {
  if (grid.empty()) return outputs;
  Outputs moved;
  for (const auto& [name, output] : outputs) {
    const auto* values = std::get_if<Series>(&output);
    const Series* times = values != nullptr ? times_of(outputs, *values, along) : nullptr;
    moved.set(name, times != nullptr ? Output(on_grid(*times, *values, grid)) : output);
  }
  return moved;
}

}  // namespace chronofleet::detail
