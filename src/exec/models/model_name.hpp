#pragma once

#include <chronofleet/model_spec.hpp>
#include <string>
#include <vector>

namespace chronofleet::detail {

/// A model's name taken apart: "plugin:libmine.so:rover" is {plugin, "libmine.so", "rover"}.
struct ModelName {
  /// A `saved` model's member is the kind of study that saved it.
  enum class Kind : std::uint8_t { python, plugin, program, built_in, command, callable, saved };

  Kind kind = Kind::built_in;
  std::string file{};
  std::string member{};
};

/// Throws InputError.
[[nodiscard]] ModelName parse_model(const ModelSpec& model);

/// The command line of a worker that can load the model.
[[nodiscard]] std::vector<std::string> worker_command(const ModelSpec& model);

/// For a command.
[[nodiscard]] bool runs_in_trial_folder(const ModelSpec& model);

}  // namespace chronofleet::detail
