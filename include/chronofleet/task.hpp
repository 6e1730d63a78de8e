#pragma once

// All that a reinforcement-learning task needs. It is header-only, as model.hpp is.

#include <chronofleet/model.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace chronofleet {

/// A vector of numbers, each between its bounds, which may be infinite.
struct Box {
  std::vector<float> low{};
  std::vector<float> high{};

  /// `size` numbers between `-limit` and `limit`.
  [[nodiscard]] static Box symmetric(std::size_t size, float limit) {
    return {std::vector(size, -limit), std::vector(size, limit)};
  }
};

/// An environment's parameters, with the declared defaults filled in.
class Parameters {
 public:
  virtual ~Parameters() = default;

  /// Throws InputError if there is no such parameter.
  [[nodiscard]] virtual const Value& at(std::string_view name) const = 0;
};

/// What a task says of itself.
struct TaskInfo {
  std::string description{};
  /// A built-in task's fingerprint: it changes whenever the results do.
  std::string version{};
  std::vector<ParameterInfo> parameters{};
  /// What `measure` writes, in order. Each step's `info` has them by name.
  std::vector<OutputInfo> measures{};
  /// The default for the seconds between actions.
  double control_step = 0.02;
  /// The default for the physics steps in a control step.
  std::int64_t substeps = 1;
  /// The default for the actions after which an episode is truncated.
  std::int64_t max_episode_steps = 1000;
};

/// Rows from the top, with a red, a green and a blue byte for each pixel.
struct Image {
  std::size_t width = 0;
  std::size_t height = 0;
  std::vector<std::uint8_t> pixels{};
};

/// One environment's simulation. A step is `apply`, `advance` once for each substep, and then
/// `observe`, `reward`, `terminated`, `truncated` and `measure`. Instances run on several threads
/// at once, and any one of them on one thread at a time.
class Task {
 public:
  virtual ~Task() = default;

  /// These three are called before `build`.
  [[nodiscard]] virtual TaskInfo info() const { return {}; }
  [[nodiscard]] virtual Box observation_space() const = 0;
  [[nodiscard]] virtual Box action_space() const = 0;

  /// Makes the system. Called once an instance: when a parameter that it read has changed, or the
  /// physics has diverged, a new instance takes this one's place.
  virtual void build(const Parameters& parameters) = 0;
  /// Starts an episode that depends on nothing but the arguments. `observe` and `measure` follow.
  virtual void reset(std::uint32_t seed, const Parameters& parameters) = 0;
  /// The action is finite, and clipped to its space.
  virtual void apply(std::span<const float> action) = 0;
  /// One physics step.
  virtual void advance(double seconds) = 0;

  virtual void observe(std::span<float> observation) = 0;
  virtual double reward() = 0;
  /// True if the episode has ended in failure or success.
  virtual bool terminated() = 0;
  /// True to cut the episode short for a reason other than its length, such as the world's edge.
  virtual bool truncated() { return false; }
  virtual void measure(std::span<double> /*measures*/) {}
  /// Empty if the task cannot be drawn.
  virtual Image render() { return {}; }

  /// Optional, as a pair: all that has changed since `reset`, between two steps.
  virtual std::vector<double> save_state() {
    throw InputError("this task cannot save its state. Give it save_state and restore_state.");
  }
  /// Takes up what any instance saved. It follows a `reset` with that episode's seed and
  /// parameters.
  virtual void restore_state(std::span<const double> /*state*/) {
    throw InputError("this task cannot restore a state. Give it save_state and restore_state.");
  }
};

namespace detail {

// The suffix changes with the layout of any type above, so a stale plugin is refused by name.
extern "C" [[gnu::visibility("default"), gnu::used]] inline const void* chronofleet_tasks_v2() {
  return &registry_of<Task>();
}

}  // namespace detail
}  // namespace chronofleet

/// At namespace scope: offers the class `Type` as the task `name`.
#define CHRONOFLEET_TASK(name, Type)                               \
  [[maybe_unused]] static const bool chronofleet_has_task_##name = \
      ::chronofleet::detail::register_as<::chronofleet::Task, Type>(#name)
