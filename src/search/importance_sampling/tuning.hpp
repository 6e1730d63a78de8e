#pragma once

#include <cstddef>
#include <cstdint>

#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// The tuning constants of the importance sampler.
struct ImportanceTuning {
  double peak_share = 0.2;           // Of the budget, for least squares,
  std::size_t max_peak_steps = 150;  // but at most so many times n + 1 runs,
  std::size_t min_peak_steps = 6;    // and none if there is no room for so many.
  std::size_t max_peak_rounds = 80;  // Each waits for its slowest run.
  std::size_t spare_descents = 12;   // A basin with a fifth of the prior is then seldom missed.
  double peak_depth = 10;  // Plus n. A peak whose log density is lower by more holds nothing.
  double powered_ess_share = 0.7;     // Of the target, for a power of the weights:
  int powers = 22;                    // each 0.9 of the last, down to a tenth.
  double peak_weight = 0.3;           // Against 1 for the clusters of those weights,
  double capped_weight = 0.2;         // and this for those of the capped likelihood.
  double last_peak_weight = 0.03;     // Once the cap is gone, so that no peak is lost.
  double tail_start = 6;              // In variances. Points further out are favoured,
  double max_tail_favour = 30;        // up to so many times.
  std::size_t rounds_in_budget = 40;  // More save few runs, and each waits for its slowest.
  double min_round_size = 2.5;        // Over the effective size that a covariance needs.
  double target_ess_share = 0.4;      // Of a round: the effective size that picks the level.
  int laplace_weight = 3;             // Against 1 for the fitted clusters: it passed a test of fit.
  int per_mode_weight = 2;            // Each mode must get points enough to climb.
  double secondary_weight = 0.4;      // Most secondary modes come to nothing.
  int ample_ess = 300;                // Beyond it, the current level can spare points:
  double ample_repair_weight = 0.6;   // this weight goes to an undersampled level,
  double repair_weight = 0.25;        // and otherwise this.
  double min_acceptance = 0.02;       // A proposal mostly out of bounds is not widened.
  std::size_t acceptance_draws = 2000;    // They give the acceptance rate to about 2%.
  std::int64_t max_rejections = 200'000;  // Ends a round that the constraints all but forbid.
  Index max_fitted_points = 3000;         // Bounds the cost of clustering.
  Index max_imis_clusters = 4;            // Each takes draws from the fitted ones.
  Index max_laplace_axes = 40;            // A quadratic has O(n²) unknowns.
  int heavy_weight = 3;                   // Over a typical weight: too few were drawn there.
  double min_imis_weight = 0.02;          // Such a cluster must get some draws.
  double max_laplace_residual = 0.25;     // Of the log density's spread, or it is no quadratic.
  int max_laplace_step = 10;              // In deviations; further is extrapolation.
  double fitted_share = 0.75;             // Of a cluster's weight; the rest is shared evenly,
  double even_share = 0.25;               // since a minor mode may only have been found late.
  double per_mode_inflation = 1.2;        // A mode's best points understate its width.
  int widening = 300;                     // Triples the variance of a flat range, 1/12.
  std::size_t max_secondary_modes = 3;    // More would starve each of draws.
  std::size_t max_top_points = 200;       // Every pair is compared, so points are thinned:
  std::size_t max_lower_points = 1200;    // to these near the top, and these below it.
};
inline constexpr ImportanceTuning importance_tuning;

/// Those for following a posterior's thin arms.
struct RidgeTuning {
  Index runs_a_term = 12;        // Of the residuals' quadratic. Only the latest runs are fitted.
  Index sketch_size = 512;       // Of the residuals. Deviations are then good to a tenth or so.
  double max_surface_error = 1;  // The median, in the log posterior.
  int newton_steps = 2;          // Each start is already near the ridge.
  double stride = 0.8;           // In local deviations of the parameter that is profiled,
  double thickness = 0.5;        // as is this, a slice's own.
  int max_strides = 10;
  double max_depth = 6;           // Of a slice's log mass, below the peak's.
  Index probes = 12;              // For each slice.
  double min_lack = 1;            // Of the log density. A Gaussian posterior's slices lack less.
  double max_lack = 4;            // Beyond it a slice is simply missed, and its mass decides.
  std::size_t max_clusters = 24;  // Bounds the cost of a round's density.
  double max_share = 0.3;         // Of a slice as heavy as the peak's.
};
inline constexpr RidgeTuning ridge_tuning;

}  // namespace chronofleet::detail
