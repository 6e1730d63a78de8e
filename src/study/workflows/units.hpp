#pragma once

#include <optional>
#include <string>

#include "input/sheet.hpp"

namespace chronofleet::detail {

/// A warning if the column is in a common unit that is not SI, and is not the model's own.
[[nodiscard]] std::optional<std::string> unit_warning(const Sheet& sheet, const Column& column,
                                                      const std::string& model_unit);

}  // namespace chronofleet::detail
