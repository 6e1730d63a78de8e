#pragma once

// All that a model needs. It is header-only, so a plugin links nothing of chronofleet's.

#include <chronofleet/error.hpp>
#include <chronofleet/value.hpp>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace chronofleet {

/// The parameters of one run: `config.at("fy").number()`.
using Config = Table;

/// A number or a 1-D array. A NaN or an infinity anywhere fails the trial.
using Output = std::variant<double, std::vector<double>>;
using Outputs = Named<Output>;

/// The run that a model is in. Valid only during `Model::simulate`.
class Trial {
 public:
  virtual ~Trial() = default;

  [[nodiscard]] virtual std::int64_t number() const = 0;
  /// Fixed by the study's seed and the trial's number. Below 2^31, so any generator takes it.
  [[nodiscard]] virtual std::uint32_t seed() const = 0;
  /// An absolute path for this trial's files. The first call creates the folder.
  virtual const std::filesystem::path& dir() = 0;
  /// A folder that outlives this attempt: empty at first, and as it was left in any later one.
  virtual const std::filesystem::path& checkpoint_dir() = 0;
  /// Records progress, such as the simulated time so far and the metrics at that time.
  /// If a scheduler stops the trial, this throws something that the model should let pass.
  virtual void report(double step, const Named<double>& metrics) = 0;
};

struct ParameterInfo {
  std::string name;
  /// Used when a study leaves the parameter out. Null makes the parameter required.
  Value fallback{};
  std::string unit{};
  std::string description{};
};

struct OutputInfo {
  std::string name;
  std::string unit{};
  std::string description{};
};

/// What a model says of itself. With the lists filled in, a misspelt name is caught before any run.
struct ModelInfo {
  std::string description{};
  /// A built-in model's fingerprint: it changes whenever the results do. In "1; soil: 2", the
  /// second version counts only for a study that has the value "soil".
  std::string version{};
  std::vector<ParameterInfo> parameters{};
  std::vector<OutputInfo> outputs{};
};

/// A simulation. Each worker process makes one, and runs its trials on it one after another.
class Model {
 public:
  virtual ~Model() = default;

  [[nodiscard]] virtual ModelInfo info() const { return {}; }
  /// Throw Reject to reject the trial; any other exception fails it.
  virtual Outputs simulate(const Config& config, Trial& trial) = 0;
};

namespace detail {

/// The models, or the tasks, that a plugin or a program offers.
template <class Base>
using PluginRegistry = Named<std::unique_ptr<Base> (*)()>;
using ModelRegistry = PluginRegistry<Model>;

// Hidden, so that each plugin has its own.
template <class Base>
[[gnu::visibility("hidden")]] PluginRegistry<Base>& registry_of() {
  static PluginRegistry<Base> registry;
  return registry;
}

// The suffix changes with the layout of any type above, so a stale plugin is refused by name.
extern "C" [[gnu::visibility("default"), gnu::used]] inline const void* chronofleet_models_v2() {
  return &registry_of<Model>();
}

template <class Base, class Type>
bool register_as(const char* name) noexcept {
  registry_of<Base>().set(name, []() -> std::unique_ptr<Base> { return std::make_unique<Type>(); });
  return true;
}

}  // namespace detail
}  // namespace chronofleet

/// At namespace scope: offers the class `Type` as the model `name`.
#define CHRONOFLEET_MODEL(name, Type)                         \
  [[maybe_unused]] static const bool chronofleet_has_##name = \
      ::chronofleet::detail::register_as<::chronofleet::Model, Type>(#name)
