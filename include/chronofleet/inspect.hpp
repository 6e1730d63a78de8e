#pragma once

// Single runs of a model, outside any study. Bad input throws InputError.

#include <chronofleet/record.hpp>
#include <chronofleet/study.hpp>

namespace chronofleet {

[[nodiscard]] Named<ModelInfo> built_in_models();

/// Runs the study's model once, with `values` in place of its parameters, and any other that varies
/// in the middle of its range. The model shares our standard input and error.
[[nodiscard]] TrialRecord evaluate(const Study& study, const Config& values);

struct Replay {
  TrialRecord recorded;
  TrialRecord repeated;
  bool model_changed = false;
  /// A sentence for each difference in status or outputs.
  std::vector<std::string> differences{};
};

/// Runs a stored trial again, as `evaluate` does. Its files go to replays/<number> in `dir`.
[[nodiscard]] Replay replay(const std::filesystem::path& dir, std::int64_t number);

struct Checkup {
  /// A run in the middle of the ranges. If it is not complete, nothing else was tried.
  TrialRecord trial;
  /// On repeatability, the time step, convergence as that is halved, and the cost.
  std::vector<std::string> findings{};
};

/// Validates a study, and tries its model up to six times.
[[nodiscard]] Checkup check(const Study& study);

/// How a finer step moves one part of a study's answer.
struct StepEffect {
  /// A limit, an output's mean, the fit and so on.
  std::string subject;
  /// By how much, and what the error bar or the limit's margin allows, in the same unit.
  double change = 0;
  double allowance = 0;
  bool survives = true;
  /// The same, in a sentence.
  std::string words;
};

struct StepCheck {
  /// The parameter, and its values from the study's own to the finest.
  std::string step;
  List values{};
  /// Those that were run again.
  std::vector<std::int64_t> trials{};
  std::vector<StepEffect> effects{};
  /// True if every effect does.
  bool survives = false;
  /// All of it in plain words.
  std::string text{};
};

/// Runs a study's winner, or a few telling trials, again at finer steps. `step` names the
/// parameter; empty, it is found by its name. The study is not changed.
[[nodiscard]] StepCheck check(const std::filesystem::path& dir, const std::string& step = {});

}  // namespace chronofleet
