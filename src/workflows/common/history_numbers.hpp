#pragma once

#include <chronofleet/model.hpp>
#include <optional>
#include <string>

namespace chronofleet::detail {

/// For a name in a formula such as "accel.peak", the output that it is about: "accel". Empty if it
/// ends in none of .max, .min, .peak and .last.
[[nodiscard]] std::string history_named_in(const std::string& name);

/// The number that such a name stands for. Empty if that output is missing or has no entries.
[[nodiscard]] std::optional<double> history_number(const std::string& name, const Outputs& outputs);

}  // namespace chronofleet::detail
