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
  bool twins = false;
  std::size_t threads = 1;
};

/// Fits and validates each output. `warnings` gets a sentence for each thing to know of the result.
/// The surrogate's `kind` and `units` are the caller's to fill in. Needs two examples.
[[nodiscard]] Surrogate train_surrogate(SurrogateInputs inputs,
                                        const std::vector<Example>& examples,
                                        const TrainingOptions& options,
                                        std::vector<std::string>& warnings);

}  // namespace chronofleet::detail
