#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace chronofleet::detail {

struct PlannerOptions {
  /// Steps in a plan.
  std::size_t horizon = 0;
  /// Plans that are tried in each round.
  std::size_t samples = 0;
  /// Independent random values along a plan, for each number of an action.
  std::size_t knots = 0;
  /// The largest standard deviation of a change to a plan, where actions run from -1 to 1.
  double noise = 0;
  std::uint64_t seed = 0;
};

/// Model-predictive control by the cross-entropy method. As in Pinneri et al. (2020), the noise is
/// smooth in time, the best plan is kept, and it is the one that is acted on. A plan has `horizon`
/// actions of `width` numbers, each from -1 to 1. It never runs a model.
class Planner {
 public:
  Planner(const PlannerOptions& options, std::size_t width);

  /// `samples` plans, one after another.
  [[nodiscard]] const std::vector<double>& ask();
  /// The sum of rewards of each of those plans, or NaN. Throws if all are NaN.
  void tell(std::span<const double> returns);
  /// The first action of the best plan. The plans move on by a step.
  [[nodiscard]] std::vector<double> act();

 private:
  PlannerOptions options_;
  std::size_t width_;
  std::int64_t rounds_ = 0;
  std::vector<double> mean_;
  std::vector<double> best_;
  std::vector<double> plans_;
};

}  // namespace chronofleet::detail
