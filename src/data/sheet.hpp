#pragma once

#include <chronofleet/value.hpp>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/data_file.hpp"

namespace chronofleet::detail {

struct Cell {
  /// UTF-8, unquoted and trimmed.
  std::string text;
  /// Set if the text is a finite number, as this file writes numbers.
  std::optional<double> number;
  /// Blank, or a mark for a missing number ("NaN", "N/A", ...) in a column of numbers.
  bool missing = false;
};

struct Column {
  /// Without its unit. "column 3" if the third column has cells but no name.
  std::string name;
  /// From the header, "force (N)", or from a row of units. Often empty.
  std::string unit;
  /// One for each row.
  std::vector<Cell> cells;
  /// In the file, from 1.
  std::size_t place = 0;
};

/// A line that fits the table, but is not among its rows.
struct Aside {
  std::size_t line = 0;
  /// A comment or a sentence. It may name the columns, but it is not data.
  bool remark = false;
  /// One for each column.
  std::vector<std::string> cells;
};

/// A table as people and their programs save it.
struct Sheet {
  /// The file's name, for messages.
  std::string file;
  std::size_t header_line = 1;
  /// The line on which each row starts.
  std::vector<std::size_t> lines;
  std::vector<Column> columns;
  /// In order: the header, and the nearest lines that may be the header or a row after all.
  std::vector<Aside> asides;
  /// Lines above the header that speak of units, or have nothing else.
  std::vector<std::string> unit_notes;
};

/// Throws InputError, as "FILE:LINE: cause. Remedy.", unless there is a header and a row.
/// docs/reference/data-files.md lists the forms that are read and those that are refused.
/// Of `options`, the reader of the sheet applies `columns` and `units`.
[[nodiscard]] Sheet read_sheet(const std::filesystem::path& path, const DataFile& options = {});
/// Likewise from equally long lists of numbers and texts, by heading. The headings count as line 1.
[[nodiscard]] Sheet sheet_of(const Table& columns, const DataFile& options);

}  // namespace chronofleet::detail
