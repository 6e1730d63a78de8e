#pragma once

#include <chronofleet/value.hpp>
#include <cmath>

namespace chronofleet::detail {

/// For a summary, which has null in place of NaN and infinity.
[[nodiscard]] inline Value finite_or_null(double number) {
  return std::isfinite(number) ? Value(number) : Value();
}

}  // namespace chronofleet::detail
