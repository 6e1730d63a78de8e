#pragma once

#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// The tuning constants of what every kind of surrogate shares.
struct SurrogateTuning {
  double poor_r2 = 0.9;             // Below it, the user is warned.
  Index max_pairs_of_output = 400;  // Held-out values kept for the plots:
  Index max_pairs = 20'000;         // these bound the summary's size.
  int voronoi_points = 8192;        // Several for each trial of a large study.
  int max_pca_size = 400;           // Bounds the eigenproblem.
  double pca_tolerance = 1e-6;      // Of the variance: a thousandth of the spread.
  int quick_components = 4;         // Each component costs a regression,
  int max_components = 24;          // and later ones are seldom predictable:
  int max_rejected = 3;             // after so many that are not, the rest are left.
  double minor_component = 0.01;    // Of the variance; a quick fit does for these.
  double range_tolerance = 1e-9;    // A stored coordinate comes back a little changed.
  int range_gaps = 5;               // A sample stops a few gaps short of its bounds.
  Index support_points = 500;       // Kept in the file, to tell a query that is far from all:
  double support_gaps = 2.5;        // so many times as far as
  double wide_gap = 0.95;           // this share of them are from their neighbours.
  double log_ratio = 3;             // Within it, a logarithm is nearly a line.
  double log_loss = 2;              // It may raise the plain RMS error by no more than this factor.
  double duplicate_spacing = 0.05;  // Nearer points give each other away in validation.
  int effect_pairs = 48;            // A rough measure of each axis's effect will do.
  double max_offset = 0.3;          // Of candidates about a badly predicted point:
  double offset_range = 0.05;       // log-uniform, down to this share of it.
  int noise_discount = 10;          // An output that cannot be fitted must not rule.
  double min_axis_scale = 0.1;      // An axis that seems idle may not be.
  double space_filling = 0.05;      // Of the mean error; large gaps are filled anyway.
  double failure_discount = 1e-3;   // Near a failure, a trial will likely fail too.
};
inline constexpr SurrogateTuning surrogate_tuning;

}  // namespace chronofleet::detail
