#pragma once

#include <chronofleet/value.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "data/sheet_cells.hpp"

// Cuts text into rows and cells.
namespace chronofleet::detail::sheet_parts {

/// Delimiters that are not one character.
inline constexpr char any_spaces = ' ';
inline constexpr char wide_spaces = '\1';  // A tab, or two spaces or more.
inline constexpr char no_delimiter = '\n';

[[nodiscard]] inline bool is_spaces(char delimiter) {
  return delimiter == any_spaces || delimiter == wide_spaces;
}

enum class Kind : std::uint8_t { blank, number, missing_mark, word };

struct Field {
  std::string text;
  Readings readings;
  Kind kind = Kind::blank;
};

[[nodiscard]] Field make_field(std::string_view text, bool quoted);
/// Of a number or a text.
[[nodiscard]] Field field_of(const Value& cell);

struct Row {
  std::size_t line = 0;
  /// As in the file, trimmed. Empty in a workbook.
  std::string_view raw{};
  std::vector<Field> fields{};
  /// The fields that are not blank lie in [first, width).
  std::size_t first = 0;
  std::size_t width = 0;
  /// Follows a blank or ruled row.
  bool after_gap = false;
  /// Ends at a quote that is never closed.
  bool unclosed = false;

  [[nodiscard]] std::size_t count(Kind kind) const;
  /// Has only one field that is not blank.
  [[nodiscard]] bool lone() const { return first + 1 == width; }
  /// Starts with '#', or with the '%' that MATLAB and COMSOL use for it.
  [[nodiscard]] bool hashed() const;
  /// Starts with "# " or "##", which labels such as "#3" do not.
  [[nodiscard]] bool remark() const;
  /// The same row without its leading '#'. It has no fields if that was all.
  [[nodiscard]] Row unhashed(char delimiter) const;
};

/// Overwrites its argument with the next row that is not blank. False at the end.
using RowSource = std::function<bool(Row&)>;

/// `text` must outlive the reader and its rows.
class RowReader {
 public:
  RowReader(std::string_view text, char delimiter, std::size_t line = 1)
      : rest_(text), delimiter_(delimiter), line_(line) {}

  /// Overwrites `row` with the next that is not blank. False at the end of the text.
  bool next(Row& row);

 private:
  void read_row(Row& row);
  [[nodiscard]] std::size_t field_end(std::string_view text) const;

  std::string_view rest_;
  char delimiter_;
  std::size_t line_;
};

}  // namespace chronofleet::detail::sheet_parts
