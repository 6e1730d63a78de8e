#pragma once

#include <cstdlib>
#include <string_view>

/// For the copy of the GPU's kernels that gpu.cmake makes.
inline bool planted(std::string_view fault) {
  const char* chosen = std::getenv("PLANTED_FAULT");
  return chosen != nullptr && chosen == fault;
}
