#pragma once

#include <chronofleet/model.hpp>
#include <string>
#include <utility>
#include <vector>

namespace chronofleet {

/// Which model a study runs.
struct ModelSpec {
  ModelSpec() = default;
  /// "lander", "plugin:libmine.so:rover" or "python:sim.py:simulate".
  ModelSpec(std::string model) : name(std::move(model)) {}
  ModelSpec(const char* model) : name(model) {}

  std::string name;
  /// In place of a name: a program and its arguments, which may hold {input}, {output}, {seed},
  /// {trial}, {dir}, {checkpoint} and a parameter's {NAME}. No shell reads them.
  std::vector<std::string> command;
  /// "trial" runs the command in the trial's folder; "study", in the study's directory. Empty
  /// means "trial" if there are `templates` or `outputs`, and "study" otherwise.
  std::string cwd;
  /// Files that are copied into the trial's folder, with each parameter's {{NAME}} filled in.
  std::vector<std::string> templates;
  /// A table that the command writes in the trial's folder, whose columns are the outputs.
  std::string outputs;
  /// Set by the engine: the study's `units`, to which that table's are converted.
  Table units;
  /// Set by the Python package, for a callable that no file names. Only workers unpickle it.
  std::string pickle;
  /// Set with it: the callable's "file" and "source".
  Table origin;
};

/// The model `name` that this very program defines with CHRONOFLEET_MODEL.
/// Its `main` must begin with `serve_if_worker()`.
[[nodiscard]] ModelSpec linked_model(const std::string& name);

namespace detail {
void serve_linked_models(const ModelRegistry& registry);
}

/// If this process was started as a worker, runs trials and exits. Otherwise does nothing.
inline void serve_if_worker() { detail::serve_linked_models(detail::registry_of<Model>()); }

}  // namespace chronofleet
