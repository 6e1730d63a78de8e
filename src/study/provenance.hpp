#pragma once

#include "exec/executor.hpp"
#include "study/plan/plan.hpp"

namespace chronofleet::detail {

/// Brings the plan's `provenance` up to date, for a run whose model has loaded.
void note_provenance(Plan& plan, const ModelCard& card);

/// The model in a line: its name, or its command.
[[nodiscard]] std::string describe_model(const ModelSpec& model);

/// What is known of the model's file, the commits and the versions, in words and by name.
[[nodiscard]] Named<std::string> describe_provenance(const Plan& plan,
                                                     const std::vector<Run>& runs);

}  // namespace chronofleet::detail
