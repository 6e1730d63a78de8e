#pragma once

#include <fmt/format.h>

#include <chronofleet/error.hpp>
#include <cmath>

namespace chronofleet::detail::soil {

/// These throw InputError, with the option's name as its key.
inline void require(const char* key, double value, double least, double most) {
  if (value >= least && value <= most) return;
  throw InputError(key,
                   fmt::format("it is {:g}, but must be from {:g} to {:g}.", value, least, most));
}

inline void require_positive(const char* key, double value) {
  if (!(value > 0 && std::isfinite(value)))
    throw InputError(key, fmt::format("it is {}, but must be finite and above 0.", value));
}

inline void check_advance(double seconds, std::size_t states, std::size_t bodies) {
  if (!(seconds > 0 && seconds < 1e9))
    throw InputError("seconds", fmt::format("it is {}, but must be above 0.", seconds));
  if (states == bodies) return;
  throw InputError(
      "bodies",
      fmt::format("the soil has {}, and {} states were given. Give one for each.", bodies, states));
}

}  // namespace chronofleet::detail::soil
