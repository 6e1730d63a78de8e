#pragma once

#include <set>

#include "search/searcher.hpp"

// Moves from the best sample that no Jacobian could suggest. Each begins a descent of its own,
// unless one of the `begun` samples is much like it.

namespace chronofleet::detail {

/// To another value of a discrete parameter, to which the descent then adjusts the others.
[[nodiscard]] std::optional<Proposal> jump_to_other_value(const History& history,
                                                          const std::set<std::size_t>& begun);

/// From one bound to the other of a range of one turn. That is likely an angle's, whose valley goes
/// on there.
[[nodiscard]] std::optional<Proposal> jump_across_a_turn(const History& history,
                                                         const std::set<std::size_t>& begun);

}  // namespace chronofleet::detail
