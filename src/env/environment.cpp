#include "env/environment.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>

#include "core/random.hpp"

namespace chronofleet::detail {
namespace {

// Below 2^31, as a trial's is. The first episode has the very seed that was asked for.
std::uint32_t episode_seed(std::uint64_t seed, std::int64_t episode) {
  const bool fits = seed <= std::numeric_limits<std::int32_t>::max();
  return episode == 0 && fits ? static_cast<std::uint32_t>(seed) : trial_seed(seed, episode);
}

}  // namespace

Environment::Environment(std::unique_ptr<Simulation> simulation, ParameterSpace space,
                         EpisodeOptions options)
    : simulation_(std::move(simulation)), parameters_(std::move(space)), options_(options) {}

void Environment::run(EnvironmentRow row) {
  RowHead& head = row.head();
  head.transition = {};
  if (head.order == Order::none) return;
  try {
    if (head.order == Order::step && head.phase == Phase::running) {
      continue_episode(row);
      if (head.phase == Phase::running || head.autoreset != Autoreset::same_step) return;
      row.save_results_as_final();
    }
    begin_episode(row);
  } catch (...) {
    sound_ = false;
    head.phase = Phase::unstarted;
    throw;
  }
}

void Environment::restore(const SavedState& state, EnvironmentRow row) {
  try {
    row.assign(state.row);
    parameters_.assume(state.parameters);
    restart(row);
    simulation_->restore(state.simulation);
    // The saved results, since to observe again might draw a sensor's noise again.
    row.assign(state.row);
    has_begun_ = true;
  } catch (...) {
    sound_ = false;
    row.head().phase = Phase::unstarted;
    throw;
  }
}

void Environment::adopt(EnvironmentRow row) {
  sound_ = has_begun_ = false;
  parameters_.draw(row.head().seed, row.head().episodes - 1);
  restart(row);
  has_begun_ = true;
}

void Environment::release() {
  sound_ = has_begun_ = false;
  simulation_->release();
}

void Environment::restart(EnvironmentRow row) {
  if (!sound_ || parameters_.changed_since_build()) build();
  simulation_->reset(episode_seed(row.head().seed, row.head().episodes - 1), parameters_, row);
}

Transition Environment::look_ahead(EnvironmentRow row) {
  try {
    return repeat_action(row);
  } catch (...) {
    sound_ = false;
    throw;
  }
}

void Environment::build() {
  parameters_.begin_build();
  simulation_->build(parameters_);
  parameters_.end_build();
  sound_ = true;
}

void Environment::begin_episode(EnvironmentRow row) {
  RowHead& head = row.head();
  // Counted even if it fails, so that the next attempt is not the same one again.
  const std::int64_t episode = head.episodes++;
  parameters_.draw(head.seed, episode);
  restart(row);
  if (!row.results_are_finite()) {
    throw std::runtime_error(
        "an episode's first observation or measures hold NaN or infinity. Check what reset sets.");
  }
  has_begun_ = true;
  head.steps = 0;
  head.phase = Phase::running;
  head.transition.began = true;
}

void Environment::continue_episode(EnvironmentRow row) {
  RowHead& head = row.head();
  Transition& transition = head.transition;
  // An episode that we did not begin was begun by a process that has died.
  transition = has_begun_ ? repeat_action(row) : Transition{.truncated = true, .crashed = true};
  ++head.steps;
  if (options_.max_episode_steps > 0 && head.steps >= options_.max_episode_steps)
    transition.truncated = true;
  if (transition.terminated || transition.truncated) head.phase = Phase::ended;
}

Transition Environment::repeat_action(EnvironmentRow row) {
  row.save_results_as_final();
  Transition last;
  for (std::int64_t i = 0; i < options_.action_repeat && !last.terminated && !last.truncated; ++i) {
    const double earlier = last.reward;
    last = simulation_->step(row);
    last.reward += earlier;
    if (!std::isfinite(last.reward) || !row.results_are_finite()) {
      sound_ = false;
      row.restore_results_from_final();
      // The simulation may have seen it too, and ended the episode with a penalty.
      return {.reward = std::isfinite(last.reward) ? last.reward : earlier,
              .terminated = last.terminated,
              .truncated = last.truncated || !last.terminated,
              .diverged = true};
    }
  }
  return last;
}

}  // namespace chronofleet::detail
