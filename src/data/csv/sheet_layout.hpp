#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "data/csv/sheet_rows.hpp"

// Tells the table from the titles, comments and notes around it.
namespace chronofleet::detail::sheet_parts {

enum class Role : std::uint8_t {
  data,
  comment,
  /// A comment, or a row whose label starts with '#'.
  unclear,
  /// A footer if no data follows, and otherwise data.
  note,
};

/// What the user has said of the header.
enum class HeaderPlace : std::uint8_t { unknown, first, none };

/// What the first rows of a file show about all of it.
struct Layout {
  char delimiter = no_delimiter;
  std::optional<Row> header;
  /// For each column, positive if numbers outweigh words below the header.
  std::vector<int> balance;
  /// With no header: the rows above the first that has a number. `header` is then blank.
  std::size_t titles = 0;

  [[nodiscard]] bool numeric(std::size_t column) const {
    return column < balance.size() && balance[column] > 0;
  }
  /// How many fields of this kind `row` has in the columns of numbers from `from` on.
  [[nodiscard]] std::size_t in_numeric(const Row& row, Kind kind, std::size_t from = 0) const;
  /// Whether `row` is punctuated as a sentence is, and `other` is not: "Rig 3, May" beside "a,b".
  [[nodiscard]] bool is_prose(const Row& row, const Row& other) const;
  [[nodiscard]] bool is_units(const Row& row) const;
  /// Of a row below the header. `set_off` says that a gap parts it from the last row of data.
  [[nodiscard]] Role role(const Row& row, bool set_off) const;
};

/// `text` starts at line `line`. Finds the delimiter too, unless it is given.
[[nodiscard]] Layout find_layout(std::string_view text, std::size_t line,
                                 std::optional<char> delimiter, HeaderPlace place);
/// Of rows that come in cells.
[[nodiscard]] Layout find_layout(const RowSource& rows, HeaderPlace place);

}  // namespace chronofleet::detail::sheet_parts
