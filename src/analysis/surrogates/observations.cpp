#include "analysis/surrogates/observations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/names.hpp"

namespace chronofleet::detail {
namespace {

using Series = std::vector<double>;

const Series* array_of(const Example& example, const std::string& name) {
  return std::get_if<Series>(example.outputs.find(name));
}

// The times of the trial that ends first, within the span that all have. Empty if they are the same
// in all, or are not times.
Series common_times(const std::vector<Example>& examples) {
  const Series* shortest = nullptr;
  double start = -HUGE_VAL;
  bool differ = false;
  for (const Example& example : examples) {
    const Series* time = array_of(example, "time");
    if (time == nullptr || time->empty() || !std::ranges::is_sorted(*time)) return {};
    differ = differ || (shortest != nullptr && *time != *shortest);
    if (shortest == nullptr ||
        std::pair(time->back(), shortest->size()) < std::pair(shortest->back(), time->size()))
      shortest = time;
    start = std::max(start, time->front());
  }
  return differ ? Series(std::ranges::lower_bound(*shortest, start), shortest->end()) : Series();
}

Series resampled(const Series& values, const Series& time, const Series& grid) {
  Series result;
  for (const double t : grid) {
    const auto i = static_cast<std::size_t>(std::ranges::lower_bound(time, t) - time.begin());
    result.push_back(time[i] == t ? values[i]
                                  : std::lerp(values[i - 1], values[i],
                                              (t - time[i - 1]) / (time[i] - time[i - 1])));
  }
  return result;
}

// Empty if its shape differs between trials.
std::optional<Observations> gather(const std::vector<Example>& examples, const std::string& name,
                                   const Series& grid) {
  const bool history = !grid.empty() && std::ranges::all_of(examples, [&](const Example& example) {
    const Series* values = array_of(example, name);
    return !example.outputs.contains(name) ||
           (values != nullptr && values->size() == array_of(example, "time")->size());
  });
  Observations found;
  for (Index row = 0; row < std::ssize(examples); ++row) {
    const Example& example = examples[static_cast<std::size_t>(row)];
    if (!example.outputs.contains(name)) continue;
    const Series* array = array_of(example, name);
    const Series values = array == nullptr ? Series{std::get<double>(example.outputs.at(name))}
                          : !history       ? *array
                          : name == "time" ? grid
                                           : resampled(*array, *array_of(example, "time"), grid);
    if (found.rows.empty())
      found = {array != nullptr, {}, Matrix(std::ssize(examples), std::ssize(values))};
    if (found.array != (array != nullptr) || found.values.cols() != std::ssize(values))
      return std::nullopt;
    found.values.row(std::ssize(found.rows)) = as_vector(values);
    found.rows.push_back(row);
  }
  found.values.conservativeResize(std::ssize(found.rows), Eigen::NoChange);
  return found;
}

}  // namespace

std::vector<std::string> output_names(const std::vector<Example>& examples) {
  std::vector<std::string> names;
  for (const Example& example : examples) {
    for (const auto& output : example.outputs) {
      if (std::ranges::count(names, output.name) == 0) names.push_back(output.name);
    }
  }
  return names;
}

Named<Observations> observe(const std::vector<Example>& examples,
                            const std::vector<std::string>& wanted,
                            std::vector<std::string>& warnings) {
  std::vector<std::string> names = wanted.empty() ? output_names(examples) : wanted;
  const bool arrays = std::ranges::any_of(
      names, [&](const std::string& name) { return array_of(examples.at(0), name) != nullptr; });
  if (arrays && array_of(examples[0], "time") != nullptr && std::ranges::count(names, "time") == 0)
    names.emplace_back("time");
  const Series grid = arrays ? common_times(examples) : Series();
  if (!grid.empty()) {
    warnings.push_back(
        fmt::format("The trials' times differ, so histories are fitted at {} from {:g} to {:g}, "
                    "which all span.",
                    counted(std::ssize(grid), "time"), grid.front(), grid.back()));
  }
  Named<Observations> all;
  for (const std::string& name : names) {
    std::optional<Observations> found = gather(examples, name, grid);
    if (!found) {
      warnings.push_back(fmt::format(
          "'{}' is left out, because its length differs between trials. Give it one length, or "
          "that of an output 'time'.",
          name));
    } else if (found->rows.size() < 2) {
      warnings.push_back(fmt::format("'{}' is left out, because too few trials have it.", name));
    } else {
      all.set(name, std::move(*found));
    }
  }
  return all;
}

}  // namespace chronofleet::detail
