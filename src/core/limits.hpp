#pragma once

// Far above real use, and low enough that a mistake is refused before it costs minutes or the
// machine's memory. docs/reference/limits.md lists these and the others.

#include <cstddef>

namespace chronofleet::detail {

/// In any one table: parameters, outputs, targets.
inline constexpr std::size_t most_names = 10'000;
/// Of one choice or grid.
inline constexpr std::size_t most_listed_values = 10'000;
/// Of a data file or a list of cases, blank ones included.
inline constexpr std::size_t most_cells = 20'000'000;
/// Over all the outputs of one trial: 400 MB.
inline constexpr std::size_t most_output_numbers = 50'000'000;
/// Of a space that is looked through whole, to prove that no point is left.
inline constexpr double most_scanned_points = 1e7;

}  // namespace chronofleet::detail
