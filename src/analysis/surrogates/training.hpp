#pragma once

#include "analysis/surrogates/surrogate.hpp"

namespace chronofleet::detail {

struct TrainingOptions {
  FitOptions fit{};
  /// Empty: all.
  std::vector<std::string> outputs{};
  /// The examples crowd in places, as those of a search do, and are no sample of the parameters.
  bool crowded = false;
  /// Some examples may be variations of others.
  bool near_copies = false;
  std::size_t threads = 1;
  /// The abscissa of the histories, if it is not their time.
  std::string along{};
};

struct Training {
  /// Its `kind` and `units` are the caller's to fill in.
  Surrogate surrogate;
  /// The summary's "held_out": the predictions that the validation scores, or a sample of them.
  Table held_out{};
};

/// Fits and validates each output. `warnings` gets a sentence for each thing to know of the result.
/// Needs two examples.
[[nodiscard]] Training train_surrogate(SurrogateInputs inputs, const std::vector<Example>& examples,
                                       const TrainingOptions& options,
                                       std::vector<std::string>& warnings);

}  // namespace chronofleet::detail
