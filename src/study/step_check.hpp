#pragma once

#include <chronofleet/record.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "study/plan/plan.hpp"

namespace chronofleet::detail {

/// The parameter that sets how finely a model is solved.
struct SolverStep {
  std::string name;
  Value value;
  /// For a count, such as of substeps, which is doubled instead.
  bool grows = false;

  /// Two give an order, and the third shows whether it holds.
  static constexpr std::size_t most_halvings = 3;
  /// A run that takes longer is not followed by one that takes twice as long.
  static constexpr double patience_seconds = 30;

  void refine();
  [[nodiscard]] std::string words() const;
};

/// The one that is `named`, or else one with a usual name, as a run with this config has it.
[[nodiscard]] std::optional<SolverStep> find_step(const Plan& plan, const Config& config,
                                                  const std::string& named = {});

/// How a second run differs from the first in the outputs that are `used`, or in any if that is
/// empty. Nothing if it does not.
[[nodiscard]] std::optional<std::string> describe_change(const TrialRecord& first,
                                                         const TrialRecord& second,
                                                         const std::vector<std::string>& used);

/// `check`'s findings on the time step. `run` repeats `first`, a complete run, with another config.
[[nodiscard]] std::vector<std::string> check_step(
    const Plan& plan, const TrialRecord& first, const std::vector<std::string>& used,
    const std::function<TrialRecord(const Config&)>& run);

}  // namespace chronofleet::detail
