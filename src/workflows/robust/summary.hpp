#pragma once

#include "workflows/common/goal.hpp"
#include "workflows/robust/designs.hpp"

namespace chronofleet::detail {

/// Sets "best" and "check", or with several objectives "pareto", and warns of what is amiss.
void summarise_designs(const RobustDesigns& designs, const EnsembleMetric& metric,
                       const RobustOptions& options, const Goal& goal, const StoreReader& store,
                       Table& summary, List& warnings);

}  // namespace chronofleet::detail
