#include "workflows/calibrate/convergence.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/statistics/weighted.hpp"
#include "core/finite.hpp"
#include "core/names.hpp"
#include "numerics/resampling.hpp"

namespace chronofleet::detail {
namespace {

// Means are then good to a tenth of a deviation or so.
constexpr double enough_draws = 200;
constexpr double heaviest_tail = 0.7;
// Of the heaviest point. Many nearly equal weights can have a long tail that moves nothing.
constexpr double harmless_share = 0.01;
constexpr double largest_shift = 0.15;
// Among more parameters, a long tail may end in a thin arm that no run has met, and that leaves no
// trace in the weights.
constexpr Index most_for_any_shape = 12;
constexpr double largest_skewness = 0.75;

}  // namespace

void judge_convergence(const PosteriorSampler::ImportanceWeights& weighing,
                       const Posterior& posterior, MayLack may_lack, std::int64_t advised,
                       Table& summary, List& warnings) {
  const double effective = weighing.posterior ? effective_sample_size(weighing.weights) : 0;
  const double shape = weighing.posterior ? pareto_shape(weighing.weights) : std::nan("");
  // With fewer, the earlier means would differ by chance.
  const bool comparable =
      weighing.posterior && effective_sample_size(weighing.earlier) >= enough_draws / 2;
  const double shift = comparable ? posterior.shift_from(weighing.earlier) : std::nan("");

  std::string fault;
  if (!weighing.posterior) {
    fault =
        "the sampler is still closing in, so the posterior is narrower than is shown, and may lie "
        "elsewhere";
  } else if (effective < enough_draws) {
    fault = fmt::format("the trials are worth only {:.0f} independent draws, and {} are needed",
                        effective, enough_draws);
  } else if (shape > heaviest_tail && 1 / weighing.weights.sum() > harmless_share) {
    fault = "a few trials carry too much of the weight, so part of the posterior may be missing";
  } else if (shift > largest_shift) {
    fault = fmt::format("the last trials moved a mean by {:.2f} deviations", shift);
  }
  const std::vector<std::string> skewed =
      fault.empty() && may_lack.arm && posterior.dimensions() > most_for_any_shape
          ? posterior.skewed_beyond(largest_skewness)
          : std::vector<std::string>();
  summary.set("converged", fault.empty() && !may_lack.mode && skewed.empty());
  summary.set("diagnostics", Table{{"ess", effective},
                                   {"pareto_k", finite_or_null(shape)},
                                   {"shift", finite_or_null(shift)}});
  if (!fault.empty())
    warnings.emplace_back(
        fmt::format("NOT CONVERGED: {}. Resume with more trials, such as {}.", fault, advised));
  if (!skewed.empty()) {
    warnings.emplace_back(fmt::format(
        "NOT CONVERGED: the posterior of {} has a long tail, and among so many parameters its far "
        "end may be missing. Give 'targets' or 'data' in place of a misfit, fix some parameters, "
        "or fit data that narrow these down.",
        join_words(skewed)));
  }
  if (may_lack.mode) {
    warnings.emplace_back(
        "NOT CONVERGED: there are several modes, and one was found only once, so others may be "
        "missing. Narrow the ranges or order the parameters by a constraint, or start a new study "
        "with more trials.");
  }
}

}  // namespace chronofleet::detail
