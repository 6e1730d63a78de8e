#include "workflows/common/invariant_arrays.hpp"

#include <algorithm>
#include <cmath>

namespace chronofleet::detail {

bool is_regular(const Series& values) {
  const auto steps_alike = [&values](auto step) {
    const double first = step(values[0], values[1]);
    return std::ranges::adjacent_find(values, [&](double a, double b) {
             return !(std::abs(step(a, b) - first) <= 1e-6 * std::abs(first));
           }) == values.end();
  };
  return values.size() > 2 && (steps_alike([](double a, double b) { return b - a; }) ||
                               steps_alike([](double a, double b) { return b / a - 1; }));
}

bool agree(const Series& a, const Series& b, double tolerance) {
  if (a.size() < 2 || b.size() < 2) return false;
  const double slack = tolerance * std::abs(a.back() - a.front());
  const auto [in_a, in_b] =
      std::ranges::mismatch(a, b, [slack](double x, double y) { return std::abs(x - y) <= slack; });
  return in_a == a.end() || in_b == b.end();
}

bool InvariantArrays::see(const TrialRecord& trial) {
  if (!first_) {
    first_ = trial.params;
    const Series* clock = clock_values(trial.outputs);
    for (const auto& [name, output] : trial.outputs) {
      const auto* array = std::get_if<Series>(&output);
      if (array == nullptr || array == clock || array->size() < 2 ||
          array->front() == array->back())
        continue;
      if (std::ranges::is_sorted(*array) || std::ranges::is_sorted(*array, std::greater()))
        arrays_.set(name, *array);
    }
    return true;
  }
  bool news = false;
  if (!established_ && trial.params != *first_) {
    established_ = true;
    news = !arrays_.empty();
  }
  for (const std::string& name : arrays_.names()) {
    const auto* array = std::get_if<Series>(trial.outputs.find(name));
    if (array == nullptr || agree(arrays_.at(name), *array, 1e-9)) continue;
    arrays_.erase(name);
    news = true;
  }
  return news;
}

std::vector<std::string> InvariantArrays::names() const {
  std::vector<std::string> names = arrays_.names();
  std::ranges::stable_partition(
      names, [this](const std::string& name) { return is_regular(arrays_.at(name)); });
  return names;
}

}  // namespace chronofleet::detail
