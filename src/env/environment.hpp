#pragma once

#include <cstdint>
#include <memory>

#include "env/saved_state.hpp"
#include "env/simulation.hpp"

namespace chronofleet::detail {

struct EpisodeOptions {
  /// Orders to step, after which an episode is truncated. 0 for no limit.
  std::int64_t max_episode_steps = 0;
  /// Steps of the simulation for each order. Their rewards are added.
  std::int64_t action_repeat = 1;
};

/// The life of one simulation's episodes, on every back end: seeding, drawing parameters, building
/// anew, counting, truncating and resetting.
class Environment {
 public:
  /// It is built by `build`, or else at its first episode.
  Environment(std::unique_ptr<Simulation> simulation, ParameterSpace space, EpisodeOptions options);

  /// So that a mistake shows before any episode.
  void build();
  /// Carries out the row's order. If this throws, the row is left `unstarted`.
  void run(EnvironmentRow row);
  /// From the next episode on.
  void set_parameters(ParameterSpace space) { parameters_.replace(std::move(space)); }
  /// False until this process has begun an episode, and after a divergence or an exception.
  [[nodiscard]] bool has_state() const { return has_begun_ && sound_; }
  [[nodiscard]] Simulation& simulation() { return *simulation_; }
  [[nodiscard]] const Table& parameters() const { return parameters_.values(); }

  /// Takes up a saved episode, with its parameters. Later episodes draw from this one's own space.
  void restore(const SavedState& state, EnvironmentRow row);
  /// Takes up the episode that another process has just begun in this row.
  void adopt(EnvironmentRow row);
  /// Frees the simulation, whose episodes go on elsewhere.
  void release();
  /// Takes the row's action after a `restore`, without counting it or ending the episode.
  Transition look_ahead(EnvironmentRow row);

 private:
  void restart(EnvironmentRow row);
  void begin_episode(EnvironmentRow row);
  void continue_episode(EnvironmentRow row);
  Transition repeat_action(EnvironmentRow row);

  std::unique_ptr<Simulation> simulation_;
  EpisodeParameters parameters_;
  EpisodeOptions options_;
  // False once the instance has diverged or thrown, after which no reset can be trusted.
  bool sound_ = false;
  bool has_begun_ = false;
};

}  // namespace chronofleet::detail
