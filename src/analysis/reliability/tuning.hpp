#pragma once

#include <cstddef>

namespace chronofleet::detail {

/// The tuning constants of a reliability analysis. Lengths are in standard deviations.
struct ReliabilityTuning {
  std::size_t pilot = 32;        // Plain samples first, which show a large chance at once.
  double common = 0.15;          // With this share failing, plain samples find every region.
  double locating_share = 0.45;  // Of the budget, for design points.
  double furthest = 8.5;         // Beyond it lies a chance of 1e-17.
  double longest_step = 4;       // Outwards; a tangent at the origin often overshoots.
  double first_spread = 0.02;    // Of the runs that give a gradient.
  double widening = 8;           // When noise hides it, up to a spread of 1.
  double stepped_spread = 0.7;   // A discrete parameter must get to other values.
  double clear_gradient = 0.1;   // Its relative error.
  double no_gradient = 0.7;      // Pure noise gives about 1.
  double tolerance = 0.02;       // Of the distance: the search has converged.
  double usable_error = 0.5;     // Of a design point. Samples about it still find its region.
  double least_damping = 0.15;   // Or one overshoot would stall the search.
  int most_iterations = 12;      // A noisy limit may never be converged on.
  double negligible = 2;         // A region so much further out adds under a hundredth.
  std::size_t scouts = 64;       // Widely spread runs that look for other regions.
  double scout_reach = 1.2;      // The index over their spread: one in nine lands in each region.
  double scout_bound = 2;        // No parameter goes further than this beyond the index.
  double plane_slack = 0.3;      // A failure so near a tangent plane belongs to its region.
  double widest_gap = 0.4;       // Between a design point and where its failures would put it.
  double nearest_share = 0.2;    // Of the failures: those that show where that is.
  double least_region = 0.005;   // Of the chance, to be reported.
  double same_direction = 0.9;   // A cosine.
  double stray_share =
      0.3;  // Of the scouts' failures: more, outside all tangents, are other regions.
  std::size_t most_searches = 24;  // Beyond one for each limit.
  std::size_t first_round = 96;    // Of importance sampling. Later ones at most double the runs.
  std::size_t least_round = 48;
  double plain_share = 1.0 / 16;       // Of each round, which bounds every weight.
  double least_to_fit = 12;            // Effective failures.
  double least_to_bound = 5;           // Likewise.
  double least_to_stop = 40;           // Likewise.
  double least_rest = 0.6;             // The spread across the fitted directions.
  std::ptrdiff_t most_for_signs = 20;  // With more coordinates, signs alone take too many runs.
  double wide_share = 0.4;             // Beside the fitted clusters' 1: of one that is
  double added_variance = 0.5;         // wider by this,
  double inward_shift = 0.5;           // and so much nearer to the origin.
  std::ptrdiff_t full_space = 4;       // With no more coordinates, the density is fitted in all.
  std::ptrdiff_t most_extra = 4;       // Directions beside those of the design points.
  double rough_precision = 0.3;        // Enough if the interval is clear of a threshold.
};
inline constexpr ReliabilityTuning reliability_tuning;

}  // namespace chronofleet::detail
