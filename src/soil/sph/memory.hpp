#pragma once

#include "soil/sph/backend.hpp"

namespace chronofleet::detail::soil {

/// Throws InputError if this many more particles would not fit in the memory that is free, here
/// or on the device.
void check_room(double particles, double already, const std::optional<Room>& device);

}  // namespace chronofleet::detail::soil
