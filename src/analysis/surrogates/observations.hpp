#pragma once

#include "analysis/surrogates/inputs.hpp"
#include "analysis/surrogates/response.hpp"

namespace chronofleet::detail {

/// In the order in which the examples first have them.
[[nodiscard]] std::vector<std::string> output_names(const std::vector<Example>& examples);

/// The `wanted` outputs, or all if that is empty, and the clock with any array. Histories whose
/// times differ are put on one grid. `warnings` gets a sentence for that, and for each output left
/// out.
[[nodiscard]] Named<Observations> observe(const std::vector<Example>& examples,
                                          const std::vector<std::string>& wanted,
                                          const std::string& along,
                                          std::vector<std::string>& warnings);

}  // namespace chronofleet::detail
