#pragma once

#include <string>
#include <vector>

#include "analysis/fit/uncertainty.hpp"

namespace chronofleet::detail {

struct ResidualDiagnostics {
  /// True if a fitted history misses much of its data's shape.
  bool poor = false;
  /// True then, and also for any other sign that the model does not match the data.
  bool misses = false;
  std::vector<std::string> warnings{};
};

/// Whether a fit follows its data: by the share of variance left, by patterns in the residuals,
/// and by a χ² test if the noise is known. `fitted` counts the unknowns that the data fix.
[[nodiscard]] ResidualDiagnostics diagnose_residuals(const Misfit& misfit, const Domain& domain,
                                                     const Comparisons& comparisons,
                                                     const Uncertainty& uncertainty, Index fitted);

}  // namespace chronofleet::detail
