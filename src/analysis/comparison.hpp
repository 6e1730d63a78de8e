#pragma once

#include <chronofleet/model.hpp>
#include <string>
#include <vector>

namespace chronofleet::detail {

struct Change {
  std::string output;
  /// The largest difference over the largest size. 0 if the lengths differ.
  double share = 0;
  /// "stroke changes by 0.3% (0.1052 to 0.1049)".
  std::string words;
};

/// One for each output that is not exactly the same in both, the largest share first.
[[nodiscard]] std::vector<Change> compare_outputs(const Outputs& before, const Outputs& after);

}  // namespace chronofleet::detail
