#pragma once

#include <chronofleet/model.hpp>
#include <optional>
#include <string>
#include <vector>

namespace chronofleet::detail {

/// How one output moves as a step is halved again and again.
struct StepConvergence {
  std::string output;
  /// The observed order. Empty unless the changes shrink steadily.
  std::optional<double> order{};
  /// For a single number with an order: its value at a step of 0, by Richardson extrapolation.
  std::optional<double> limit{};
  /// As a share of the output's size: the first run's error or, with no order, its largest
  /// difference from another run.
  double error = 0;
};

/// `runs` are three or more, each at half the step of the one before. Arrays are compared at the
/// first run's times, by their largest difference. Outputs that cannot be compared, or that move
/// only by rounding, are left out. The largest error comes first.
[[nodiscard]] std::vector<StepConvergence> step_convergence(const std::vector<Outputs>& runs);

}  // namespace chronofleet::detail
