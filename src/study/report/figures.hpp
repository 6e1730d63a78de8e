#pragma once

// Parts of `Workflow::figures`.

#include <chronofleet/value.hpp>
#include <vector>

namespace chronofleet::detail {

class Experiments;
struct Example;
struct Surrogate;

/// For each target: what was measured, and what the model gave at the point with these residuals.
[[nodiscard]] List fit_figures(const Experiments& experiments,
                               const std::vector<double>& residuals);

/// For each output, at some of the examples that it was just trained on: the model's value, the
/// surrogate's, and the size of the error when that example was held out.
[[nodiscard]] List prediction_figures(const Surrogate& surrogate,
                                      const std::vector<Example>& examples);

}  // namespace chronofleet::detail
