#pragma once

#include <vector>

#include "search/importance_sampling/residual_surface.hpp"

namespace chronofleet::detail {

/// Clusters along the posterior's thin arms, where `present` would seldom draw. They lie on the
/// surface's profile in each parameter (Bates and Watts, 1988), which is traced both ways from the
/// peak near `start`. Their shares are set against 1 for `present`.
[[nodiscard]] std::vector<Cluster> ridge_clusters(const Domain& domain,
                                                  const ResidualSurface& surface,
                                                  const Vector& start, const Mixture& present,
                                                  Random& random);

}  // namespace chronofleet::detail
