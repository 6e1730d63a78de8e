#pragma once

#include "analysis/surrogates/adaptive_sampler.hpp"
#include "search/design.hpp"
#include "search/history.hpp"
#include "study/reuse/examples.hpp"

namespace chronofleet::detail {

/// Where a surrogate study runs its trials: a Latin hypercube, or if it is adaptive, Sobol's
/// sequence mixed with refinements.
class SurrogateSampling {
 public:
  /// `plan` and `domain` must outlive it.
  SurrogateSampling(const Plan& plan, const Domain& domain, std::int64_t budget,
                    const std::vector<Run>& runs);

  /// A new point that meets the constraints, if there is one. `own` are the study's complete
  /// trials.
  [[nodiscard]] std::optional<Point> next(std::int64_t number, const Examples& own);
  [[nodiscard]] bool admits(const Point& point) const {
    return !visited_.contains(point) && domain_.feasible(point);
  }
  void started(Point point);
  void ended(const TrialRecord& trial);

 private:
  [[nodiscard]] std::optional<Point> refined(const Examples& own);
  void refit(std::vector<Example> examples, std::int64_t count);

  const SurrogateOptions& options_;
  const Domain& domain_;
  std::uint64_t seed_;
  PointSequence design_;
  std::int64_t opening_ = 0;
  Visited visited_;

  // The rest is for an adaptive study.
  std::vector<Example> stored_;
  std::vector<Point> tried_;
  std::map<std::int64_t, Point> failed_;
  std::optional<AdaptiveSampler> refinement_;
  std::int64_t refitted_at_ = -1;
};

}  // namespace chronofleet::detail
