#pragma once

#include <chrono>

namespace chronofleet::detail {

/// Seconds on a clock that never jumps, for durations and deadlines.
[[nodiscard]] inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Seconds since 1970.
[[nodiscard]] inline double calendar_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace chronofleet::detail
