#pragma once

#include <chronofleet/workflows.hpp>

#include "analysis/sensitivity/sobol_indices.hpp"

namespace chronofleet::detail {

struct SurrogateIndices {
  /// The intervals include the surrogate's error.
  SobolIndices indices{};
  SurrogateKind kind = SurrogateKind::gp;
  /// By cross-validation, over all of an array's entries.
  double r2 = 0;
  double rmse = 0;
};

/// With fewer results than this, cross-validation cannot tell a surrogate's error.
[[nodiscard]] constexpr std::int64_t fewest_runs(std::size_t axes) {
  return 2 * static_cast<std::int64_t>(axes) + 10;
}

/// The indices of a surrogate of the runs at the quantiles of the Sobol sequence with this seed.
/// Without a `kind`, it takes the one that validates best. Otherwise as `sobol_indices`.
[[nodiscard]] std::optional<SurrogateIndices> surrogate_indices(const Domain& domain,
                                                                std::uint64_t seed,
                                                                const RunValues& values,
                                                                std::optional<SurrogateKind> kind);

}  // namespace chronofleet::detail
