#pragma once

#include "analysis/fit/fit_quality.hpp"
#include "report/figures.hpp"
#include "study/workflow.hpp"

namespace chronofleet::detail {

/// For each target: what was measured, the model's own history, the outliers, and the residuals'
/// autocorrelation. `first` is the number of the fit's first trial.
[[nodiscard]] Figures fit_figures(const Misfit& misfit, const FitQuality& quality,
                                  std::int64_t first, const ReadOutputs& read);

}  // namespace chronofleet::detail
