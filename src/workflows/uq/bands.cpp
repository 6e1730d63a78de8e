#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/finite.hpp"
#include "core/interruption.hpp"
#include "core/names.hpp"
#include "numerics/quantile.hpp"
#include "numerics/time_series.hpp"
#include "workflows/uq/summary.hpp"

namespace chronofleet::detail {

namespace {

// These bound the summary's size, and the time and memory that it takes.
constexpr std::size_t most_places = 1024;
constexpr std::size_t fewest_places = 16;
constexpr std::size_t most_band_numbers = 40'000;
constexpr std::size_t most_runs = 2048;

// One array over all runs. It is shown them three times: to `consider`, to `survey` and to `add`.
class Band {
 public:
  void consider(const Series& values, bool timed) {
    timed_ = timed_ || timed;
    ragged_ = ragged_ || (length_ > 0 && values.size() != length_);
    length_ = std::max(length_, values.size());
    highest_.push_back(std::ranges::max(values));
    lowest_.push_back(std::ranges::min(values));
  }

  /// Returns how many places it has.
  std::size_t lay_out(const Series& times) {
    places_.resize(length_);
    std::iota(places_.begin(), places_.end(), 0.0);
    if (timed_) places_ = times;
    return places_.size();
  }

  void survey(const Series& values, const Series* times) { moments_.add(at_places(values, times)); }

  // Keeps the extremes of each stretch, so that no peak is lost, and a fast vibration shows as its
  // envelope and not as a slow one.
  void thin(std::size_t most) {
    if (places_.size() <= most) return;
    const std::size_t stretches = (most - 2) / 4;
    std::set<std::size_t> kept{0, places_.size() - 1};
    for (std::size_t i = 0; i < stretches; ++i) {
      const auto stretch =
          std::views::iota(i * places_.size() / stretches, (i + 1) * places_.size() / stretches);
      for (const double deviations : {0.0, 2.0}) {
        for (const double side : {-1.0, 1.0}) {
          kept.insert(*std::ranges::max_element(stretch, {}, [&](std::size_t place) {
            return std::fmax(
                side * moments_.mean(place) + deviations * std::sqrt(moments_.variance(place)),
                -HUGE_VAL);
          }));
        }
      }
    }
    Series places;
    for (const std::size_t place : kept) places.push_back(places_[place]);
    places_ = std::move(places);
  }

  void add(std::size_t number, const Series& values, const Series* times) {
    runs_.resize(number + 1);
    runs_[number] = at_places(values, times);
  }

  [[nodiscard]] Table summarise(const UqSample& sample, const std::vector<std::size_t>& numbers,
                                const Series& probabilities) {
    List places;
    List counts;
    List means;
    std::vector<List> quantiles(probabilities.size());
    for (std::size_t i = 0; i < places_.size(); ++i) {
      check_interruption();
      const ControlVariateEstimator scatter = scatter_at(i, sample, numbers);
      if (scatter.count() == 0) continue;
      places.push_back(timed_ ? Value(places_[i]) : Value(std::llround(places_[i])));
      counts.emplace_back(scatter.count());
      means.push_back(finite_or_null(scatter.mean_value()));
      for (std::size_t k = 0; k < quantiles.size(); ++k)
        quantiles[k].push_back(finite_or_null(scatter.quantile_value(probabilities[k])));
      top_ = std::max(top_, scatter.quantile_value(0.95));
      bottom_ = std::min(bottom_, scatter.quantile_value(0.05));
    }
    std::ranges::sort(highest_);
    std::ranges::sort(lowest_);
    Table named;
    Table highest;
    Table lowest;
    for (std::size_t k = 0; k < quantiles.size(); ++k) {
      const std::string level = fmt::to_string(probabilities[k]);
      named.set(level, std::move(quantiles[k]));
      highest.set(level, sample_quantile(highest_, probabilities[k]));
      lowest.set(level, sample_quantile(lowest_, probabilities[k]));
    }
    return {{timed_ ? "time" : "index", std::move(places)},
            {"mean", std::move(means)},
            {"quantiles", std::move(named)},
            {"count", std::move(counts)},
            {"highest", std::move(highest)},
            {"lowest", std::move(lowest)}};
  }

  /// After `summarise`: true if most runs go much further than the band does at any one place.
  [[nodiscard]] bool hides_peaks() const {
    const double beyond =
        std::max(sample_quantile(highest_, 0.5) - top_, bottom_ - sample_quantile(lowest_, 0.5));
    return beyond > top_ - bottom_;
  }
  [[nodiscard]] bool is_unaligned() const { return ragged_ && !timed_; }

