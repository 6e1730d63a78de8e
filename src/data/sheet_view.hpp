#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/sheet.hpp"

namespace chronofleet::detail {

struct ColumnView {
  std::string name;
  std::string unit;
  std::span<const Cell> cells;
  std::size_t place = 0;
  /// In the file, if `columns` has chosen it and given it its name.
  std::string heading{};

  [[nodiscard]] bool chosen() const { return !heading.empty(); }
};

/// Some of a sheet's rows, under the line that names them best. The sheet must outlive it.
struct SheetView {
  std::string file;
  std::size_t header_line = 1;
  std::span<const std::size_t> lines;
  std::vector<ColumnView> columns;
  /// The sheet's, and those among the rows that are no data after all.
  std::vector<std::string> unit_notes;
  /// The names bear out that this line is the header.
  bool confirmed = false;

  /// Keeps the rows in [first, end).
  void narrow(std::size_t first, std::size_t end);
};

/// By its form alone, a title or a comment of the right width cannot be told from the header. The
/// line with the most names that are `expected` is taken, unless `options` give the line. The
/// columns that they choose get the model's names. Throws InputError if one is not there.
[[nodiscard]] SheetView view_of(const Sheet& sheet, const DataFile& options,
                                const std::function<bool(const std::string&)>& expected);

/// Sets the units that `options` give, or that end the heading of a chosen column. `names` are
/// those that the model has for the columns. Throws InputError if one is for no column.
void set_given_units(SheetView& view, const DataFile& options,
                     const std::vector<std::string>& names);

/// No cell of this row is a number or starts as one does, and some cell has text.
[[nodiscard]] bool only_words(const SheetView& view, std::size_t row);

/// Where a row is labelled "Mean", "Std dev" or the like, below rows that are not: its index, and
/// the label. With `extremes`, a last row "Min" or "Max" counts too.
[[nodiscard]] std::optional<std::pair<std::size_t, std::string>> find_statistic(
    const SheetView& view, bool extremes);

/// For a line that was left out, and may have been a row.
[[nodiscard]] std::string skipped_warning(const Sheet& sheet, const Aside& aside);

/// The name in `names` that a file's column heading stands for: "Peak accel" is "peak_accel".
[[nodiscard]] std::optional<std::string> match_heading(const std::string& heading,
                                                       const std::vector<std::string>& names);

}  // namespace chronofleet::detail
