#pragma once

#include "workflows/robust/designs.hpp"

namespace chronofleet::detail {

/// Sets "best" and "check", or with several objectives "pareto", and warns of what is amiss.
void summarise_designs(const RobustDesigns& designs, const EnsembleMetric& metric,
                       const RobustOptions& options, const StoreReader& store, Table& summary,
                       List& warnings);

}  // namespace chronofleet::detail
