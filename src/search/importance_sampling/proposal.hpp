#pragma once

#include <optional>
#include <vector>

#include "core/domain.hpp"
#include "numerics/mixture.hpp"

namespace chronofleet::detail {

/// Clusters to draw from next, for points that are weighted as the target distribution.
[[nodiscard]] std::vector<Cluster> fit_proposal(const std::vector<Point>& points,
                                                const Vector& weights, Random& random);

/// The weights, raised for points that lie far out along some axis. Those decide the moments, and a
/// proposal that favours them grows along a thin arm of the posterior.
[[nodiscard]] Vector with_heavier_tails(const std::vector<Point>& points, const Vector& weights);

/// A Laplace approximation, from a quadratic fitted to the log density at the best points. Empty if
/// that fits badly. This saves the rounds that would shrink towards it. Densities that are not
/// finite are left out.
[[nodiscard]] std::optional<Cluster> laplace_approximation(const std::vector<Point>& points,
                                                           const std::vector<double>& log_densities,
                                                           Index least_points);

/// If the weighted points fall into several clusters, the Laplace approximation of each, or else
/// its best points. A single cap would leave each with too few points to be told from the others.
[[nodiscard]] std::vector<Cluster> per_mode_clusters(const std::vector<Point>& points,
                                                     const Vector& weights,
                                                     const std::vector<double>& log_targets,
                                                     Random& random);

/// A Gaussian that is fitted to a flat range is too thin at the ends. This widens the directions
/// that span much of the unit cube, and leaves the narrow ones.
[[nodiscard]] std::vector<Cluster> widened(std::vector<Cluster> clusters);

}  // namespace chronofleet::detail
