#pragma once

#include <string>
#include <vector>

#include "analysis/misfit.hpp"

namespace chronofleet::detail {

struct Agreement {
  /// True if a fitted history misses much of its data's shape.
  bool poor = false;
  std::vector<std::string> warnings{};
};

/// Whether a fit follows its data, judged without knowing the noise: noise does not run in streaks.
[[nodiscard]] Agreement judge_agreement(const Misfit& misfit, const Domain& domain,
                                        const std::vector<double>& residuals);

}  // namespace chronofleet::detail
