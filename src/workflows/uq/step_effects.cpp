#include "workflows/uq/step_effects.hpp"

#include <fmt/format.h>

#include <cmath>
#include <span>

#include "report/format.hpp"

namespace chronofleet::detail {

namespace {

constexpr std::size_t fair_runs = 4;

}  // namespace

std::vector<std::int64_t> telling_runs(const UqSample& sample) {
  std::vector<std::int64_t> complete;
  for (std::int64_t number = 0; const auto& entry : sample.entries()) {
    if (entry && entry->status == Status::complete && entry->level + 1 == sample.levels())
      complete.push_back(number);
    ++number;
  }
  std::vector<std::int64_t> chosen = complete;
  chosen.resize(std::min(chosen.size(), fair_runs));
  for (std::size_t limit = 0; limit < sample.limits() && !complete.empty(); ++limit) {
    const std::int64_t nearest = std::ranges::min(complete, {}, [&](std::int64_t number) {
      return std::abs(sample.margins(limit)[static_cast<std::size_t>(number)]);
    });
    if (std::ranges::count(chosen, nearest) == 0) chosen.push_back(nearest);
  }
  return chosen;
}

std::vector<StepEffect> sample_effects(const UqSample& sample, const Goal& goal,
                                       const RefinedTrials& trials) {
  std::vector<StepEffect> effects;
  const std::span fair = std::span(trials).first(std::min(trials.size(), fair_runs));
  for (const std::string& name : sample.outputs()) {
    const ControlVariateEstimator scatter = sample.scatter(name);
    if (scatter.count() == 0) continue;
    double change = 0;
    for (const RefinedTrial& trial : fair)
      change += change_in(trial, name) / static_cast<double>(fair.size());
    const auto [mean, low, high] = scatter.mean();
    const double half = (high - low) / 2;
    effects.push_back({name, change, half,
                       std::abs(change) <= std::max(half, 1e-6 * std::abs(mean)),
                       fmt::format("The mean of {}, {:.5g} ± {:.2g}, changes by {:+.2g}.", name,
                                   mean, half, change)});
  }
  for (std::size_t limit = 0; limit < sample.limits(); ++limit) {
    const RefinedTrial& nearest =
        *std::ranges::min_element(trials, {}, [&](const RefinedTrial& trial) {
          return std::abs(sample.margins(limit)[static_cast<std::size_t>(trial.recorded.number)]);
        });
    const Chance before = sample.chance(limit).value();
    const double after = sample.chance(limit, margin_changes(goal, nearest)[limit]).value().value;
    const std::string& text = goal.limits()[limit].text();
    effects.push_back(
        {text, after - before.value,
         after < before.value ? before.value - before.low : before.high - before.value,
         after >= before.low && after <= before.high,
         fmt::format(R"(The share of runs with "{}" goes from {} to {}; its interval is {} to {}.)",
                     text, percent(before.value), percent(after), percent(before.low),
                     percent(before.high))});
  }
  std::ranges::move(history_effects(trials), std::back_inserter(effects));
  return effects;
}

}  // namespace chronofleet::detail
