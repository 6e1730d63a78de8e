#pragma once

#include "analysis/posterior/posterior.hpp"
#include "search/importance_sampling/sampler.hpp"

namespace chronofleet::detail {

/// Adds a calibration's "converged" and "diagnostics" to its summary, and says what is amiss.
/// `advised` is the budget to suggest.
void judge_convergence(const PosteriorSampler::ImportanceWeights& weighing,
                       const Posterior& posterior, bool may_lack_a_mode, std::int64_t advised,
                       Table& summary, List& warnings);

}  // namespace chronofleet::detail
