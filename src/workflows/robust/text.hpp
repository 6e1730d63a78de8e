#pragma once

#include <chronofleet/value.hpp>

namespace chronofleet::detail {

/// The text of the Answer.
[[nodiscard]] std::string describe_robust(const Table& summary,
                                          const std::vector<std::string>& limits);

}  // namespace chronofleet::detail
