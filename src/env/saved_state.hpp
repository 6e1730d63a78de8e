#pragma once

#include <chronofleet/value.hpp>
#include <string>

namespace chronofleet::detail {

/// All that an environment needs to take up an episode where another one was.
struct SavedState {
  /// The bytes of the row, and so the seed, the count of steps and the last results.
  std::string row;
  /// The episode's.
  Table parameters;
  /// What the simulation saved.
  std::string simulation;
};

}  // namespace chronofleet::detail
