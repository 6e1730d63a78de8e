#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/finite.hpp"
#include "core/interruption.hpp"
#include "numerics/time_series.hpp"
#include "workflows/uq/summary.hpp"

namespace chronofleet::detail {
namespace {

using Array = std::vector<double>;

// These bound the summary's size, and the time and memory that it takes.
constexpr std::size_t most_places = 256;
constexpr std::size_t fewest_places = 16;
constexpr std::size_t most_band_numbers = 40'000;
constexpr std::size_t most_runs = 2048;

class Band {
 public:
  // The places are those of the longest run.
  void consider(const Array& values, const Array* times) {
    const bool timed = times != nullptr;
    const double span = timed ? times->back() - times->front() : static_cast<double>(values.size());
    if (!places_.empty() && std::pair(timed, span) <= std::pair(timed_, span_)) return;
    timed_ = timed;
    span_ = span;
    places_.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      places_[i] = timed ? (*times)[i] : static_cast<double>(i);
    thin(most_places);
  }

  void thin(std::size_t count) {
    if (places_.size() <= count) return;
    Array kept(count);
    for (std::size_t i = 0; i < count; ++i)
      kept[i] = places_[i * (places_.size() - 1) / (count - 1)];
    places_ = std::move(kept);
  }

  void add(std::size_t number, const Array& values, const Array* times) {
    if (timed_ && times == nullptr) return;
    runs_.resize(number + 1);
    if (timed_) return void(runs_[number] = on_grid(*times, values, places_));
    for (const double place : places_) {
      const auto index = static_cast<std::size_t>(place);
      runs_[number].push_back(index < values.size() ? values[index] : std::nan(""));
    }
  }

  [[nodiscard]] Table summarise(const UqSample& sample, const std::vector<std::size_t>& numbers,
                                const Array& probabilities) const {
    List places;
    List counts;
    List means;
    std::vector<List> quantiles(probabilities.size());
    for (std::size_t i = 0; i < places_.size(); ++i) {
      check_interruption();
      const ControlVariateEstimator scatter = scatter_at(i, sample, numbers);
      if (scatter.count() == 0) continue;
      if (timed_) {
        places.emplace_back(places_[i]);
      } else {
        places.emplace_back(std::llround(places_[i]));
      }
      counts.emplace_back(scatter.count());
      means.push_back(finite_or_null(scatter.mean_value()));
      for (std::size_t k = 0; k < quantiles.size(); ++k)
        quantiles[k].push_back(finite_or_null(scatter.quantile_value(probabilities[k])));
    }
    Table named;
    for (std::size_t k = 0; k < quantiles.size(); ++k)
      named.set(fmt::to_string(probabilities[k]), std::move(quantiles[k]));
    return {{timed_ ? "time" : "index", std::move(places)},
            {"mean", std::move(means)},
            {"quantiles", std::move(named)},
            {"count", std::move(counts)}};
  }

 private:
  [[nodiscard]] ControlVariateEstimator scatter_at(std::size_t place, const UqSample& sample,
                                                   const std::vector<std::size_t>& numbers) const {
    std::vector<LevelValues> levels(sample.levels());
    for (const std::size_t number : numbers) {
      const UqSample::Entry& entry = *sample.entries()[number];
      LevelValues& values = levels[entry.level];
      values.resize(std::max(values.size(), entry.point + 1));
      values[entry.point] =
          number < runs_.size() && !runs_[number].empty() ? runs_[number][place] : std::nan("");
    }
    return {std::move(levels), sample.replicated()};
  }

  bool timed_ = false;
  double span_ = 0;
  Array places_;
  // By trial number, then place.
  std::vector<Array> runs_;
};

// Calls `visit(number, name, values, times)` for each array of these trials but their clock.
void visit_arrays(const StoreReader& store, const std::vector<std::size_t>& numbers,
                  const std::string& along, const auto& visit) {
  for (const std::size_t number : numbers) {
    const std::optional<Row> row = store.row(static_cast<std::int64_t>(number));
    if (!row || row->pending || row->trial.status != Status::complete) continue;
    const Series* clock = clock_values(row->trial.outputs, along);
    for (const auto& [name, output] : row->trial.outputs) {
      const auto* values = std::get_if<Array>(&output);
      if (values != nullptr && !values->empty() && values != clock)
        visit(number, name, *values, times_of(row->trial.outputs, *values, along));
    }
  }
}

}  // namespace

Table summarise_bands(const StoreReader& store, const UqSample& sample, const Array& quantiles,
                      const std::string& along) {
  std::vector<std::size_t> numbers;
  std::vector<std::size_t> highest;
  for (std::size_t number = 0; number < sample.entries().size(); ++number) {
    const auto& entry = sample.entries()[number];
    if (!entry || entry->point >= most_runs) continue;
    numbers.push_back(number);
    if (entry->level + 1 == sample.levels()) highest.push_back(number);
  }

  Named<Band> bands;
  visit_arrays(
      store, highest, along,
      [&bands](std::size_t, const std::string& name, const Array& values, const Array* times) {
        if (!bands.contains(name)) bands.set(name, {});
        bands.find(name)->consider(values, times);
      });
  if (bands.empty()) return {};
  for (const std::string& name : bands.names())
    bands.find(name)->thin(
        std::max(fewest_places, most_band_numbers / bands.size() / (quantiles.size() + 3)));
  visit_arrays(store, numbers, along,
               [&bands](std::size_t number, const std::string& name, const Array& values,
                        const Array* times) {
                 if (Band* band = bands.find(name)) band->add(number, values, times);
               });

  Table summary;
  for (const auto& [name, band] : bands) {
    Table own = band.summarise(sample, numbers, quantiles);
    if (own.contains("time") && !along.empty()) own.set("along", along);
    summary.set(name, std::move(own));
  }
  return summary;
}

}  // namespace chronofleet::detail
