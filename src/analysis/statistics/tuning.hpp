#pragma once

namespace chronofleet::detail {

/// The tuning constants of the intervals and of multi-fidelity Monte Carlo.
struct IntervalTuning {
  double tail = 0.025;  // Each side of a 95% interval.
  // Student's t at 99%, for 8 replicates. At 95% it falls short, because replicates are far from
  // normal for skewed or stepped outputs, and because the narrower of two intervals is taken.
  double replicate_factor = 3.5;
  // All replicates may put equally many points on each side of a jump, and so agree exactly. By the
  // rule of three, up to this many points may then belong on the other side.
  double unseen_points = 3;
  // Replicates cannot show the points that a long tail has yet to give. This many are allowed for,
  // each as far out as the most extreme points so far are spread.
  double unseen_extremes = 2;
  // If no run in n meets an event, its chance is below this over n: -ln(0.025).
  double unseen_events = 3.7;
  double tail_doubt = 4.5;         // The error of a tail's skew, times the root of the runs,
  double doubt_by_skew = 3;        // and how much more it is for a skew of 1.
  double longest_tail = 4;         // The deviation of its logarithm.
  double min_pairs = 6;            // Fewer cannot show a correlation.
  double min_unexplained = 0.1;    // Over the pairs: a few cannot show a perfect level.
  int bootstrap_resamples = 1000;  // Leaves 25 beyond each end of the interval.
};
inline constexpr IntervalTuning interval_tuning;

}  // namespace chronofleet::detail
