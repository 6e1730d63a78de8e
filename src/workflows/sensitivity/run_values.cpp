#include "workflows/sensitivity/run_values.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "numerics/time_series.hpp"

namespace chronofleet::detail {
namespace {

// For each output.
constexpr std::int64_t most_numbers = std::int64_t{1} << 23U;

std::span<const double> numbers_of(const Output& output) {
  if (const auto* number = std::get_if<double>(&output)) return {number, 1};
  return std::get<std::vector<double>>(output);
}

// `common` is shown each run's own times.
StoredOutputs read_on(const Series& grid, const StoreReader& store, std::int64_t trials,
                      const std::string& along, CommonTimes& common) {
  StoredOutputs stored{.grid = grid};
  Named<std::int64_t> lengths;
  store.scan(true, [&](Row& row) {
    if (row.pending || row.trial.status != Status::complete || row.trial.number >= trials) return;
    common.add(row.trial.outputs);
    const std::string clock = clock_of(row.trial.outputs, along);
    for (const auto& [name, output] : on_grid(std::move(row.trial.outputs), grid, along)) {
      if (name == clock) continue;
      const std::span<const double> numbers = numbers_of(output);
      const std::int64_t length = std::ssize(numbers);
      if (!lengths.contains(name)) {
        lengths.set(name, length);
        const std::int64_t width =
            std::min(length, std::max<std::int64_t>(most_numbers / trials, 32));
        if (width > 0)
          stored.values.set(
              name, {width, std::vector<double>(static_cast<std::size_t>(width * trials), NAN)});
      }
      if (length != lengths.at(name) && std::ranges::count(stored.ragged, name) == 0) {
        stored.ragged.push_back(name);
        stored.values.erase(name);
      }
      RunValues* values = stored.values.find(name);
      for (std::int64_t i = 0; values != nullptr && i < values->width; ++i) {
        values->numbers[static_cast<std::size_t>(row.trial.number * values->width + i)] =
            numbers[static_cast<std::size_t>((2 * i + 1) * length / (2 * values->width))];
      }
    }
  });
  return stored;
}

}  // namespace

StoredOutputs read_run_values(const StoreReader& store, std::int64_t trials,
                              const std::string& along) {
  CommonTimes common(along);
  if (StoredOutputs stored = read_on({}, store, trials, along, common); common.grid().empty())
    return stored;
  return read_on(common.grid(), store, trials, along, common);
}

bool varies(const RunValues& values) {
  const std::vector<double>& numbers = values.numbers;
  const auto width = static_cast<std::size_t>(values.width);
  const auto first = static_cast<std::size_t>(
      std::ranges::find_if(numbers, [](double x) { return !std::isnan(x); }) - numbers.begin());
  for (std::size_t i = first + width; i < numbers.size(); ++i) {
    const double reference = numbers[first + i % width];
    const double rounding = 8 * std::numeric_limits<double>::epsilon() * std::abs(reference);
    if (std::abs(numbers[i] - reference) > rounding) return true;
  }
  return false;
}

}  // namespace chronofleet::detail
