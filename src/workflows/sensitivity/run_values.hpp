#pragma once

#include "analysis/sensitivity/sobol_indices.hpp"
#include "store/reader.hpp"

namespace chronofleet::detail {

struct StoredOutputs {
  /// A run for each trial. The abscissa is left out: it only says where the others are. An array's
  /// entries are scaled by the root of the span that each stands for. One that varies only by
  /// rounding is 0.
  Named<RunValues> values{};
  /// Left out too, since their lengths differ between trials.
  std::vector<std::string> ragged{};
  /// The times at which histories are compared, if those of the trials differ.
  std::vector<double> grid{};
};

/// Of the first `trials`. Of a long array it keeps a sample of the entries, to bound the memory.
[[nodiscard]] StoredOutputs read_run_values(const StoreReader& store, std::int64_t trials,
                                            const std::string& along);

[[nodiscard]] bool varies(const RunValues& values);

}  // namespace chronofleet::detail
