#pragma once

#include <cstdint>
#include <string>

#include "env/parameters.hpp"
#include "env/row.hpp"

namespace chronofleet::detail {

/// What an Environment runs: a task, or a Gymnasium environment. It reads its action from a row,
/// and writes its observation and measures there.
class Simulation {
 public:
  virtual ~Simulation() = default;

  /// Makes a new instance, in place of any earlier one.
  virtual void build(const EpisodeParameters& parameters) = 0;
  /// Frees the instance, if it can. A `build` comes next.
  virtual void release() {}
  /// `seed` is for this episode alone. It follows from the row's.
  virtual void reset(std::uint32_t seed, const EpisodeParameters& parameters,
                     EnvironmentRow row) = 0;
  /// Returns the reward and the two flags.
  virtual Transition step(EnvironmentRow row) = 0;
  /// Throws InputError if it cannot.
  [[nodiscard]] virtual std::string save() = 0;
  /// Follows a `reset` like that of the saved episode.
  virtual void restore(const std::string& saved) = 0;
};

}  // namespace chronofleet::detail
