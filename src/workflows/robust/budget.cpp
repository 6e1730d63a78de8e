#include "workflows/robust/budget.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "analysis/statistics/risk.hpp"
#include "study/workflow.hpp"

namespace chronofleet::detail {

namespace {

// Enough to see the metric's tail, if that leaves a search some designs.
std::int64_t fewest_samples(const RobustOptions& options) {
  const bool tail = options.metric != "function" &&
                    RiskMetric("robust.metric", options.metric, 1).thinnest_tail() < 0.1;
  return tail && *options.trials >= 160 ? 16 : 8;
}

void check_sizes(const RobustOptions& options) {
  constexpr std::int64_t most_samples = 1'000'000;
  if (options.trials) (void)checked_budget("robust.trials", *options.trials);
  if (options.samples && (*options.samples < 1 || *options.samples > most_samples))
    throw InputError("robust.samples",
                     fmt::format("it is {}, but must be from 1 to a million.", *options.samples));
  if (options.check && (*options.check < 0 || *options.check > most_trials))
    throw InputError(
        "robust.check",
        fmt::format("it is {}, but must be a number of runs, or 0 for none.", *options.check));
  if (!options.chance) return;
  if (!(*options.chance >= 0.5 && *options.chance <= 1 - 1e-12)) {
    throw InputError("robust.chance",
                     fmt::format("it is {}, but must be from 0.5 to just below 1. It is the chance "
                                 "that the limits hold, such as 0.99.",
                                 *options.chance));
  }
  if (options.limits.empty())
    throw InputError("robust.chance", "there are no 'limits' for it to be about. Add some.");
  if (options.samples.value_or(8) < 8)
    throw InputError("robust.samples",
                     "with 'chance', a design's scatter must show. Give at least 8.");
  if (options.check.value_or(200) < 200)
    throw InputError(
        "robust.check",
        "with 'chance', a winner must be confirmed, which takes at least 200 runs. Raise it.");
}

std::int64_t affordable_samples(std::int64_t trials, std::int64_t designs, std::int64_t fewest) {
  const auto each = static_cast<std::uint64_t>(std::max<std::int64_t>(trials / designs, 1));
  return std::clamp<std::int64_t>(static_cast<std::int64_t>(std::bit_floor(each)), fewest, 64);
}

[[noreturn]] void refuse_budget(const RobustBudget& budget, std::int64_t checks,
                                std::int64_t designs) {
  throw InputError(
      "robust.trials",
      fmt::format("it is {}, but each design takes {} runs and the winner's check {}, and "
                  "'trials' counts them all. Raise it to about {}, or lower 'samples'.",
                  budget.trials, budget.samples, checks, designs * budget.samples + checks));
}

RobustBudget for_chance(const RobustOptions& options, std::int64_t designs) {
  // A first attempt only shows how far off the search's guess at the chance is.
  const std::int64_t attempts = options.objectives.empty() ? 3 : 8;
  RobustBudget budget;
  budget.check = options.check.value_or(
      options.trials ? std::clamp<std::int64_t>(*options.trials / attempts / 2, 200, 2000) : 1000);
  const std::int64_t checks = attempts * budget.check;
  budget.samples = options.samples.value_or(
      options.trials ? affordable_samples(*options.trials - checks, designs, 16) : 32);
  budget.trials =
      checked_budget("robust.trials", options.trials.value_or(designs * budget.samples + checks));
  budget.designs = (budget.trials - checks) / budget.samples;
  if (budget.designs < 1) refuse_budget(budget, checks, designs);
  return budget;
}

}  // namespace

RobustBudget divide_budget(const Study& study, const RobustOptions& options) {
  check_sizes(options);
  const Domain domain(study.parameters);
  const std::int64_t each = options.chance || !options.objectives.empty() ? 20 : 12;
  const std::int64_t designs = options.search == "grid" && domain.size() <= most_trials
                                   ? static_cast<std::int64_t>(domain.size())
                                   : each * (std::ssize(domain.axes()) + 1);
  if (options.chance) return for_chance(options, designs);
  RobustBudget budget;
  budget.samples = options.samples.value_or(
      options.trials ? affordable_samples(*options.trials, designs, fewest_samples(options)) : 32);
  const std::int64_t ensembles = options.trials ? *options.trials / budget.samples : designs;
  const std::int64_t checks = options.check ? (*options.check + budget.samples - 1) / budget.samples
                                            : std::max<std::int64_t>((ensembles + 5) / 10, 1);
  budget.designs = options.trials ? ensembles - checks : designs;
  budget.check = checks * budget.samples;
  if (budget.designs < 1) {
    budget.trials = options.trials.value_or(0);
    refuse_budget(budget, budget.check, designs);
  }
  budget.trials = checked_budget("robust.trials", budget.designs * budget.samples + budget.check);
  return budget;
}

}  // namespace chronofleet::detail
