#pragma once

#include "study/step_effects.hpp"
#include "workflows/common/goal.hpp"
#include "workflows/common/scoring.hpp"

namespace chronofleet::detail {

/// For each limit, how much the finer step adds to a trial's margin.
[[nodiscard]] std::vector<double> margin_changes(const Goal& goal, const RefinedTrial& trial);

/// For trials that won by meeting the limits: whether each limit still holds in all of them.
[[nodiscard]] std::vector<StepEffect> limit_effects(const Goal& goal, const RefinedTrials& trials);

/// Each objective's largest change, beside a twentieth of its size or its range among the trials.
[[nodiscard]] std::vector<StepEffect> objective_effects(const Goal& goal, const StoreReader& store,
                                                        const RefinedTrials& trials);

/// How far the fit would move, in standard errors. The trials are those of one point.
[[nodiscard]] StepEffect fit_effect(const Scoring& scoring, const StoreReader& store,
                                    const RefinedTrials& trials);

}  // namespace chronofleet::detail
