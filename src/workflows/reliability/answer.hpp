#pragma once

#include "analysis/reliability/analysis.hpp"
#include "workflows/common/uncertain_inputs.hpp"

namespace chronofleet::detail {

/// Adds the keys and warnings that docs/guide/reliability.md describes.
void summarise_reliability(const ReliabilityAnalysis& analysis, const UncertainInputs& inputs,
                           const ReliabilityOptions& options, Table& summary, List& warnings);

/// The text of the Answer.
[[nodiscard]] std::string describe_reliability(const Table& summary);

}  // namespace chronofleet::detail
