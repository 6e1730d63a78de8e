#pragma once

#include "study/plan/plan.hpp"

namespace chronofleet::detail {

/// Checks parameters that a workflow gives to trials beside those of [parameters], which they may
/// replace if those are fixed. `key` is their table's. Throws InputError.
void check_conditions(const Plan& plan, const std::string& key, const Space& conditions,
                      const std::vector<std::string>& drawn = {});

}  // namespace chronofleet::detail
