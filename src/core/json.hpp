#pragma once

#include <chronofleet/model.hpp>
#include <chronofleet/value.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace chronofleet::detail {

/// Numbers survive the round trip exactly. NaN and infinities become null.
[[nodiscard]] std::string to_json(const Value& value, int indent = -1);

/// Throws std::invalid_argument, with the line and the cause.
[[nodiscard]] Value parse_json(std::string_view text);

[[nodiscard]] Value to_value(const Output& output);
[[nodiscard]] Table to_table(const Outputs& outputs);
[[nodiscard]] Table to_table(const Named<double>& numbers);

/// From a number or a flat list of them; true is 1 and null is NaN. Empty for anything else.
[[nodiscard]] std::optional<Output> to_output(const Value& value);

}  // namespace chronofleet::detail
