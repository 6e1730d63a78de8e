#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "data/csv/sheet_rows.hpp"

namespace chronofleet::detail {

/// One sheet of an xlsx workbook (ECMA-376). FreeXL would read an error such as #N/A as 0, drop
/// inline texts, and take another sheet's cells once the sheets have been reordered.
class Worksheet {
 public:
  /// With no `name`, the only sheet that has cells. Throws InputError.
  Worksheet(const std::filesystem::path& path, const std::string& name);
  Worksheet(const Worksheet&) = delete;
  Worksheet& operator=(const Worksheet&) = delete;
  ~Worksheet();

  [[nodiscard]] std::size_t size() const;
  /// From that row on. Dates, times, percentages and labelled numbers are texts, as in a CSV file
  /// of the sheet.
  [[nodiscard]] sheet_parts::RowSource rows(std::size_t first) const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace chronofleet::detail
