// The plugin with which a worker reads the table that a command wrote.

#include <fmt/format.h>

#include <algorithm>
#include <chronofleet/model.hpp>
#include <cmath>

#include "data/sheet.hpp"

namespace chronofleet::detail {
namespace {

// A column of one value is a number, and one of words is left out. Any other gap or word is NaN.
Outputs read_columns(const std::filesystem::path& file) {
  const Sheet sheet = read_sheet(file);
  Outputs outputs;
  for (Column column : sheet.columns) {
    std::vector<Cell>& cells = column.cells;
    while (!cells.empty() && cells.back().text.empty()) cells.pop_back();
    const auto is_word = [](const Cell& cell) {
      char* end = nullptr;
      (void)std::strtod(cell.text.c_str(), &end);
      return !cell.number && !cell.missing && *end != '\0';
    };
    if (std::ranges::all_of(cells, is_word)) continue;
    if (outputs.contains(column.name)) {
      throw InputError(fmt::format("{}:{}: two columns are named '{}'. Rename one.", sheet.file,
                                   sheet.header_line, column.name));
    }
    std::vector<double> values;
    values.reserve(cells.size());
    for (const Cell& cell : cells) values.push_back(cell.number.value_or(NAN));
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
