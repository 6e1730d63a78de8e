#pragma once

#include "study/workflow.hpp"

namespace chronofleet::detail {

/// How a finer step changes one of a trial's single numbers. 0 if a run lacks it.
[[nodiscard]] double change_in(const RefinedTrial& trial, const std::string& output);

/// For an answer with no error bar: each number's largest change, beside a tenth of its standard
/// deviation among the study's trials.
[[nodiscard]] std::vector<StepEffect> number_effects(const StoreReader& store,
                                                     const RefinedTrials& trials);

/// Each history's largest change, beside a twentieth of its size.
[[nodiscard]] std::vector<StepEffect> history_effects(const RefinedTrials& trials);

}  // namespace chronofleet::detail
