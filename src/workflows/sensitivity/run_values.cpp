#include "workflows/sensitivity/run_values.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/sensitivity/tables.hpp"
#include "numerics/resampling.hpp"
#include "numerics/rounding.hpp"
#include "numerics/time_series.hpp"

namespace chronofleet::detail {

namespace {

// For each output.
constexpr std::int64_t most_numbers = std::int64_t{1} << 23U;

using VisitNumbers = std::function<void(std::int64_t trial, const std::string& name,
                                        const Series& numbers, bool timed)>;

// `common` is shown each run's own times.
void visit_on_grid(const StoreReader& store, std::int64_t trials, const std::string& along,
                   const Series& grid, CommonTimes& common, const VisitNumbers& visit) {
  store.scan(true, [&](Row& row) {
    if (row.pending || row.trial.status != Status::complete || row.trial.number >= trials) return;
    common.add(row.trial.outputs);
    const std::string clock = clock_of(row.trial.outputs, along);
    const Outputs outputs = on_grid(std::move(row.trial.outputs), grid, along);
    for (const auto& [name, output] : outputs) {
      const auto* array = std::get_if<Series>(&output);
      if (name == clock) continue;
      visit(row.trial.number, name, array != nullptr ? *array : Series{std::get<double>(output)},
            array != nullptr && times_of(outputs, *array, along) != nullptr);
    }
  });
}

struct OutputSurvey {
  EntryMoments moments{};
  bool timed = false;
  bool ragged = false;
};

// By entry, the weights of at most so many. They are drawn in proportion to their part in the
// variance, so that a short impact is kept and the weighted sum has no bias.
std::map<std::size_t, double> weigh_entries(const OutputSurvey& survey, const Series& times,
                                            std::size_t most) {
  const std::size_t size = survey.moments.size();
  const Series spans = survey.timed && times.size() == size ? span_weights(times) : Series(size, 1);
  std::map<std::size_t, double> weights;
  if (size <= most) {
    for (std::size_t i = 0; i < size; ++i) weights[i] = spans[i];
    return weights;
  }
  Vector parts(static_cast<Index>(size));
  for (std::size_t i = 0; i < size; ++i)
    parts[static_cast<Index>(i)] = spans[i] * survey.moments.variance(i) + 1e-300;
  const double total = parts.sum();
  Random random(0, 0);
  for (const Index i : resample(parts, static_cast<Index>(most), random))
    weights[static_cast<std::size_t>(i)] +=
        spans[static_cast<std::size_t>(i)] * total / parts[i] / static_cast<double>(most);
  // As if all were there, for the mean square.
  for (auto& entry : weights)
    entry.second *= static_cast<double>(weights.size()) / static_cast<double>(size);
  return weights;
}

void apply_weights(const std::map<std::size_t, double>& weights, RunValues& values) {
  auto entry = weights.begin();
  for (std::int64_t j = 0; j < values.width; ++j, ++entry) {
    const double factor =
        equal_but_for_rounding(as_matrix(values).col(j)) ? 0 : std::sqrt(entry->second);
    for (std::int64_t run = 0; run < values.runs(); ++run)
      values.numbers[static_cast<std::size_t>(run * values.width + j)] *= factor;
  }
}

}  // namespace

StoredOutputs read_run_values(const StoreReader& store, std::int64_t trials,
                              const std::string& along) {
  StoredOutputs stored;
  CommonTimes common(along);
  CommonTimes unused(along);
  Named<OutputSurvey> surveys;
  const VisitNumbers survey = [&surveys](std::int64_t, const std::string& name,
                                         const Series& numbers, bool timed) {
    const bool known = surveys.contains(name);
    if (!known) surveys.set(name, {.timed = timed});
    OutputSurvey& own = *surveys.find(name);
    own.ragged = own.ragged || (known && numbers.size() != own.moments.size());
    own.moments.add(numbers);
  };
  visit_on_grid(store, trials, along, {}, common, survey);
  stored.grid = common.grid();
  if (!stored.grid.empty()) {
    surveys = {};
    visit_on_grid(store, trials, along, stored.grid, unused, survey);
  }
  const Series times = common.times();
  const auto most = static_cast<std::size_t>(
      std::max<std::int64_t>(most_numbers / std::max<std::int64_t>(trials, 1), 32));
  std::map<std::string, std::map<std::size_t, double>> kept;
  for (const auto& [name, own] : surveys) {
    if (own.ragged) stored.ragged.push_back(name);
    if (own.ragged || own.moments.size() == 0) continue;
    const std::int64_t width = std::ssize(kept[name] = weigh_entries(own, times, most));
    stored.values.set(name, {width, Series(static_cast<std::size_t>(width * trials), NAN)});
  }
  visit_on_grid(store, trials, along, stored.grid, unused,
                [&](std::int64_t trial, const std::string& name, const Series& numbers, bool) {
                  RunValues* values = stored.values.find(name);
                  // A running study may have gained a trial since the survey.
                  if (values == nullptr || numbers.size() != surveys.at(name).moments.size())
                    return;
                  auto next = values->numbers.begin() + trial * values->width;
                  for (const auto& entry : kept.at(name)) *next++ = numbers[entry.first];
                });
  for (const auto& [name, weights] : kept) apply_weights(weights, *stored.values.find(name));
  return stored;
}

bool varies(const RunValues& values) {
  return std::ranges::any_of(values.numbers, [](double x) { return std::abs(x) > 0; });
}

}  // namespace chronofleet::detail
