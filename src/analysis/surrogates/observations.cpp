#include "analysis/surrogates/observations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/names.hpp"
#include "numerics/time_series.hpp"

namespace chronofleet::detail {
namespace {

const Series* array_of(const Example& example, const std::string& name) {
  return std::get_if<Series>(example.outputs.find(name));
}

// Empty if its shape differs between trials.
std::optional<Observations> gather(const std::vector<Example>& examples, const std::string& name,
                                   const Series& grid, const std::string& along) {
  Observations found;
  for (Index row = 0; row < std::ssize(examples); ++row) {
    const Example& example = examples[static_cast<std::size_t>(row)];
    if (!example.outputs.contains(name)) continue;
    const Series* array = array_of(example, name);
    Series values = array != nullptr ? *array : Series{std::get<double>(example.outputs.at(name))};
    const Series* times =
        array != nullptr && !grid.empty() ? times_of(example.outputs, *array, along) : nullptr;
    if (times != nullptr) values = on_grid(*times, *array, grid);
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
                            const std::vector<std::string>& wanted, const std::string& along,
                            std::vector<std::string>& warnings) {
  std::vector<std::string> names = wanted.empty() ? output_names(examples) : wanted;
  const bool arrays = std::ranges::any_of(
      names, [&](const std::string& name) { return array_of(examples.at(0), name) != nullptr; });
  const std::string clock = arrays ? clock_of(examples[0].outputs, along) : "";
  if (!clock.empty() && std::ranges::count(names, clock) == 0) names.push_back(clock);
  CommonTimes common(along);
  for (const Example& example : examples) common.add(example.outputs);
  const Series grid = arrays ? common.grid() : Series();
  if (!grid.empty()) {
    warnings.push_back(
        fmt::format("The trials' times differ, so histories are fitted at {} from {:g} to {:g}, "
                    "which all span.",
                    counted(std::ssize(grid), "time"), grid.front(), grid.back()));
  }
  const Series spans = span_weights(common.times());
  Named<Observations> all;
  for (const std::string& name : names) {
    std::optional<Observations> found = gather(examples, name, grid, along);
    if (!found) {
      warnings.push_back(fmt::format(
          "'{}' is left out, because its length differs between trials. Give it one length, or "
          "that of an output 'time'.",
          name));
    } else if (found->rows.size() < 2) {
      warnings.push_back(fmt::format("'{}' is left out, because too few trials have it.", name));
    } else {
      if (found->rows.size() < examples.size()) {
        warnings.push_back(fmt::format(
            "'{}' is fitted to the {} of {} trials that return it. Where the model does not, the "
            "surrogate still gives a number, which means nothing.",
            name, found->rows.size(), examples.size()));
      }
      if (found->array && std::ssize(spans) == found->values.cols())
        found->spans = as_vector(spans);
      all.set(name, std::move(*found));
    }
  }
  return all;
}

}  // namespace chronofleet::detail
