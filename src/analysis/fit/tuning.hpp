#pragma once

#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// The tuning constants of the diagnostics of a fit. Distances are in coordinates.
struct FitTuning {
  double errors_from_zero = 2;           // A singular value within so many errors is zero,
  double max_relative_error = 0.05;      // if the error is this small beside the others.
  int min_signal = 30;                   // Rescaling must not magnify an output that is noise.
  double zero_singular_value = 1e-7;     // Finite differences resolve no less.
  double min_component = 0.01;           // Smaller parts of a flat direction are not named.
  int min_differentiable_levels = 50;    // Coarser steps give no useful derivative.
  double notable_jacobian_error = 0.15;  // Standard errors are then off by as much.
  double max_standard_error = 0.5;       // Half of the range: the data have narrowed nothing.
  double other_minimum_distance = 0.05;  // An equal fit this far off is another minimum,
  int other_minimum_rise = 100;          // if the Jacobian predicts so many variances more there.
  double mimicry = 15;       // Of a shift's standard error, over what known parameters would leave.
  double rival_ratio = 1.5;  // Of the squares, by a linear guess, for another shift to fit too.
  double converged_step = 1e-3;           // A shorter Gauss-Newton step is no news,
  double converged_reduction = 0.5;       // nor is a reduction of fewer variances.
  double bound_reduction = 4;             // With more beyond a bound, the bound fixes the fit.
  double failure_distance = 0.2;          // Failures this near, and ahead, may block the fit,
  int blocking_failures = 4;              // if they are too many for chance.
  Index min_history = 10;                 // Fewer values give no autocorrelation.
  double notable_error = 0.1;             // Relative, for a single value with no sigma.
  double poor_unexplained = 0.9;          // Of the variance: hardly better than the mean.
  double biased_unexplained = 0.2;        // Less is a poor fit too,
  double biased_autocorrelation = 0.5;    // if the residuals are this unlike noise.
  double notable_autocorrelation = 0.75;  // Errors that ignore it are far too small.
  double notable_widening = 1.5;          // By a surrogate's own error.
  double noise_floor = 1e-9;              // Of an output's size. Less is rounding.
  Index sketch_size = 4097;               // Targets of over twice as many values are sketched,
  double sketch_share = 0.9;              // with room left for five errors of the sketch's norm.
  double max_shift_cells = 200;           // Of the grid on which a shift is first sought,
  Index rough_rows = 1000;                // with at least so many rows of a long target.
  double shift_steps = 32;                // The bounds' width over the margin at the model's ends.
  int offset_passes = 50;                 // Of reweighting, for a robust loss.
};
inline constexpr FitTuning fit_tuning;

/// The tuning constants of the search for outliers.
struct OutlierTuning {
  Index min_values = 8;          // Fewer show no scatter to judge by.
  double false_alarms = 1e-3;    // The chance that normal noise has one, which sets the threshold.
  double few_values = 30;        // It is doubled for so few, whose scatter is uncertain.
  Index side = 5;                // Neighbours on each side; up to three in a row are found.
  Index window = 20;             // Likewise, for the local scatter and the model's usual bend.
  double isolation = 0.6;        // Of the threshold: how far it must stand from both sides.
  double least_share = 1e-2;     // Of the data's size. Less may be a flaw of interpolation.
  double sharp_ratio = 6;        // A bend so many times the usual one is the model's own impact,
  double impact_share = 0.01;    // if it is this much of the miss.
  double neighbour_share = 0.2;  // An impact that is missed is missed by this much of it nearby.
  double unmatched_share = 0.1;  // An impact elsewhere that is this much of it may be the same.
  double roughness = 1.1;  // Second differences over first: 1.73 for white noise, 0 for a curve.
  double charge = 0.4;     // Of its loss. With all, bending the fit towards it would cost less.
  double cap = 1e3;        // Times the data's size: the most that one is charged.
};
inline constexpr OutlierTuning outlier_tuning;

/// The tuning constants of the estimate of the noise.
struct NoiseTuning {
  Index min_values = 20;             // Fewer are taken to be independent.
  double least_share = 3;            // Correlated noise is at most this times what was seen.
  double shrinking_evidence = 25;    // Twice a log-likelihood, beyond 3 for each term.
  Index bootstrap_values = 100'000;  // In all of a bootstrap's draws,
  Index min_draws = 6;               // which are at least
  Index max_draws = 150;             // and at most so many.
  double second_correction = 1.1;    // The bootstrap starts from a biased estimate too.
  double deviations = 4;             // A level differs if it is so many errors off.
  double fault_repeats = 6;          // A pattern that the record holds fewer times is no noise,
  double fault_kurtosis = 10;        // nor is one that is this concentrated in a few places,
  double negligible_share = 1e-4;    // unless it is less of the data's variance than this.
  Index blocks = 200;                // Patterns are also sought in the means of about so many.
  double least_innovation = 1e-3;    // A filter that leaves less has taken out signal too.
  double worthwhile_gain = 0.85;     // Whitening must shrink some standard error to this.
  double reached = 0.3;              // In standard errors: a run this near the optimum is at it.
  double settled_share = 0.2;  // Of the squares. If a step removes more, they are no noise yet.
  Index lags_shown = 60;       // In the report.
};
inline constexpr NoiseTuning noise_tuning;

/// The tuning constants of the search for a drift.
struct DriftTuning {
  Index waves = 24;           // The slowest cosines of the record.
  int corners = 4;            // Its spectrum may bend at wave 1, 2, 4 or 8,
  int strengths = 9;          // and begin at 1 to 256 times the noise's.
  double bayes_factor = 2;    // White noise gives more about once in 70.
  double least_power = 0.05;  // Of the strongest wave's.
  double ridge = 1e-4;        // A wave that the fit takes out whole has no variance left.
};
inline constexpr DriftTuning drift_tuning;

}  // namespace chronofleet::detail
