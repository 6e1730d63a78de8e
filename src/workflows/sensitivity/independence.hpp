#pragma once

#include "workflows/common/uncertain_inputs.hpp"

namespace chronofleet::detail {

// Sobol's indices are those of independent inputs.

/// Truncates each parameter that a constraint on it alone keeps within an interval.
void bound_by_constraints(Study& study);

/// Throws InputError if a constraint rules out a part of the distribution that matters.
void check_unconstrained(const UncertainInputs& inputs);

/// An axis for each group of parameters that depend on each other, named such as "a+b". That of a
/// lone parameter is its own.
[[nodiscard]] Domain group_domain(const Space& parameters, const UncertainInputs& inputs);

}  // namespace chronofleet::detail
