// The plugin with which a worker reads the table that a command wrote.

#include <fmt/format.h>

#include <algorithm>
#include <chronofleet/model.hpp>
#include <span>
#include <sstream>

#include "core/names.hpp"
#include "data/sheet.hpp"
#include "data/units.hpp"
#include "input/text_file.hpp"

namespace chronofleet::detail {
namespace {

// "nan" and "inf" are no words, nor is what a format prints for a number that does not fit.
bool is_word(const Cell& cell) {
  char* end = nullptr;
  (void)std::strtod(cell.text.c_str(), &end);
  return !cell.missing && end == cell.text.c_str() &&
         std::ranges::any_of(cell.text,
                             [](unsigned char c) { return std::isalpha(c) != 0 || c > 127; });
}

// A person's notes below a table do no harm, but a program's may say that it gave up.
void refuse_other_lines(const std::filesystem::path& file, const Sheet& sheet) {
  if (const std::string ending = lower_case(file.extension().string());
      ending == ".xlsx" || ending == ".mat")
    return;
  std::istringstream text(read_text_file(file));
  std::size_t number = 0;
  for (std::string line; std::getline(text, line);) {
    const std::size_t first = line.find_first_not_of(" \t,;");
    ++number;
    if (number < sheet.lines.front() || first == std::string::npos || line[first] == '#' ||
        std::ranges::binary_search(sheet.lines, number))
      continue;
    throw InputError(fmt::format(
        "{}:{}: this is no row of the table: {:.200}. If the run is sound, begin the line with #.",
        sheet.file, number, line));
  }
}

// A column of words is left out. One with a value in the first of many rows alone is a number.
Outputs read_columns(const std::filesystem::path& file, const Table& units) {
  const Sheet sheet = read_sheet(file);
  refuse_other_lines(file, sheet);
  const SheetView place{.file = sheet.file,
                        .header_line = sheet.header_line,
                        .lines = {},
                        .columns = {},
                        .unit_notes = {}};
  const auto is_blank = [](const Cell& cell) { return cell.text.empty(); };
  Outputs outputs;
  for (const Column& column : sheet.columns) {
    std::span<const Cell> cells = column.cells;
    if (std::ranges::all_of(cells,
                            [&](const Cell& cell) { return is_blank(cell) || is_word(cell); }))
      continue;
    if (cells.size() > 2 && std::ranges::all_of(cells.subspan(1), is_blank)) cells = cells.first(1);
    if (outputs.contains(column.name)) {
      throw InputError(fmt::format("{}:{}: two columns are named '{}'. Rename one.", sheet.file,
                                   sheet.header_line, column.name));
    }
    const Value* unit = units.find(column.name);
    const Conversion convert =
        column.unit.empty() ? Conversion()
                            : conversion_of(place, {column.name, column.unit, cells}, column.name,
                                            unit != nullptr ? unit->text() : "");
    std::vector<double> values;
    values.reserve(cells.size());
    for (const Cell& cell : cells) {
      if (!cell.number) {
        throw InputError(
            fmt::format("{}:{}: '{}' is \"{:.80}\", which is no finite number. The run may have "
                        "diverged, or been cut short.",
                        sheet.file, sheet.lines[values.size()], column.name, cell.text));
      }
      values.push_back(convert(*cell.number));
    }
    outputs.set(column.name, values.size() == 1 ? Output(values[0]) : Output(std::move(values)));
  }
  return outputs;
}

}  // namespace

extern "C" const void* chronofleet_readers_v2() {
  static const auto reader = &read_columns;
  return static_cast<const void*>(&reader);
}

}  // namespace chronofleet::detail
