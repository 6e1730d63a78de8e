#include "study/workflows/optimizing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "core/names.hpp"

namespace chronofleet::detail {
namespace {

std::optional<std::int64_t> whole_grid(const Plan& plan, const OptimizeOptions& options) {
  const double size = options.search == "grid" ? Domain(plan.study.parameters).size() : HUGE_VAL;
  return size <= most_trials ? std::optional(static_cast<std::int64_t>(size)) : std::nullopt;
}

}  // namespace

Optimizing::Optimizing(const Plan& plan, const OptimizeOptions& options)
    : SearchingWorkflow(
          plan, options.trials ? options.trials : whole_grid(plan, options), options.start,
          options.fidelity ? std::vector{options.fidelity->parameter} : std::vector<std::string>()),
      goal_(options.objectives.empty()
                ? Goal(plan, "optimize.objective", options.objective, options.limits)
                : Goal(plan, "optimize.objectives", options.objectives, options.limits)),
      sign_(options.mode == Mode::min ? 1 : -1) {
  if (const auto error = plan.model.outputs.empty()
                             ? std::nullopt
                             : goal_.missing(declared_outputs(plan.model), false))
    throw InputError(*error);
}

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

bool Optimizing::check_outputs(TrialRecord& trial) {
  const std::vector<std::string> names = number_names(trial.outputs);
  // A model may leave an output out of some runs, so only an evident slip stops the study at once.
  if (const auto slip = any_complete_ ? std::nullopt : goal_.missing(names, true))
    throw InputError(*slip);
  const auto missing = goal_.missing(names, false);
  if (missing) fail(trial, missing->what(), missing);
  return !missing;
}

void Optimizing::assess(TrialRecord& trial) {
  if (!check_outputs(trial)) return;
  trial.objective = goal_.objective(goal_.scope(trial.params, trial.outputs), trial.outputs);
  if (!std::isfinite(*trial.objective))
    fail(trial, "the objective is NaN or infinite, although the outputs are finite");
}

void Optimizing::record(const TrialRecord& trial, std::vector<double> objectives) {
  const auto number = static_cast<std::size_t>(trial.number);
  if (trial.status == Status::pruned) return history().prune(number);
  if (!trial.objective && objectives.empty()) return history().fail(number);
  any_complete_ = true;
  history().set_margins(number, goal_.margins(goal_.scope(trial.params, trial.outputs)));
  if (objectives.empty()) return history().complete(number, sign_ * *trial.objective);
  history().complete_with_several(number, std::move(objectives));
}

std::string Optimizing::explain_limits(std::string_view answer) const {
  std::vector<std::string> never;
  for (std::size_t i = 0; i < goal_.limits().size(); ++i) {
    const auto meets = [i](const Sample& sample) {
      return sample.usable() && sample.margins[i] <= 0;
    };
    if (std::ranges::none_of(history().samples(), meets))
      never.push_back('"' + goal_.limits()[i].text() + '"');
  }
  return fmt::format(
      "No trial meets {}, so there is no {}. Loosen the limits, widen the ranges, or add trials.",
      never.empty() ? "all of the limits at once" : join_words(never), answer);
}

void Optimizing::warn_of_bounds(std::optional<std::size_t> best, List& warnings) const {
  for (std::size_t i = 0; best && i < domain().dimensions(); ++i) {
    const Axis& axis = domain().axes()[i];
    const double x = history().samples()[*best].point[i];
    if (axis.bounded() && !axis.discrete() && std::abs(x - 0.5) > 0.499) {
      warnings.emplace_back(
          fmt::format("{} sits on its {} bound, so a better design may lie beyond it.", axis.name(),
                      x < 0.5 ? "lower" : "upper"));
    }
  }
}

}  // namespace chronofleet::detail
