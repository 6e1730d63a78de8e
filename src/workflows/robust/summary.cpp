#include "workflows/robust/summary.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/names.hpp"
#include "numerics/rounding.hpp"
#include "report/format.hpp"

namespace chronofleet::detail {

namespace {

Table mean_outputs(const StoreReader& store, const Goal& goal, const Ensemble& ensemble) {
  Named<std::pair<double, double>> sums;
  for (const Ensemble::Member& member : ensemble.members) {
    const Outputs outputs =
        member.objectives.empty() ? Outputs() : store.row(member.trial).value().trial.outputs;
    for (const auto& [name, number] : goal.numbers(outputs)) {
      const auto [sum, count] = sums.contains(name) ? sums.at(name) : std::pair(0.0, 0.0);
      sums.set(name, {sum + number.number(), count + 1});
    }
  }
  Table means;
  for (const auto& [name, sum] : sums) means.set(name, sum.first / sum.second);
  return means;
}

Table by_objective(const Table& objectives, const std::vector<double>& metrics) {
  Table named;
  for (const auto& objective : objectives)
    named.set(objective.name, metrics.empty() ? Value() : metrics[named.size()]);
  return named;
}

void add_objective(const RobustDesign& design, const EnsembleMetric& metric, Table& check,
                   List& warnings) {
  const Ensemble& fresh = design.fresh;
  check.set("objective", fresh.metrics.empty() ? Value() : fresh.metrics[0]);
  check.set("interval", {});
  if (fresh.metrics.empty() || metric.formula() == nullptr) return;
  Random random(0, std::ssize(fresh.members));
  const auto [low, high] = metric.formula()->interval(fresh.objectives(), random);
  if (std::isfinite(low)) check.set("interval", List{low, high});
  const double searched = design.searched.metrics.at(0);
  if ((metric.signs()[0] > 0 ? searched < low : searched > high) &&
      !equal_but_for_rounding(as_vector(fresh.objectives()))) {
    warnings.emplace_back(fmt::format(
        "The winner does worse on fresh samples: {:.4g} against {:.4g}. Trust the fresh figure, "
        "and raise 'samples' for a surer winner.",
        fresh.metrics[0], searched));
  }
}

// Null until a group of its fresh runs has ended.
Value describe_check(const RobustDesign& design, const EnsembleMetric& metric,
                     const RobustOptions& options, List& warnings) {
  const Ensemble& fresh = design.fresh;
  if (fresh.members.empty()) return {};
  const std::int64_t runs = std::ssize(fresh.members);
  Table check{{"runs", runs}};
  const bool several = !options.objectives.empty();
  if (several) check.set("objectives", by_objective(options.objectives, fresh.metrics));
  if (!several) add_objective(design, metric, check, warnings);
  check.set("failed", fresh.failed());
  check.set("within_limits", fresh.within_limits());
  check.set("trials", List(design.checks.begin(), design.checks.end()));
  const std::string whose =
      several ? fmt::format("The design of trial {}", design.searched.members.front().trial)
              : "The winner";
  if (fresh.failed() > 0)
    warnings.emplace_back(
        fmt::format("{} of the winner's {} fresh runs gave no result.", fresh.failed(), runs));
  if (design.analysis) {
    const auto [value, low, high] = design.analysis->estimate().chance;
    check.set("chance", 1 - value);
    check.set("chance_ci", List{1 - high, 1 - low});
    check.set("chance_runs", design.analysis->runs().all.size());
    if (design.analysis->out_of_reach() && high > 1 - *options.chance) {
      warnings.emplace_back(
          whose +
          " is confirmed only in that no run failed, however far into the tails the "
          "searches went. They could miss a small pocket of failure.");
    }
  } else if (const std::int64_t beyond = runs - fresh.failed() - fresh.within_limits();
             beyond > 0) {
    warnings.emplace_back(
        fmt::format("{} breaks a limit in {} of {} fresh runs. To make that rarer, say how "
                    "rare with 'chance'.",
                    whose, beyond, runs));
  }
  return check;
}

std::string why_no_winner(const RobustDesigns& designs, const RobustOptions& options) {
  if (!designs.any_measured()) {
    const auto any_complete = [](const RobustDesign& design) {
      return !design.searched.objectives().empty();
    };
    return std::ranges::any_of(designs.all(), any_complete)
               ? "The metric is NaN or infinite for every design, so there is no best one."
               : "";
  }
  if (!options.chance) {
    return "No design meets the limits in all of its runs, so there is no best one. Loosen the "
           "limits, widen the ranges, or add trials.";
  }
  std::int64_t tried = 0;
  double least = 1;
  for (const RobustDesign& design : designs.all()) {
    tried += design.analysis ? 1 : 0;
    if (design.analysis) least = std::min(least, design.analysis->estimate().chance.high);
  }
  return fmt::format(
      "No design was confirmed to meet the limits with a chance of {}, so there is no best one.{} "
      "Resume with more trials, loosen the limits, or widen the ranges.",
      percent(*options.chance),
      tried == 0 ? ""
                 : fmt::format(" The best of {} on fresh samples showed at least {}.",
                               counted(tried, "check"), percent(1 - least)));
}

}  // namespace

void summarise_designs(const RobustDesigns& designs, const EnsembleMetric& metric,
                       const RobustOptions& options, const Goal& goal, const StoreReader& store,
                       Table& summary, List& warnings) {
  Numbers winners = designs.winners();
  std::ranges::stable_sort(
      winners, {}, [&designs](std::size_t design) { return designs[design].searched.metrics; });
  if (const std::string cause = winners.empty() ? why_no_winner(designs, options) : "";
      !cause.empty())
    warnings.emplace_back(cause);
  const auto described = [&](const RobustDesign& design) {
    Config params = design.params;
    for (const auto& condition : options.uncertain) params.erase(condition.name);
    return Table{{"trial", design.searched.members.front().trial},
                 {"params", params},
                 {"outputs", mean_outputs(store, goal, design.searched)}};
  };
  if (!winners.empty() && designs[winners[0]].searched.failed() > 0) {
    const Ensemble& searched = designs[winners[0]].searched;
    warnings.emplace_back(fmt::format(
        "Every design has runs that gave no result. The winner has the fewest, {} of {}, and its "
        "objective leaves them out.",
        searched.failed(), searched.members.size()));
  }
  if (options.objectives.empty()) {
    summary.set("best", {});
    summary.set("check", {});
    if (winners.empty()) return;
    Table best = described(designs[winners[0]]);
    best.set("objective", designs[winners[0]].searched.metrics[0]);
    summary.set("best", std::move(best));
    return summary.set("check", describe_check(designs[winners[0]], metric, options, warnings));
  }
  List front;
  for (const std::size_t winner : winners) {
    Table member = described(designs[winner]);
    member.set("objectives", by_objective(options.objectives, designs[winner].searched.metrics));
    member.set("check", describe_check(designs[winner], metric, options, warnings));
    front.emplace_back(std::move(member));
  }
  summary.set("objectives", options.objectives);
  summary.set("pareto", std::move(front));
}

}  // namespace chronofleet::detail
