#pragma once

// The physics is written for a type V: xsimd's vector of floats on the CPU, and one float on the
// GPU. These give a float the functions that such a vector has.

#include <cmath>

#include "core/host_device.hpp"

namespace chronofleet::detail::soil::physics {

using std::abs;
using std::isnan;
using std::sqrt;

// nvcc fuses it. std::fma would be a call on a processor that may lack the instruction.
CHRONOFLEET_HD inline float fma(float a, float b, float c) { return a * b + c; }
CHRONOFLEET_HD inline float min(float a, float b) { return b < a ? b : a; }
CHRONOFLEET_HD inline float max(float a, float b) { return a < b ? b : a; }
CHRONOFLEET_HD inline float clip(float x, float low, float high) { return min(high, max(x, low)); }
CHRONOFLEET_HD inline float select(bool which, float yes, float no) { return which ? yes : no; }

}  // namespace chronofleet::detail::soil::physics
