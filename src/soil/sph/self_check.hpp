#pragma once

#include "soil/sph/problem.hpp"

namespace chronofleet::detail::soil {

/// The most by which a GPU may differ from the CPU on these problems. Rounding makes far less.
inline constexpr double self_check_tolerance = 1e-3;

/// Between them, they use every kernel, rheology and kind of shape.
[[nodiscard]] std::vector<Problem> self_check_problems();

/// Empty if the GPU agrees with the CPU on them, and else how it differs.
[[nodiscard]] std::string self_check(const Gpu& gpu);

}  // namespace chronofleet::detail::soil
