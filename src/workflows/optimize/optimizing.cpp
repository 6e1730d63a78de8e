#include "workflows/optimize/optimizing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "analysis/fit/active_constraints.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "workflows/common/step_effects.hpp"

namespace chronofleet::detail {
namespace {

std::optional<std::int64_t> whole_grid(const Plan& plan, const OptimizeOptions& options) {
  const double size = options.search == "grid" ? Domain(plan.study.parameters).size() : HUGE_VAL;
  double trials = size;
  // The whole of it at the cheapest level, and the dearer levels' shares on top.
  if (options.fidelity) {
    const List& costs = options.fidelity->costs;
    double shares = 0;
    for (const Value& cost : costs) shares += std::sqrt(costs.front().number() / cost.number());
    trials = std::ceil(size * std::max(shares, 1.55)) + 2 * static_cast<double>(costs.size());
  }
  return trials <= most_trials ? std::optional(static_cast<std::int64_t>(trials)) : std::nullopt;
}

}  // namespace

Optimizing::Optimizing(const Plan& plan, const OptimizeOptions& options)
    : SearchingWorkflow(plan, options.trials ? options.trials : whole_grid(plan, options),
                        options.start),
      objective_(plan, options.objectives.empty()
                           ? Goal(plan, "optimize.objective", options.objective, options.limits)
                           : Goal(plan, "optimize.objectives", options.objectives, options.limits)),
      sign_(options.mode == Mode::min ? 1 : -1) {}

void Optimizing::pin_defaults(Study& study) const {
  auto& options = std::get<OptimizeOptions>(study.workflow);
  options.trials = budget();
  options.search = search_name();
}

void Optimizing::check_search(const OptimizeOptions& options, std::string_view with,
                              std::span<const std::string_view> allowed) {
  if (options.scheduler) {
    throw InputError(
        "optimize.scheduler",
        fmt::format("trials cannot be stopped early with '{}'. Remove one of the two.", with));
  }
  if (options.search == "auto" || std::ranges::count(allowed, options.search) > 0) return;
  throw InputError("optimize.search",
                   fmt::format("'{}' is not a search for a study with '{}'. Use one of auto, {}.",
                               options.search, with, fmt::join(allowed, ", ")));
}

void Optimizing::explain_failures() const {
  objective_.explain_failures();
  SearchingWorkflow::explain_failures();
}

std::vector<StepEffect> Optimizing::step_effects(const StoreReader& store,
                                                 const RefinedTrials& trials) const {
  std::vector<StepEffect> effects = limit_effects(goal(), trials);
  std::ranges::move(objective_effects(goal(), store, trials), std::back_inserter(effects));
  return effects;
}

void Optimizing::record(const TrialRecord& trial, std::vector<double> objectives) {
  const auto number = static_cast<std::size_t>(trial.number);
  if (trial.status == Status::pruned) return history().prune(number);
  if (!trial.objective && objectives.empty()) return history().fail(number);
  objective_.ended(trial);
  history().set_margins(number, goal().margins(goal().scope(trial.params, trial.outputs)));
  if (objectives.empty()) return history().complete(number, sign_ * *trial.objective);
  history().complete_with_several(number, std::move(objectives));
}

std::string Optimizing::explain_limits(std::string_view answer) const {
  std::vector<std::string> never;
  for (std::size_t i = 0; i < goal().limits().size(); ++i) {
    const auto meets = [i](const Sample& sample) {
      return sample.usable() && sample.margins[i] <= 0;
    };
    if (std::ranges::none_of(history().samples(), meets))
      never.push_back('"' + goal().limits()[i].text() + '"');
  }
  return fmt::format(
      "No trial meets {}, so there is no {}. Loosen the limits, widen the ranges, or add trials.",
      never.empty() ? "all of the limits at once" : join_words(never), answer);
}

void Optimizing::warn_of_bounds(std::optional<std::size_t> best, List& warnings) const {
  if (best) detail::warn_of_bounds(domain(), history().samples()[*best].point, warnings);
}

Value Optimizing::as_best(const StoreReader& store, std::optional<std::size_t> number) const {
  if (!number) return {};
  const TrialRecord trial = store.row(static_cast<std::int64_t>(*number)).value().trial;
  Table outputs = to_table(trial.outputs);
  for (const auto& [name, value] : goal().numbers(trial.outputs)) outputs.set(name, value);
  return Table{{"trial", trial.number},
               {"params", trial.params},
               {"outputs", std::move(outputs)},
               {"objective", *trial.objective}};
}

}  // namespace chronofleet::detail
