#include "numerics/rounding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace chronofleet::detail {

namespace {

// The greatest power of two of which it is a multiple.
double last_digit(double value) {
  int exponent = 0;
  const auto digits =
      static_cast<std::uint64_t>(std::ldexp(std::abs(std::frexp(value, &exponent)), 53));
  return std::ldexp(1.0, exponent - 53 + std::countr_zero(digits));
}

}  // namespace

bool equal_but_for_rounding(const Vector& values) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double value : values) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  if (!(low < high)) return true;
  const double size = std::max(-low, high);
  if (!(high - low <= 1e-5 * std::max(size, 1.0))) return false;
  double digit = HUGE_VAL;
  for (const double value : values) {
    if (value > low) digit = std::min(digit, last_digit(value - low));
  }
  // Millions of steps in doubles add up to so many last digits; a few steps in floats, to so many.
  constexpr double in_doubles = 4096;
  constexpr double in_floats = 8;
  if (digit <= 0x1p-40 * std::max(size, 1.0)) return high - low <= in_doubles * digit;
  return digit < 1 && digit <= 0x1p-22 * size && digit >= 0x1p-24 * size &&
         high - low <= in_floats * digit;
}

}  // namespace chronofleet::detail
