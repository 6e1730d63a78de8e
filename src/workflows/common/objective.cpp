#include "workflows/common/objective.hpp"

#include <cmath>

#include "study/workflow.hpp"
#include "workflows/common/failing.hpp"
#include "workflows/common/history_numbers.hpp"

namespace chronofleet::detail {

Objective::Objective(const Plan& plan, Goal goal) : goal_(std::move(goal)) {
  if (plan.model.outputs.empty()) return;
  std::vector<std::string> names = declared_outputs(plan.model);
  for (const std::string& name : goal_.names_used()) {
    if (std::ranges::count(names, history_named_in(name)) > 0) names.push_back(name);
  }
  if (const auto error = goal_.missing(names, false)) throw InputError(*error);
}

bool Objective::check_outputs(TrialRecord& trial) {
  const std::vector<std::string> names = goal_.numbers(trial.outputs).names();
  // A model may leave an output out of some runs, so only an evident slip stops the study at once.
  if (const auto slip = any_complete_ ? std::nullopt : goal_.missing(names, true))
    throw InputError(*slip);
  const auto missing = goal_.missing(names, false);
  if (!missing) return true;
  suspicion_ = missing;
  if (!goal_.missing(trial.outputs.names(), false)) {
    suspicion_.emplace(missing->key(),
                       "it names an output that is an array, not a single number. Write NAME.max, "
                       "NAME.min, NAME.last, or NAME.peak for its largest magnitude.");
  }
  fail_trial(trial, suspicion_->what());
  return false;
}

void Objective::assess(TrialRecord& trial) {
  if (!check_outputs(trial)) return;
  trial.objective = goal_.objective(goal_.scope(trial.params, trial.outputs), trial.outputs);
  if (!std::isfinite(*trial.objective))
    fail_trial(trial, "the objective is NaN or infinite, although the outputs are finite");
}

void Objective::assess_several(TrialRecord& trial) {
  if (!check_outputs(trial)) return;
  Table own;
  Table values;
  goal_.derive(trial, own, values);
  for (const auto& [formula, value] : values) {
    if (!std::isfinite(value.number()))
      return fail_trial(trial, "the objective \"" + formula +
                                   "\" is NaN or infinite, although the outputs are finite");
  }
}

void Objective::explain_failures() const {
  if (suspicion_) throw InputError(*suspicion_);
}

}  // namespace chronofleet::detail
