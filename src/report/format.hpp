#pragma once

#include <chronofleet/value.hpp>
#include <filesystem>
#include <string>
#include <vector>

namespace chronofleet::detail {

/// "13 ms", "4.2 s", "3 min 5 s", "2 h 10 min".
[[nodiscard]] std::string duration(double seconds);

/// From the working directory if it is inside that, and quoted if a shell would need it to be.
[[nodiscard]] std::string short_path(const std::filesystem::path& path);

/// Six digits of a number, or the start of a long list.
[[nodiscard]] std::string brief(const Value& value);

/// As `brief`, but a real number with a known error ends at that error's second digit.
[[nodiscard]] std::string brief(const Value& value, const Value& error);

/// A chance in percent, with the digits to tell it from 0 and 100%.
[[nodiscard]] std::string percent(double chance);

/// Indented lines, with the cells in columns.
[[nodiscard]] std::string aligned(const std::vector<std::vector<std::string>>& rows);

}  // namespace chronofleet::detail
