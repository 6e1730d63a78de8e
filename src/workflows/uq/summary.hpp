#pragma once

// The keys and warnings that `uq` adds to the summary. docs/guide/uq.md describes them.

#include <string>
#include <vector>

#include "store/reader.hpp"
#include "workflows/uq/sample.hpp"

namespace chronofleet::detail {

/// Adds "stats", "limits" and "all_limits".
void summarise_sample(const UqSample& sample, const std::vector<double>& quantiles,
                      const std::vector<std::string>& limits, Table& summary, List& warnings);

/// "bands": the scatter of each array among the outputs, place by place.
[[nodiscard]] Table summarise_bands(const StoreReader& store, const UqSample& sample,
                                    const std::vector<double>& quantiles, const std::string& along,
                                    List& warnings);

}  // namespace chronofleet::detail
