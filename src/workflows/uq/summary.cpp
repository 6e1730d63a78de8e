#include "workflows/uq/summary.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/finite.hpp"
#include "core/names.hpp"
#include "core/status.hpp"

namespace chronofleet::detail {
namespace {

constexpr std::size_t fewest_trusted = 32;

List ends_of(const ConfidenceInterval& estimate) {
  return {finite_or_null(estimate.low), finite_or_null(estimate.high)};
}

Table statistics(const ControlVariateEstimator& scatter, const RowError& rows,
                 const std::vector<double>& probabilities) {
  const ConfidenceInterval mean = rows.mean(scatter);
  const ConfidenceInterval deviation = rows.deviation(scatter);
  Table quantiles;
  Table intervals;
  for (const double probability : probabilities) {
    const ConfidenceInterval quantile = rows.quantile(scatter, probability);
    quantiles.set(fmt::to_string(probability), finite_or_null(quantile.value));
    intervals.set(fmt::to_string(probability), ends_of(quantile));
  }
  return {{"mean", finite_or_null(mean.value)},
          {"mean_ci", ends_of(mean)},
          {"std", finite_or_null(deviation.value)},
          {"std_ci", ends_of(deviation)},
          {"quantiles", std::move(quantiles)},
          {"quantiles_ci", std::move(intervals)},
          {"count", scatter.count()}};
}

Value chance_table(const std::optional<Chance>& chance) {
  if (!chance) return {};
  return Table{{"chance", chance->value},
               {"chance_ci", List{chance->low, chance->high}},
               {"chance_range", List{chance->least, chance->most}}};
}

// Of the highest level.
struct Counts {
  std::size_t complete = 0;
  std::size_t failed = 0;
  std::size_t rejected = 0;
};

Counts count_runs(const UqSample& sample) {
  Counts counts;
  for (const auto& entry : sample.entries()) {
    if (!entry || entry->status == Status::outdated || entry->level + 1 < sample.levels()) continue;
    ++(entry->status == Status::complete ? counts.complete
       : is_failure(entry->status)       ? counts.failed
                                         : counts.rejected);
  }
  return counts;
}

void warn_of_runs(const UqSample& sample, const Counts& counts, List& warnings) {
  const char* runs = sample.levels() > 1 ? "runs at the highest level" : "trials";
  const std::size_t ended = counts.complete + counts.failed + counts.rejected;
  if (counts.failed > 0) {
    warnings.emplace_back(fmt::format(
        "{} of {} {} failed and are left out. If the model fails where its outputs are unusual, "
        "the statistics are biased, and their intervals do not show it.{}",
        counts.failed, ended, runs,
        sample.limits() > 0 ? " Those of the limits do: they count failures both ways." : ""));
  }
  if (counts.rejected > 0) {
    warnings.emplace_back(
        fmt::format("{} of {} {} were rejected, so the answer is for the accepted parameters only.",
                    counts.rejected, ended, runs));
  }
  if (counts.complete < fewest_trusted) {
    warnings.emplace_back(
        fmt::format("With fewer than {} complete {}, the intervals are rough. Add trials.",
                    fewest_trusted, runs));
  }
}

void warn_of(std::vector<std::string> outputs, std::string_view text, List& warnings) {
  constexpr std::size_t most_shown = 6;
  if (outputs.size() > most_shown + 1) {
    const std::string others = fmt::format("{} others", outputs.size() - most_shown);
    outputs.resize(most_shown);
    outputs.push_back(others);
  }
  if (!outputs.empty()) warnings.emplace_back(fmt::format(fmt::runtime(text), join_words(outputs)));
}

}  // namespace

void summarise_sample(const UqSample& sample, const std::vector<double>& quantiles,
                      const std::vector<std::string>& limits, Table& summary, List& warnings) {
  const Counts counts = count_runs(sample);
  Table stats;
  std::vector<std::string> patchy;
  std::vector<std::string> long_tailed;
  for (const std::string& name : sample.outputs()) {
    const ControlVariateEstimator scatter = sample.scatter(name);
    if (scatter.count() == 0) continue;
    stats.set(name, statistics(scatter, sample.row_error(name), quantiles));
    if (scatter.count() < counts.complete) patchy.push_back(name);
    if (scatter.count() >= fewest_trusted && scatter.largest_share() > 1.0 / 3)
      long_tailed.push_back(name);
  }
  summary.set("stats", std::move(stats));

  Table chances;
  for (std::size_t i = 0; i < limits.size(); ++i)
    chances.set(limits[i], chance_table(sample.chance_with_rows(i)));
  summary.set("limits", std::move(chances));
  summary.set("all_limits",
              limits.empty() ? Value() : chance_table(sample.chance_with_rows(UqSample::all)));

  if (counts.complete > 0) {
    warn_of_runs(sample, counts, warnings);
  } else if (sample.levels() > 1 && counts.failed > 0) {
    warnings.emplace_back("No run at the highest level is complete, so there is no answer.");
  }
  warn_of(patchy, "Not every complete trial returned {}. The statistics are of those that did.",
          warnings);
  warn_of(long_tailed,
          "One trial gives over a third of the variance of {}. With so long a tail, the intervals "
          "for the mean and std may be too narrow. Add trials, or go by the quantiles.",
          warnings);
}

}  // namespace chronofleet::detail
