#pragma once

#include "workflows/common/goal.hpp"

namespace chronofleet::detail {

/// A goal as the judge of trials: it scores them, and tells a slip in the study from a bad run.
class Objective {
 public:
  /// Throws InputError for a name in the goal that a model which declares its outputs lacks.
  Objective(const Plan& plan, Goal goal);

  [[nodiscard]] const Goal& goal() const { return goal_; }

  /// Fails a complete trial unless it has the outputs that the formulas read. Throws InputError if
  /// the fault is the study's.
  [[nodiscard]] bool check_outputs(TrialRecord& trial);
  /// That, and sets its one objective.
  void assess(TrialRecord& trial);
  /// That, and fails it unless each of several objectives is finite.
  void assess_several(TrialRecord& trial);
  /// Once for each trial.
  void ended(const TrialRecord& trial) {
    any_complete_ = any_complete_ || trial.status == Status::complete;
  }
  [[nodiscard]] bool any_complete() const { return any_complete_; }
  /// Throws InputError if trials failed in a way that may be the study's fault.
  void explain_failures() const;

 private:
  Goal goal_;
  bool any_complete_ = false;
  std::optional<InputError> suspicion_;
};

}  // namespace chronofleet::detail
