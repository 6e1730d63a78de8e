#include "numerics/time_series.hpp"

#include <algorithm>

#include "core/names.hpp"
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
  differ_ = differ_ || (!shortest_.empty() && *times != shortest_);
  if (shortest_.empty() ||
      std::pair(times->back(), shortest_.size()) < std::pair(shortest_.back(), times->size()))
    shortest_ = *times;
  start_ = std::max(start_, times->front());
}

Series CommonTimes::grid() const {
  if (!all_timed_ || !differ_) return {};
  return {std::ranges::lower_bound(shortest_, start_), shortest_.end()};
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
