#pragma once

#include "workflows/common/step_effects.hpp"
#include "workflows/uq/sample.hpp"

namespace chronofleet::detail {

/// The first few complete trials, which are a fair sample, and the nearest to each limit.
[[nodiscard]] std::vector<std::int64_t> telling_runs(const UqSample& sample);

/// How those move each mean and each chance, beside its 95% interval, and each history.
[[nodiscard]] std::vector<StepEffect> sample_effects(const UqSample& sample, const Goal& goal,
                                                     const RefinedTrials& trials);

}  // namespace chronofleet::detail
