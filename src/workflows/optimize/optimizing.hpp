#pragma once

#include <span>
#include <string_view>

#include "workflows/common/objective.hpp"
#include "workflows/common/searching.hpp"

namespace chronofleet::detail {

/// What the three kinds of `optimize` have in common: with one objective, with several, and with
/// levels of fidelity.
class Optimizing : public SearchingWorkflow {
 public:
  void pin_defaults(Study& study) const final;
  [[nodiscard]] std::vector<std::string> outputs_used() const final { return goal().names_used(); }
  [[nodiscard]] bool reads_arrays() const final { return goal().reads_arrays(); }
  /// For one objective.
  void assess(TrialRecord& trial) override { objective_.assess(trial); }
  void explain_failures() const final;
  [[nodiscard]] std::vector<StepEffect> step_effects(const StoreReader& store,
                                                     const RefinedTrials& trials) const final;

 protected:
  /// Throws InputError.
  Optimizing(const Plan& plan, const OptimizeOptions& options);

  [[nodiscard]] const Goal& goal() const { return objective_.goal(); }
  /// Makes the one objective a thing to minimise.
  [[nodiscard]] double sign() const { return sign_; }
  [[nodiscard]] bool any_complete() const { return objective_.any_complete(); }

  /// Throws InputError if there is a scheduler, or the search is not among those `allowed` with
  /// the option of this name.
  static void check_search(const OptimizeOptions& options, std::string_view with,
                           std::span<const std::string_view> allowed);
  [[nodiscard]] Objective& objective() { return objective_; }
  /// Tells the history how a trial ended. `objectives` are for a complete one that has several.
  void record(const TrialRecord& trial, std::vector<double> objectives = {});

  /// The summary's "best".
  [[nodiscard]] Value as_best(const StoreReader& store, std::optional<std::size_t> number) const;
  /// Why there is no `answer`, although some trials are complete.
  [[nodiscard]] std::string explain_limits(std::string_view answer) const;
  void warn_of_bounds(std::optional<std::size_t> best, List& warnings) const;

 private:
  Objective objective_;
  double sign_;
};

[[nodiscard]] std::unique_ptr<Workflow> pareto_workflow(const Plan& plan,
                                                        const OptimizeOptions& options);
[[nodiscard]] std::unique_ptr<Workflow> multi_fidelity_workflow(const Plan& plan,
                                                                const OptimizeOptions& options);

}  // namespace chronofleet::detail
