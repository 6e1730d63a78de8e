#pragma once

#include <string>
#include <vector>

#include "analysis/fit/comparison.hpp"
#include "data/measured_sheet.hpp"
#include "study/plan/plan.hpp"

namespace chronofleet::detail {

/// What the user gave of one test: inline targets, or files.
struct Measurements {
  struct File {
    DataFile options;
    const Sheet* sheet;
  };

  /// Of the table that holds them, such as "estimate" or "estimate.experiments.0".
  std::string key{};
  /// With the study's options wherever it has none of its own.
  Experiment given{};
  std::vector<File> files{};
  /// If it is not under `key`, other tests share it, and it may name their outputs too.
  std::string sigma_key{};
};

struct Binding {
  Recording recording{};
  std::vector<std::string> warnings{};
};

/// Throws InputError for what is wrong with the targets whatever the model returns.
void check_targets(const Measurements& measured);

/// False if `bind_targets` needs the outputs of a run, and not just those that the model declares.
[[nodiscard]] bool can_bind_early(const Measurements& measured, const Returned& declared);

/// The targets, with their sigmas, for a model that returns these outputs. Inline ones are taken as
/// they are; of a file, the columns that name an output. Without the `outputs` of a run it leaves
/// open what only they can show. Throws InputError.
[[nodiscard]] Binding bind_targets(const Measurements& measured, const Plan& plan,
                                   const Returned& returned, const Outputs* outputs);

/// The error for a target that is not among the outputs, if there is one. With `slips_only`, just
/// for a target whose name is close to an output's.
[[nodiscard]] std::optional<InputError> missing_target(const Measurements& measured,
                                                       const Returned& returned, bool slips_only);

}  // namespace chronofleet::detail
