#pragma once

#include <string>
#include <vector>

#include "analysis/target.hpp"
#include "study/plan.hpp"

namespace chronofleet::detail {

struct Targets {
  std::vector<Target> targets;
  std::vector<std::string> warnings;
};

/// Throws InputError for what is wrong with the targets whatever the model returns.
void check_targets(const EstimateOptions& options);

/// The targets, with their sigmas, for a model that returns these outputs. Inline ones are taken as
/// they are; of a file, the columns that name an output. Throws InputError.
[[nodiscard]] Targets bind_targets(const Plan& plan, const EstimateOptions& options,
                                   const std::vector<std::string>& outputs);

/// The error for a target that is not among the outputs, if there is one. With `slips_only`, just
/// for a target whose name is close to an output's.
[[nodiscard]] std::optional<InputError> missing_target(const Plan& plan,
                                                       const EstimateOptions& options,
                                                       const std::vector<std::string>& outputs,
                                                       bool slips_only);

}  // namespace chronofleet::detail
