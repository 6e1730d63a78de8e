#include "analysis/sensitivity/sobol_indices.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/sensitivity/failure_clusters.hpp"
#include "analysis/sensitivity/radial_design.hpp"
#include "analysis/sensitivity/sobol_estimator.hpp"
#include "analysis/sensitivity/tables.hpp"
#include "analysis/sensitivity/tuning.hpp"

namespace chronofleet::detail {
namespace {

using Estimate = SobolEstimator::Estimate;

// An array has a control variate for each of its leading directions, and none for the rest.
void add_controlled(const Domain& domain, Matrix points, const Matrix& centred,
                    const Vector& present, SobolEstimator& sums) {
  const Domain cube = probability_cube(domain);
  for (Index i = 0; const Axis& axis : cube.axes()) {
    for (double& x : points.col(i++)) x = axis.snap(x);
  }
  const Matrix directions = leading_directions(centred, sensitivity_tuning.controlled_components,
                                               sensitivity_tuning.min_controlled_share);
  const Matrix scores = centred * directions;
  for (const auto& score : scores.colwise())
    sums.add(fit_control_variate(cube, points, (present.array() > 0).select(score, NAN)));
  for (Index column = 0; column < centred.cols(); ++column)
    sums.add(centred.col(column) - scores * directions.row(column).transpose());
}

// The plain estimate is the better one for a parameter that does little or nothing. It must be
// clearly so, since its margin is also small when it has missed a tail.
Estimate tighter(const Estimate& plain, const Estimate& controlled) {
  return controlled.margin <= sensitivity_tuning.plain_advantage * plain.margin ? controlled
                                                                                : plain;
}

// Our own allowance for a variance that a few groups carry: the rare runs that no group has met yet
// may owe their size to any parameter, even one that few groups have shown no effect of.
Estimate for_support(Estimate estimate, double total, double support) {
  if (!(support > 0)) return estimate;
  const double scale = std::sqrt(std::min(std::max(total, 1 / support), 1.0));
  estimate.margin = estimate.margin * (1 + sensitivity_tuning.thin_support / support) +
                    sensitivity_tuning.unseen_share * scale / (support * support);
  return estimate;
}

SobolIndex share_of(double value, const Estimate& estimate) {
  // An exact fit leaves only rounding, which the groups do not show.
  const double margin = estimate.margin > 0 || estimate.value != 0 ? estimate.margin + 1e-9 : 0;
  const double centre = std::clamp(estimate.value, 0.0, 1.0);
  value = std::clamp(value, 0.0, 1.0);
  return {value, std::clamp(centre - margin, 0.0, value), std::clamp(centre + margin, value, 1.0)};
}

void add_axis(const Estimate& first, const Estimate& total, SobolIndices& indices) {
  // No first-order index is above its total, so two estimates that cross are pooled.
  const double joint_margin = std::hypot(first.margin, total.margin);
  const double first_part = joint_margin > 0 ? std::pow(first.margin / joint_margin, 2) : 1;
  const double excess = std::max(0.0, first.value - total.value);
  const double lower = first.value - first_part * excess;
  indices.first.push_back(share_of(lower, first));
  indices.total.push_back(share_of(excess > 0 ? lower : total.value, total));
}

}  // namespace

std::optional<SobolIndices> sobol_indices(const Domain& domain, std::uint64_t seed,
                                          const RunValues& values) {
  const std::size_t axes = domain.dimensions();
  RadialDesign design(axes, seed);
  const Index size = design.group_size();
  const Index runs = (values.runs() + size - 1) / size * size;
  if (runs < fewest_groups * size) return std::nullopt;
  Matrix table = Matrix::Constant(runs, values.width, NAN);
  table.topRows(values.runs()) = as_matrix(values);
  const Vector present = table.col(0).array().isFinite().cast<double>();
  SobolEstimator plain(present, static_cast<Index>(axes));
  if (plain.whole_groups() < fewest_groups || standardise(table) == 0) return std::nullopt;

  SobolEstimator controlled = plain;
  for (const auto& column : table.colwise()) plain.add(column);
  Matrix points = point_rows(runs, axes, [&](Index run) { return design.probabilities(run); });
  SobolIndices indices{.support = plain.support(),
                       .clustered = clustered_axes(points, as_matrix(values).col(0))};
  // Nothing would correct a control variate in a region where no run has a result.
  if (indices.clustered.empty()) {
    add_controlled(domain, std::move(points), table, present, controlled);
  } else {
    controlled = plain;
  }
  for (Index i = 0; std::cmp_less(i, axes); ++i) {
    const Estimate total = tighter(plain.total(i), controlled.total(i));
    add_axis(
        for_support(tighter(plain.first(i), controlled.first(i)), total.value, indices.support),
        for_support(total, total.value, indices.support), indices);
  }
  return indices;
}

}  // namespace chronofleet::detail
