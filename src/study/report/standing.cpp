#include "study/report/standing.hpp"

#include <algorithm>

namespace chronofleet::detail {

double study_time(const std::vector<Run>& runs, double moment) {
  double before = 0;
  std::size_t run = 0;
  for (; run + 1 < runs.size() && runs[run + 1].started <= moment; ++run)
    before += runs[run].seconds;
  return before + (runs.empty() ? 0 : std::max(0.0, moment - runs[run].started));
}

Improvements::Improvements(const Plan& plan, const std::vector<Run>& runs) : runs_(runs) {
  const auto* optimize = std::get_if<OptimizeOptions>(&plan.study.workflow);
  if (optimize != nullptr ? optimize->objectives.empty()
                          : std::holds_alternative<EstimateOptions>(plan.study.workflow) ||
                                std::holds_alternative<RobustOptions>(plan.study.workflow))
    workflow_ = make_workflow(plan, runs);
}

void Improvements::add(const Row& row) {
  if (!workflow_) return;
  const TrialRecord& trial = row.trial;
  workflow_->started(trial.params, row.note);
  if (row.pending) return;
  // A point is known when the last of its trials has ended.
  point_ended_ = std::max(trial.point == point_ ? point_ended_ : 0, trial.started + trial.seconds);
  point_ = trial.point;
  const std::optional<double> before = workflow_->best();
  workflow_->ended(trial);
  const std::optional<double> best = workflow_->best();
  if (!best || best == before) return;
  trials_.emplace_back(trial.number);
  times_.emplace_back(study_time(runs_, point_ended_));
  values_.emplace_back(*best);
}

Value Improvements::table() const {
  if (!workflow_) return {};
  return Table{{"trial", trials_}, {"time", times_}, {"best", values_}};
}

Formulas::Formulas(const Plan& plan) {
  if (const auto* robust = std::get_if<RobustOptions>(&plan.study.workflow);
      robust != nullptr && !robust->limits.empty())
    goal_.emplace(plan, "robust.objective", robust->objective, robust->limits);
  const auto* options = std::get_if<OptimizeOptions>(&plan.study.workflow);
  if (options == nullptr) return;
  objectives_ = options->objectives.names();
  if (!objectives_.empty()) {
    goal_.emplace(plan, "optimize.objectives", options->objectives, options->limits);
  } else if (!options->limits.empty()) {
    goal_.emplace(plan, "optimize.objective", options->objective, options->limits);
  }
}

void Formulas::add(const TrialRecord& trial, Table& own, Table& objectives) const {
  if (!goal_ || trial.status != Status::complete) return;
  const Table scope = goal_->scope(trial.params, trial.outputs);
  if (!goal_->limits().empty()) {
    const bool met =
        std::ranges::all_of(goal_->margins(scope), [](double margin) { return margin <= 0; });
    own.set("limits", met ? "met" : "broken");
  }
  if (objectives_.empty()) return;
  for (const double value : goal_->objectives(scope, trial.outputs))
    objectives.set(objectives_[objectives.size()], value);
}

}  // namespace chronofleet::detail
