#pragma once

#include <algorithm>
#include <vector>

#include "store/schema.hpp"

namespace chronofleet::detail {

/// Where the study has ended after each run, and where it will now: a hypercube's blocks.
[[nodiscard]] inline std::vector<std::int64_t> ends_of_runs(const std::vector<Run>& runs,
                                                            std::int64_t budget,
                                                            std::int64_t reused = 0) {
  std::vector<std::int64_t> ends;
  ends.reserve(runs.size() + 2);
  if (reused > 0) ends.push_back(reused);
  for (const Run& run : runs) ends.push_back(std::max(run.budget, ends.empty() ? 0 : ends.back()));
  if (ends.empty() || budget > ends.back()) ends.push_back(budget);
  return ends;
}

}  // namespace chronofleet::detail
