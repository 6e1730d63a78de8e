#pragma once

#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// True if these are one number but for rounding, or there are none. NaN counts as no value.
/// What is left of larger numbers varies in multiples of their last digit, which shows its rounding
/// even if it should be 0. The test is our own.
[[nodiscard]] bool equal_but_for_rounding(const Vector& values);

}  // namespace chronofleet::detail
