#pragma once

#include <string>

#include "data/sheet_view.hpp"

namespace chronofleet::detail {

struct Conversion {
  double scale = 1;
  double offset = 0;

  [[nodiscard]] double operator()(double value) const { return scale * value + offset; }
};

/// From the column's unit to the one that the model has for `name`, which is empty if it is
/// unknown. A column without a unit is in the model's, unless its heading or a note suggests
/// another. Throws InputError, with the key to add, if the two do not convert, or if the model's is
/// unknown and the column's is not plain SI.
[[nodiscard]] Conversion conversion_of(const SheetView& sheet, const ColumnView& column,
                                       const std::string& name, const std::string& model_unit);

}  // namespace chronofleet::detail
