#include "data/stored_sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

// A JSON value for each cell costs gigabytes for a long file, so a column is two strings. "texts"
// has a CR after each cell, which no cell holds. "numbers" has a space after each of its entries:
// '?' for a missing cell, nothing for text, '=' if the text spells the number, or else the number.
namespace chronofleet::detail {
namespace {

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const char* const first = text.data();
  const char* const last = first + text.size();
  const auto [end, error] = std::from_chars(first, last, value);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

Table write_column(const Column& column) {
  std::string texts;
  std::string numbers;
  for (const Cell& cell : column.cells) {
    if (cell.missing) {
      numbers += '?';
    } else {
      texts += cell.text;
      if (cell.number)
        numbers += plain_number(cell.text) == cell.number ? "=" : fmt::format("{}", *cell.number);
    }
    texts += '\r';
    numbers += ' ';
  }
  Table table{{"name", column.name}, {"unit", column.unit}, {"place", column.place}};
  table.set("texts", std::move(texts));
  table.set("numbers", std::move(numbers));
  return table;
}

Column read_column(const Table& table, std::size_t rows) {
  Column column{table.at("name").text(), table.at("unit").text(), {}};
  if (const Value* place = table.find("place"))
    column.place = static_cast<std::size_t>(place->integer());
  column.cells.reserve(rows);
  if (const Value* cells = table.find("cells")) {
    // Format 1 also has this form: [text, number], with a null text if it is missing.
    for (const Value& cell : cells->list()) {
      const Value& text = cell.list().at(0);
      const Value& number = cell.list().at(1);
      column.cells.push_back({text.is_null() ? "" : text.text(),
                              number.is_null() ? std::nullopt : std::optional(number.number()),
                              text.is_null()});
    }
    return column;
  }
  std::string_view texts = table.at("texts").text();
  for (std::string_view numbers = table.at("numbers").text(); !numbers.empty();) {
    const std::string_view text = take_until(texts, '\r');
    const std::string_view number = take_until(numbers, ' ');
    column.cells.push_back(
        {std::string(text), plain_number(number == "=" ? text : number), number == "?"});
  }
  return column;
}

}  // namespace

Table write_sheet(const Sheet& sheet) {
  List columns;
  for (const Column& column : sheet.columns) columns.emplace_back(write_column(column));
  List asides;
  for (const auto& [line, remark, cells] : sheet.asides) {
    asides.emplace_back(
        Table{{"line", line}, {"remark", remark}, {"cells", List(cells.begin(), cells.end())}});
  }
  Table table{{"file", sheet.file}, {"header_line", sheet.header_line}, {"asides", asides}};
  table.set("unit_notes", List(sheet.unit_notes.begin(), sheet.unit_notes.end()));
  table.set("lines", List(sheet.lines.begin(), sheet.lines.end()));
  table.set("columns", std::move(columns));
  return table;
}

Sheet read_stored_sheet(const Table& table) {
  const auto line_of = [](const Value& line) { return static_cast<std::size_t>(line.integer()); };
  Sheet sheet;
  sheet.file = table.at("file").text();
  sheet.header_line = line_of(table.at("header_line"));
  for (const Value& line : table.at("lines").list()) sheet.lines.push_back(line_of(line));
  for (const Value& column : table.at("columns").list())
    sheet.columns.push_back(read_column(column.table(), sheet.lines.size()));
  for (const Value& stored : table.contains("asides") ? table.at("asides").list() : List()) {
    Aside& aside = sheet.asides.emplace_back();
    aside.line = line_of(stored.table().at("line"));
    aside.remark = stored.table().at("remark").boolean();
    for (const Value& cell : stored.table().at("cells").list()) aside.cells.push_back(cell.text());
  }
  for (const Value& note : table.contains("unit_notes") ? table.at("unit_notes").list() : List())
    sheet.unit_notes.push_back(note.text());
  return sheet;
}

}  // namespace chronofleet::detail
