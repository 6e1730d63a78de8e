#pragma once

namespace chronofleet::detail::soil {

/// Throws InputError if this many more particles would not fit in the memory that is free.
void check_room(double particles, double already);

}  // namespace chronofleet::detail::soil
