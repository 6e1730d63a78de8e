#pragma once

#include <cstddef>

namespace chronofleet::detail {

/// The tuning constants of Gauss-Newton. Distances are in coordinates, where a range is 1.
struct GaussNewtonTuning {
  double initial_radius = 0.3;     // Bold, since a start is seldom near the answer.
  double narrow_radius = 0.05;     // In its place, while all valleys so far are shallow.
  double first_probe = 0.1;        // Of the radius, for the first Jacobian.
  double probe_change = 0.5;       // Of the residuals: the most that a probe should change them,
  double least_probe = 1e-3;       // though it keeps this share of its distance.
  double least_scale = 0.1;        // A weak parameter may go ten times as far as the strongest,
  double strength_reach = 0.1;     // by its slope and its curvature over this distance.
  double crawling_gain = 0.05;     // Relative. A descent is left if it gains less
  int crawling_steps = 4;          // in so many steps for each parameter,
  int shallow_steps = 3;           // or in so many in all, in a shallow valley.
  double like_cosine = 0.25;       // Over the median: more than a side lobe's,
  double opposed_cosine = 0.4;     // and as far under it, with room for chance.
  double turn_tolerance = 0.02;    // People type 3.14, or 3.2, for pi.
  double max_radius = 1;           // A whole range.
  double min_step = 1e-10;         // Shorter steps are rounding.
  double min_stencil_size = 1e-4;  // Balances truncation against rounding.
  int imbalance = 5;               // Outputs whose residuals differ more are rescaled.
  int recent_samples = 60;         // Other descents may have mapped a failing region.
  double poor_gain_ratio = 0.1;    // Below it the region shrinks,
  double good_gain_ratio = 0.7;    // and above this it grows,
  double growth = 2.5;             // to this multiple of the step.
  double shrinkage = 0.4;          // After a poor step from a well-poised model.
  double ill_poised_shrinkage = 0.55;  // Milder, since the geometry shares the blame.
  double geometry_distance = 0.3;      // Of the radius, which is likely to shrink.
  double lookahead_distance = 0.25;    // Of a pending step, for the Jacobian at its end.
  double boundary_share = 0.9;         // A step this near the radius was limited by it.
  double tolerance = 1e-9;             // Relative reduction at which a descent has converged.
  double balanced_tolerance = 1e-3;    // The rescaled phase need only get close.
  double slow_reduction = 0.01;        // Relative; a descent so slow may be abandoned,
  int optimism = 10;                   // if so many times its predicted reduction
  double hopeless_ratio = 1.02;        // would leave it above this multiple of the best.
  double same_minimum = 0.002;         // A step this near the best has found it again.
  double max_stencil_size = 0.2;       // Wider differences would measure curvature.
  double shallow_ratio = 0.3;          // Of the initial design's lower quartile of squares.
  double poisedness = 3;               // Allowed error, over that of a stencil on the axes.
  int curvature_passes = 4;            // Corrections of a step for curvature.
  int constrained_draws = 1500;        // For a blocked step; they cost no runs.
  double noise_share = 0.5;            // A change below this share of the noise is unseen.
  std::size_t rounds_needed = 25;      // By a descent, however many trials run in each.
  double same_start = 0.1;             // Nearer jumps would repeat a descent.
  std::size_t shallow_sampling = 8;    // More starts are sampled while all minima are shallow.
  double linkage_distance = 0.7;       // Of the samples' spacing: single linkage's radius.
  int max_rejections = 20;             // Then a failing region is tried again.
};
inline constexpr GaussNewtonTuning gn_tuning;

}  // namespace chronofleet::detail
