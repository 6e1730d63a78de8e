#pragma once

#include "analysis/posterior/posterior.hpp"
#include "search/importance_sampling/sampler.hpp"

namespace chronofleet::detail {

/// The parts of a posterior that the sampler's way of working may have missed.
struct MayLack {
  bool mode;
  bool arm;
};

/// Adds a calibration's "converged" and "diagnostics" to its summary, and says what is amiss.
/// `advised` is the budget to suggest.
void judge_convergence(const PosteriorSampler::ImportanceWeights& weighing,
                       const Posterior& posterior, MayLack may_lack, std::int64_t advised,
                       Table& summary, List& warnings);

}  // namespace chronofleet::detail
