#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/expression.hpp"
#include "study/plan/plan.hpp"
#include "study/workflow_kind.hpp"

namespace chronofleet::detail {

/// An objective and limits: formulas over a trial's outputs and parameters.
class Goal {
 public:
  /// `objective_key` is such as "optimize.objective". Throws InputError if a formula cannot be
  /// read.
  Goal(const Plan& plan, const std::string& objective_key, const std::string& objective,
       const std::vector<std::string>& limits);

  /// With several objectives, whose keys in errors are `objectives_key`, a dot and the formula.
  Goal(const Plan& plan, const std::string& objectives_key, const Table& objectives,
       const std::vector<std::string>& limits);

  /// The outputs that are numbers, and those that the formulas take from histories.
  [[nodiscard]] Table numbers(const Outputs& outputs) const;
  /// What the formulas may read: those, and the parameters.
  [[nodiscard]] Table scope(const Config& params, const Outputs& outputs) const;
  /// The error for a name that a formula needs and that is not among these outputs or the
  /// parameters. With `slips_only`, just for one that is close to a name there.
  [[nodiscard]] std::optional<InputError> missing(const std::vector<std::string>& outputs,
                                                  bool slips_only) const;

  /// For a scope in which nothing is missing.
  [[nodiscard]] double objective(const Table& scope, const Outputs& outputs) const;
  [[nodiscard]] std::vector<double> objectives(const Table& scope, const Outputs& outputs) const;
  [[nodiscard]] std::vector<double> margins(const Table& scope) const;
  /// The objective so far, if these are the metrics that it needs.
  [[nodiscard]] std::optional<double> progress(const Config& params,
                                               const Named<double>& metrics) const;

  /// As `PageStyle::derive`.
  void derive(const TrialRecord& trial, Table& own, Table& by_formula) const;

  /// With "accel.peak" comes "accel".
  [[nodiscard]] std::vector<std::string> names_used() const;
  /// True if stored trials must come with their arrays.
  [[nodiscard]] bool reads_arrays() const;
  [[nodiscard]] const std::vector<Expression>& limits() const { return limits_; }

 private:
  const Plan& plan_;
  std::string objective_key_;
  std::optional<Expression> objective_;
  std::vector<Expression> several_;
  std::vector<Expression> limits_;
};

/// The style, with what the goal derives from each trial.
[[nodiscard]] PageStyle with_goal(PageStyle style, Goal goal);

/// For a workflow's table, under `key`, that has `objectives`. Throws InputError.
void check_objectives(const std::string& key, const std::string& objective, Mode mode,
                      const Table& objectives);

/// The names of the outputs that are single numbers.
[[nodiscard]] std::vector<std::string> number_names(const Outputs& outputs);

}  // namespace chronofleet::detail