 private:
  [[nodiscard]] Series at_places(const Series& values, const Series* times) const {
    if (timed_)
      return times != nullptr ? on_grid(*times, values, places_) : Series(places_.size(), NAN);
    Series own;
    for (const double place : places_) {
      const auto index = static_cast<std::size_t>(place);
      own.push_back(index < values.size() ? values[index] : NAN);
    }
    return own;
  }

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
  bool ragged_ = false;
  std::size_t length_ = 0;
  // Each run's own.
  Series highest_;
  Series lowest_;
  Series places_;
  EntryMoments moments_;
  // By trial number, then place.
  std::vector<Series> runs_;
  double top_ = -HUGE_VAL;
  double bottom_ = HUGE_VAL;
};

// Calls `visit(number, name, values, times)` for each array of these trials but their clock.
void visit_arrays(const StoreReader& store, const std::vector<std::size_t>& numbers,
                  const std::string& along, const auto& visit, CommonTimes* common = nullptr) {
  for (const std::size_t number : numbers) {
    const std::optional<Row> row = store.row(static_cast<std::int64_t>(number));
    if (!row || row->pending || row->trial.status != Status::complete) continue;
    const Outputs& outputs = row->trial.outputs;
    const Series* clock = clock_values(outputs, along);
    if (common != nullptr && clock != nullptr && times_of(outputs, *clock, along) != nullptr)
      common->add(outputs);
    for (const auto& [name, output] : outputs) {
      const auto* values = std::get_if<Series>(&output);
      if (values != nullptr && !values->empty() && values != clock)
        visit(number, name, *values, times_of(outputs, *values, along));
    }
  }
}

}  // namespace

Table summarise_bands(const StoreReader& store, const UqSample& sample, const Series& quantiles,
                      const std::string& along, List& warnings) {
  std::vector<std::size_t> numbers;
  std::vector<std::size_t> highest;
  for (std::size_t number = 0; number < sample.entries().size(); ++number) {
    const auto& entry = sample.entries()[number];
    if (!entry || entry->point >= most_runs) continue;
    numbers.push_back(number);
    if (entry->level + 1 == sample.levels()) highest.push_back(number);
  }
  Named<Band> bands;
  CommonTimes common(along);
  visit_arrays(
      store, highest, along,
      [&bands](std::size_t, const std::string& name, const Series& values, const Series* times) {
        if (!bands.contains(name)) bands.set(name, {});
        bands.find(name)->consider(values, times != nullptr);
      },
      &common);
  if (bands.empty()) return {};
  const std::size_t most = std::clamp(most_band_numbers / bands.size() / (quantiles.size() + 3),
                                      fewest_places, most_places);
  const Series grid = common.times(CommonTimes::Span::whole);
  std::size_t longest = 0;
  for (const std::string& name : bands.names())
    longest = std::max(longest, bands.find(name)->lay_out(grid));
  if (longest > most) {
    visit_arrays(store, highest, along,
                 [&bands](std::size_t, const std::string& name, const Series& values,
                          const Series* times) { bands.find(name)->survey(values, times); });
    for (const std::string& name : bands.names()) bands.find(name)->thin(most);
  }
  visit_arrays(store, numbers, along,
               [&bands](std::size_t number, const std::string& name, const Series& values,
                        const Series* times) {
                 if (Band* band = bands.find(name)) band->add(number, values, times);
               });
  Table summary;
  std::vector<std::string> peaky;
  std::vector<std::string> unaligned;
  for (const std::string& name : bands.names()) {
    Band& band = *bands.find(name);
    Table own = band.summarise(sample, numbers, quantiles);
    if (own.contains("time") && !along.empty()) own.set("along", along);
    summary.set(name, std::move(own));
    if (band.hides_peaks()) peaky.push_back(name);
    if (band.is_unaligned()) unaligned.push_back(name);
  }
  if (!peaky.empty()) {
    warnings.emplace_back(fmt::format(
        "The peaks of {:.300} come at another place in each run, so most runs go far beyond the "
        "band, "
        "which is for each place by itself. For the peaks, read its 'highest' and 'lowest'.",
        join_words(peaky)));
  }
  if (!unaligned.empty()) {
    warnings.emplace_back(
        fmt::format("The runs differ in the length of {:.300}, so the band goes by position. If "
                    "their steps differ "
                    "too, return their times as 'time', or name their abscissa with 'along'.",
                    join_words(unaligned)));
  }
  return summary;
}

}  // namespace chronofleet::detail
