#pragma once

#include "analysis/sensitivity/sobol_indices.hpp"
#include "store/reader.hpp"

namespace chronofleet::detail {

struct StoredOutputs {
  /// A run for each trial. An array named `time` is left out: it only says when the others are.
  Named<RunValues> values{};
  /// Left out too, since their lengths differ between trials.
  std::vector<std::string> ragged{};
  /// The times at which histories are compared, if those of the trials differ.
  std::vector<double> grid{};
};

/// Of the first `trials`. Long arrays are thinned evenly, to bound the memory.
[[nodiscard]] StoredOutputs read_run_values(const StoreReader& store, std::int64_t trials,
                                            const std::string& along);

/// True if the runs that have a result differ by more than rounding.
[[nodiscard]] bool varies(const RunValues& values);

}  // namespace chronofleet::detail
