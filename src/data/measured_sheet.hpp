#pragma once

#include <chronofleet/model.hpp>

#include "data/sheet_view.hpp"

namespace chronofleet::detail {

/// What is known of a model's outputs.
struct Returned {
  std::vector<std::string> names{};
  /// The one that holds its times, if any does.
  std::string clock{};
  /// The abscissa that the user has named, if any.
  std::string along{};
  /// Monotonic arrays that no parameter has changed, the likeliest abscissa first.
  std::vector<std::string> invariants{};
};

[[nodiscard]] Returned returned_by(const Outputs& outputs);

/// True for a name for time, with or without a unit: "Zeit", "elapsed (ms)" or "t_s".
[[nodiscard]] bool is_time_heading(std::string_view heading);

/// A data file, as it lies against a model's outputs.
struct MeasuredSheet {
  /// Without the further headings above the numbers, or the notes below them.
  SheetView view;
  /// For each column, the output that it measures. Empty for the abscissa, and for one to spare.
  std::vector<std::string> outputs{};
  /// The column of the abscissa.
  std::optional<std::size_t> abscissa{};
  /// The model's output for that. Empty if it has none.
  std::string along{};
  /// The user has chosen the columns to fit.
  bool chosen = false;
};

/// Throws InputError.
[[nodiscard]] MeasuredSheet match_columns(const Sheet& sheet, const DataFile& options,
                                          const Returned& returned);

/// Throws InputError if rows would be matched to a history by position, while a column to spare
/// seems to hold other times than the model's.
void check_spare_columns(const MeasuredSheet& sheet, const Outputs& outputs);

}  // namespace chronofleet::detail
