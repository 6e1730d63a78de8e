#pragma once

#include "data/measured_sheet.hpp"
#include "numerics/time_series.hpp"

namespace chronofleet::detail {

/// A file's measurements, under the model's names and in its units. A gap is NaN.
struct MeasuredTable {
  std::string file{};
  /// The line of each row.
  std::vector<std::size_t> lines{};
  /// The model's output on which the rows lie. Empty if they are matched by position.
  std::string along{};
  /// One for each row, if the file has an abscissa.
  Series abscissas{};
  Named<Series> columns{};
  /// The file has only one column, so a blank line may be a gap.
  bool lone = false;
  /// What its times were multiplied by, on the assumption that the model's are in seconds.
  double assumed_scale = 1;
  std::vector<std::string> warnings{};
};

/// `units` are the model's, by name; if it is null, nothing is converted. Throws InputError.
[[nodiscard]] MeasuredTable measure(const Sheet& sheet, const MeasuredSheet& matched,
                                    const Table* units);

}  // namespace chronofleet::detail
