#pragma once

#include <string>
#include <vector>

#include "env/task_simulation.hpp"

namespace chronofleet::detail {

/// Such as "chronofleet/CartPole-v0". Known without loading Chrono.
[[nodiscard]] std::vector<std::string> built_in_task_ids();

/// Loads one of those, "robot:FILE" or "plugin:FILE:NAME" into this process. Throws InputError.
[[nodiscard]] NativeTask load_native_task(const std::string& name);

}  // namespace chronofleet::detail
