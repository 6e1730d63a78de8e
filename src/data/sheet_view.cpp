#include "data/sheet_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chronofleet/error.hpp>
#include <set>
#include <utility>

#include "core/names.hpp"
#include "data/sheet_cells.hpp"

namespace chronofleet::detail {
namespace {

using Expected = std::function<bool(const std::string&)>;
using Texts = std::vector<std::string>;

// 0 if these cannot be the names of columns.
std::size_t count_expected(const Texts& cells, const Expected& expected) {
  std::set<std::string> names;
  std::size_t count = 0;
  for (const std::string& cell : cells) {
    if (cell.empty()) continue;
    const std::string name = sheet_parts::split_heading(cell).name;
    if (!names.insert(lower_case(name)).second || sheet_parts::read_number(cell).point) return 0;
    count += expected(name);
  }
  return count;
}

// The units of a header further up are those of another table.
void name_columns(SheetView& view, const Texts& cells, bool further_down) {
  for (std::size_t j = 0; j < cells.size(); ++j) {
    auto [name, unit] = sheet_parts::split_heading(cells[j]);
    view.columns[j].name = name.empty() ? fmt::format("column {}", j + 1) : name;
    if (!unit.empty() || further_down) view.columns[j].unit = unit;
  }
}

bool is_listed(const Cell& cell, std::string_view list) {
  if (cell.number || cell.missing) return false;
  std::string label = lower_case(cell.text);
  std::erase_if(label, [](char c) { return sheet_parts::has_any({&c, 1}, " .:_-="); });
  return list.find(" " + label + " ") != std::string_view::npos;
}

bool is_headed(const ColumnView& column, const Value& heading) {
  if (!heading.is_text()) return heading == column.place;
  const auto [name, unit] = sheet_parts::split_heading(heading.text());
  return match_heading(column.name, {name}) && (unit.empty() || unit == column.unit);
}

void choose_columns(SheetView& view, const Table& chosen) {
  std::vector<ColumnView> columns;
  for (const auto& [name, heading] : chosen) {
    const auto is_it = [&](const ColumnView& column) { return is_headed(column, heading); };
    const auto count = std::ranges::count_if(view.columns, is_it);
    if (count != 1) {
      Texts headings;
      for (const ColumnView& column : view.columns) headings.push_back(column.name);
      const std::string text =
          heading.is_text() ? heading.text() : fmt::to_string(heading.integer());
      throw InputError(fmt::format(
          "{}:{}: {}", view.file, view.header_line,
          count > 1 ? fmt::format("several columns are named '{}'. Choose one by its number.", text)
                    : fmt::format("there is no column '{}'. {} If another line is the header, "
                                  "give it as 'header'.",
                                  text, suggest(text, headings))));
    }
    ColumnView& column = columns.emplace_back(*std::ranges::find_if(view.columns, is_it));
    column.heading = std::exchange(column.name, name);
  }
  std::ranges::copy_if(view.columns, std::back_inserter(columns), [&](const ColumnView& column) {
    return !match_heading(column.name, chosen.names()) &&
           std::ranges::none_of(chosen, [&](auto& one) { return is_headed(column, one.value); });
  });
  view.columns = std::move(columns);
}

}  // namespace

void SheetView::narrow(std::size_t first, std::size_t end) {
  for (std::size_t row = 0; row < first; ++row) {
    std::string line;
    for (const ColumnView& column : columns) line += column.cells[row].text + " ";
    sheet_parts::add_unit_note(line, unit_notes);
  }
  lines = lines.subspan(first, end - first);
  for (ColumnView& column : columns) column.cells = column.cells.subspan(first, end - first);
}

SheetView view_of(const Sheet& sheet, const DataFile& options, const Expected& known) {
  constexpr std::size_t most_rows_above = 40;
  const auto expected = [&](const std::string& name) {
    return known(name) || std::ranges::any_of(options.columns, [&name](const auto& one) {
             return one.value.is_text() &&
                    match_heading(name, {sheet_parts::split_heading(one.value.text()).name});
           });
  };
  SheetView view{sheet.file, sheet.header_line, sheet.lines, {}, sheet.unit_notes};
  std::size_t best = 0;
  for (const Column& column : sheet.columns) {
    view.columns.push_back({column.name, column.unit, column.cells, column.place});
    best += expected(column.name);
  }
  view.confirmed = best > 0 || !options.header.is_null();

  Texts header;
  const auto consider = [&](std::size_t line, const Texts& cells) {
    const std::size_t count = count_expected(cells, expected);
    // A title may well mention one output.
    if (!options.header.is_null() || count <= best ||
        count < std::min<std::size_t>(2, cells.size()))
      return;
    best = count;
    header = cells;
    view.header_line = line;
    view.confirmed = count > 1;
  };
  for (const Aside& aside : sheet.asides) {
    if (aside.line < sheet.lines.front()) consider(aside.line, aside.cells);
  }
  for (std::size_t row = 0; row + 1 < std::min(sheet.lines.size(), most_rows_above); ++row) {
    Texts cells;
    bool numbers = false;
    for (const Column& column : sheet.columns) {
      cells.push_back(column.cells[row].text);
      numbers = numbers || column.cells[row].number;
    }
    if (numbers && best > 0) break;
    if (!numbers) consider(sheet.lines[row], cells);
  }
  if (view.header_line > sheet.header_line) {
    std::string line;
    for (const Column& column : sheet.columns) line += column.name + " ";
    sheet_parts::add_unit_note(line, view.unit_notes);
  }
  name_columns(view, header, view.header_line > sheet.header_line);
  const auto first = std::ranges::upper_bound(sheet.lines, view.header_line) - sheet.lines.begin();
  if (!header.empty()) view.narrow(static_cast<std::size_t>(first), sheet.lines.size());
  choose_columns(view, options.columns);
  return view;
}

void set_given_units(SheetView& view, const DataFile& options, const Texts& names) {
  for (ColumnView& column : view.columns) {
    const auto suffix = sheet_parts::split_unit_suffix(column.heading);
    if (suffix && column.unit.empty() && !sheet_parts::has_any(suffix->unit, "()"))
      column.unit = suffix->unit;
  }
  for (const auto& [name, unit] : options.units) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      Texts valid = names;
      std::erase(valid, "");
      throw InputError(fmt::format("{}: 'units' names '{}', but no column is read as that. {}",
                                   view.file, name, suggest(name, valid)));
    }
    view.columns[static_cast<std::size_t>(found - names.begin())].unit = unit.text();
  }
}

