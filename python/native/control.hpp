#pragma once

#include <vector>

#include "convert.hpp"
#include "env/rollout.hpp"
#include "env/saved_state.hpp"

namespace chronofleet::python {

/// From a tuple of the row, the parameters and what the simulation saved.
[[nodiscard]] detail::SavedState to_saved_state(nb::handle state);
/// From a tuple of each number's fields.
[[nodiscard]] std::vector<detail::ActionNumber> to_action_numbers(nb::handle numbers);

void bind_control(nb::module_& module);

}  // namespace chronofleet::python
