#include "study/report/histories.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/random.hpp"
#include "numerics/time_series.hpp"

namespace chronofleet::detail {
namespace {

using Array = std::vector<double>;

constexpr std::size_t most_trials_drawn = 12;
constexpr std::size_t most_outputs_drawn = 60;

// Empty if the table has nothing under this name.
Array numbers_in(const Table& table, std::string_view name) {
  const Value* value = table.find(name);
  if (value == nullptr) return {};
  const auto number = [](const Value& own) {
    return own.is_number() ? own.number() : std::nan("");
  };
  if (!value->is_list()) return {number(*value)};
  Array numbers;
  numbers.reserve(value->list().size());
  for (const Value& entry : value->list()) numbers.push_back(number(entry));
  return numbers;
}

// Those of `values` that are empty are left out.
Curves curves_of(Table labels, const Table& source, const Named<Array>& values) {
  Named<std::span<const double>> spans;
  for (const auto& [name, numbers] : values) {
    if (!numbers.empty() || spans.empty()) spans.set(name, numbers);
  }
  const Array times = numbers_in(source, "time");
  if (const Value* along = source.find("along")) labels.set("abscissa", *along);
  return {std::move(labels), !times.empty(), times, spans};
}

void add_bands(const std::string& experiment, const Table& bands, std::vector<Curves>& curves) {
  for (const auto& [output, entry] : bands) {
    const Table& band = entry.table();
    Named<Array> values;
    for (const char* name : {"median", "low", "high", "measured", "measured_low", "measured_high"})
      values.set(name, numbers_in(band, name));
    Array residuals = values.at("measured");
    for (std::size_t i = 0; i < residuals.size(); ++i)
      residuals[i] = values.at("median")[i] - residuals[i];
    values.set("residual", std::move(residuals));
    curves.push_back(curves_of({{"output", output}, {"experiment", experiment}}, band, values));
  }
}

}  // namespace

std::vector<Curves> predictive_curves(const Table& predictive, bool by_experiment) {
  std::vector<Curves> curves;
  if (by_experiment) {
    for (const auto& [experiment, bands] : predictive) add_bands(experiment, bands.table(), curves);
  } else {
    add_bands("", predictive, curves);
  }
  return curves;
}

std::vector<Curves> profile_curves(const Config& params) {
  std::vector<Curves> curves;
  for (const auto& [name, value] : params) {
    if (!value.is_table() || !value.table().contains("profile")) continue;
    const Array times = numbers_in(value.table(), "times");
    const Array values = numbers_in(value.table(), "values");
    if (times.empty() || times.size() != values.size()) continue;
    const Table labels{{"output", name}, {"profile", value.table().at("profile")}};
    curves.push_back({labels, true, times, {{"values", values}}});
  }
  return curves;
}

void Histories::offer(const TrialRecord& trial) {
  const auto is_array = [](const auto& entry) {
    return std::holds_alternative<Array>(entry.value);
  };
  if (trial.status != Status::complete || std::ranges::none_of(trial.outputs, is_array)) return;
  ++offered_;
  by_lot_[mix(static_cast<std::uint64_t>(trial.number))] = trial.number;
  if (by_lot_.size() > most_trials_drawn) by_lot_.erase(std::prev(by_lot_.end()));
}

std::vector<Curves> Histories::read(const StoreReader& store) {
  std::set<std::int64_t> numbers;
  for (const auto& entry : by_lot_) numbers.insert(entry.second);
  const std::size_t points = Curves::most_points / (numbers.size() > 1 ? 2 : 1);
  Named<std::vector<Curves>> by_output;
  for (const std::int64_t number : numbers) {
    const Outputs outputs = store.row(number).value_or(Row()).trial.outputs;
    const Series* times = clock_values(outputs);
    for (const auto& [name, output] : outputs) {
      const auto* values = std::get_if<Array>(&output);
      if (values == nullptr || values->empty() || values == times) continue;
      if (!by_output.contains(name) && by_output.size() < most_outputs_drawn)
        by_output.set(name, {});
      std::vector<Curves>* runs = by_output.find(name);
      more_outputs_ = more_outputs_ || runs == nullptr;
      if (runs == nullptr) continue;
      const bool timed = times != nullptr && times->size() == values->size();
      runs->push_back({{{"output", name}, {"trial", number}},
                       timed,
                       timed ? std::span(*times) : std::span<const double>(),
                       {{"values", *values}},
                       points});
    }
  }
  std::vector<Curves> curves;
  for (const auto& entry : by_output)
    curves.insert(curves.end(), entry.value.begin(), entry.value.end());
  return curves;
}

Table Histories::facts() const { return {{"trials", offered_}, {"more_outputs", more_outputs_}}; }

}  // namespace chronofleet::detail