bool only_words(const SheetView& view, std::size_t row) {
  bool any = false;
  for (const ColumnView& column : view.columns) {
    const Cell& cell = column.cells[row];
    if (cell.missing) continue;
    const std::size_t start = cell.text.find_first_not_of("+-.,<> ");
    if (cell.number || (start != std::string::npos && sheet_parts::is_digit(cell.text[start])))
      return false;
    any = true;
  }
  return any;
}

std::optional<std::pair<std::size_t, std::string>> find_statistic(const SheetView& view,
                                                                  bool extremes) {
  constexpr std::string_view moments =
      " mean average avg median std sd stdev stddev stdevs standarddeviation variance rms stderr"
      " standarderror total sum mittelwert standardabweichung summe moyenne écarttype Écarttype"
      " promedio média ";
  constexpr std::string_view ends = " min max minimum maximum ";
  const std::size_t rows = view.lines.size();
  for (const ColumnView& column : view.columns) {
    // Then these are the names of the cases.
    if (is_listed(column.cells[0], moments) || is_listed(column.cells[0], ends)) continue;
    for (std::size_t row = 2; row < rows; ++row) {
      const Cell& cell = column.cells[row];
      if (is_listed(cell, moments) || (extremes && row + 1 == rows && is_listed(cell, ends)))
        return std::pair(row, cell.text);
    }
    // A row's label is its first text; what follows are notes.
    if (!column.cells[0].number && !column.cells[0].missing) break;
  }
  return std::nullopt;
}

std::string skipped_warning(const Sheet& sheet, const Aside& aside) {
  return fmt::format(
      "{}:{}: '{:.60}' is left out, though it fits the table. If it is a row, move it in among "
      "the others; if not, start it with '# '.",
      sheet.file, aside.line, fmt::format("{}", fmt::join(aside.cells, ", ")));
}

std::optional<std::string> match_heading(const std::string& heading,
                                         const std::vector<std::string>& names) {
  const auto plain = [](const std::string& name) {
    std::string text = lower_case(name);
    std::erase_if(text, [](char c) { return c == ' ' || c == '-' || c == '_'; });
    return text;
  };
  auto found = std::ranges::find(names, heading);
  if (found == names.end()) found = std::ranges::find(names, plain(heading), plain);
  return found != names.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace chronofleet::detail
