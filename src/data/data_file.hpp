#pragma once

#include <chronofleet/value.hpp>
#include <string>

namespace chronofleet::detail {

/// A file of measurements or cases, and how to read it. Each field is the key of the same name in
/// docs/reference/data-files.md.
struct DataFile {
  std::string file{};
  /// Of a workbook; or a MAT file's variable.
  std::string sheet{};
  /// Its line, from 1; or false if there is none.
  Value header{};
  /// By the model's name: a heading, or a column's number from 1.
  Table columns{};
  /// By the model's name: the unit of that column in the file.
  Table units{};
  /// Numbers or texts that stand for no value.
  List missing{};
  std::string encoding{};
};

}  // namespace chronofleet::detail
