#pragma once

#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// The tuning constants of the estimators of Sobol indices.
struct SensitivityTuning {
  Index max_selection_runs = 512;       // The cost is paid for each output at each summary,
  Index max_fitted_runs = 8192;         // so the runs are bounded,
  int selection_rounds = 4;             // and so are the rounds of term selection.
  int controlled_components = 4;        // Each costs a fit of its own.
  double min_controlled_share = 0.01;   // Of the variance; smaller components gain little.
  int plain_advantage = 3;              // The plain margin is also small if it missed a tail.
  double thin_support = 8;              // On so few groups, a margin is doubled,
  double unseen_share = 20;             // and gains this over their square.
  double cluster_significance = 0.002;  // Over all axes: one false alarm in 500 studies.
  double try_gp_above = 1e-4;           // Unexplained variance that repays a slower kind.
  double try_network_above = 0.05;      // The network is slower still.
  int surrogate_groups = 1024;          // They cost only predictions.
  int clustered_groups = 8192;          // More, since no control variate is then used.
  int surrogate_components = 8;         // Each costs a validated fit.
  double min_surrogate_share = 1e-3;    // Of the variance; the rest counts as error.
};
inline constexpr SensitivityTuning sensitivity_tuning;

}  // namespace chronofleet::detail
