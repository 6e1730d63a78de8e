#pragma once

#include <cstddef>
#include <cstdint>

namespace chronofleet::detail {

/// The tuning constants of Bayesian optimisation.
struct BayesOptTuning {
  std::size_t max_finished = 200;    // Bounds the O(n³) cost of a suggestion.
  std::size_t max_pending = 100;     // Likewise, for the trials that are running.
  double max_radius = 0.4;           // A wider trust region is a global step.
  double min_radius = 1e-8;          // A region so small has converged.
  double radius_ratio = 1.75;        // Of the runners-up's distance.
  double model_reach = 6;            // In radii. Half of a local model may be dropped beyond it.
  std::size_t max_turned_axes = 30;  // A frame has n² numbers to learn, and to store.
  double frame_memory = 0.98;        // Of its logarithm, each step: a chance stretch fades.
  double patient_memory = 0.995;     // In a long study, which can learn a narrower valley.
  double max_stretch = 9;            // A logarithm. Beyond it, rounding spoils the frame.
  double settled_distance = 0.02;    // A best point that moves less has found its valley,
  double usual_trials = 20;          // with up to so many trials for each parameter.
  double opening = 0.25;             // Of the budget. Until then,
  double opening_local_share = 0.5;  // only so many steps are local;
  double local_share = 0.9;          // and then so many,
  double settled_local_share = 0.1;  // or so many once the best has settled,
  double patient_local_share = 0.5;  // and in a long study, so many.
  double closing = 0.75;  // From here on all are, since a discovery could not be followed up,
  double settled_closing = 0.85;     // or from here.
  double closing_radius = 0.1;       // They take a share of the radius, down to this.
  double basin_share = 0.5;          // Of the other steps, once the best has settled.
  double basin_radius = 0.15;        // Nearer samples count as one basin.
  int basin_tries = 3;               // Steps before another basin is given up.
  double space_filling_share = 0.6;  // Of the steps that are left.
  std::size_t incumbents = 5;        // A global step also draws around the runners-up.
  double local_exploration = 0.6;    // Local steps lean towards exploiting.
  double settled_exploration = 2.0;  // Global steps then look further.
  int penalty_ratio = 100;           // A value so far beyond the rest marks a failure.
  double success_nearness = 0.15;    // Ratio of squared distances; keeps off a failing edge.
  int margin_scale = 3;              // In medians; larger margins are compressed.
  double chance_failure = 0.3;       // A failure predicted below minus this is chance.
  double restricted_share = 0.9;     // The other steps may test a failing region.
  int success_power = 5;             // A failure teaches less than a missed limit.
  double fit_work = 2e5;             // Likelihood evaluations times n², for each fit.
  int cold_evaluations = 40;         // For a fit with no earlier one to start from.
  double warp_penalty = 0.5;         // Log prior for each step of strength: prefers none.
  int restart_odds = 80;             // Rare fresh starts escape an early explanation.
  int warp_odds = 20;                // Other warps are tried less as fits get dearer.
  double min_perturbation = 0.01;    // Of the box; sizes are log-uniform above it.
  std::int64_t max_categories = 16;  // Tried for each axis after an ascent.
  double noise_power = 1.5;          // Discourages repeating what noise hides.
  int ascent_evaluations = 40;       // A rough maximum is enough.
  double ascent_step = 0.05;         // Of the box's diagonal; stays near the start.
  double sliding_step = 1e-5;        // Short enough to meet no further constraint.
  std::size_t candidates = 128;      // Drawn anywhere, and again near the best.
  int ascents = 2;                   // Only the best candidates repay L-BFGS.
};
inline constexpr BayesOptTuning bo_tuning;

}  // namespace chronofleet::detail
