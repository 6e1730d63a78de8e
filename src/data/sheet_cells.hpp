#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the text of one cell can mean, whatever is around it.
namespace chronofleet::detail::sheet_parts {

/// The value of a text if the decimal mark is a point, and if it is a comma. "1,234" has both.
struct Readings {
  std::optional<double> point;
  std::optional<double> comma;
};

struct Heading {
  std::string name;
  std::string unit;
};

[[nodiscard]] inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

[[nodiscard]] inline bool is_capital(std::string_view text) {
  return text.size() == 1 && text[0] >= 'A' && text[0] <= 'Z';
}

[[nodiscard]] inline bool has_any(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != std::string_view::npos;
}

/// Without spaces at either end, the no-break and invisible kinds included.
[[nodiscard]] std::string_view trim(std::string_view text);

[[nodiscard]] Readings read_number(std::string_view text);

/// "true" or "false" in any letter case, or a spreadsheet's translation in capitals.
[[nodiscard]] std::optional<bool> read_boolean(std::string_view text);

/// "NaN", "N/A", "-" and the like.
[[nodiscard]] bool is_missing_mark(std::string_view text);

/// Anything in brackets, or a product of common units such as "kg/m^3".
[[nodiscard]] bool is_unit(std::string_view text);

/// Adds a line that is no row of data, if it speaks of units or has nothing else.
void add_unit_note(std::string_view line, std::vector<std::string>& notes);

/// Of "force/N", "force_N", "force, N" or "force in N", any of which may also be just a name.
[[nodiscard]] std::optional<Heading> split_unit_suffix(std::string_view name);

/// "force (N)" has both parts, "[N]" only a unit and "position[0]" only a name.
[[nodiscard]] Heading split_heading(std::string_view text);

}  // namespace chronofleet::detail::sheet_parts
