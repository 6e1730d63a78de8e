#include "data/measured_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <chronofleet/error.hpp>
#include <cmath>
#include <sstream>

#include "core/names.hpp"
#include "data/sheet_cells.hpp"
#include "data/units.hpp"

namespace chronofleet::detail {
namespace {

// "2024-05-17 13:05:09.25", with a space or a T, or the time of day alone. In seconds.
std::optional<long double> read_timestamp(std::string text) {
  std::ranges::replace(text, 'T', ' ');
  std::ranges::replace(text, ',', '.');
  if (text.ends_with('Z')) text.pop_back();
  if (text.find('-') == std::string::npos) text.insert(0, "1970-01-01 ");
  std::istringstream stream(text);
  std::chrono::sys_days day;
  std::chrono::nanoseconds time{};
  stream >> std::chrono::parse("%F ", day) >> std::chrono::parse("%T", time);
  if (stream.fail() || stream.peek() != EOF) return std::nullopt;
  using Seconds = std::chrono::duration<long double>;
  return (Seconds(day.time_since_epoch()) + Seconds(time)).count();
}

// Timestamps count from the first, which is a guess unless the user has chosen the column.
bool is_stamped(const ColumnView& column) {
  const auto first = std::ranges::find(column.cells, false, &Cell::missing);
  return column.chosen() && first != column.cells.end() && !first->number;
}

Series numbers_of(const SheetView& sheet, const ColumnView& column, bool is_time) {
  Series series;
  series.reserve(column.cells.size());
  std::optional<long double> origin;
  const bool stamped = is_time && is_stamped(column);
  for (const Cell& cell : column.cells) {
    std::optional<double> number = stamped ? std::nullopt : cell.number;
    const auto moment = is_time && !number ? read_timestamp(cell.text) : std::nullopt;
    if (stamped && moment) {
      origin = origin.value_or(*moment);
      number = static_cast<double>(*moment - *origin);
    }
    if (!cell.missing && !number) {
      const std::string remedy =
          !is_time ? fmt::format(R"(Correct it, or leave the cell empty. If it marks a gap, give )"
                                 R"(the file as {{ file = ..., missing = ["{}"] }}.)",
                                 cell.text)
          : moment && !column.chosen()
              ? fmt::format(
                    R"(Give times in seconds from the start; or, to count from the first )"
                    R"(row, give the file as {{ file = ..., columns = {{ time = "{}" }} }}.)",
                    column.name)
              : "Give times in seconds from the start.";
      throw InputError(fmt::format("{}:{}: '{}' in column '{}' is not a number. {}", sheet.file,
                                   sheet.lines[series.size()], cell.text, column.name, remedy));
    }
    series.push_back(number.value_or(std::nan("")));
  }
  return series;
}

std::vector<std::string> skipped_numbers(const Sheet& sheet) {
  const auto is_number = [](const std::string& text) {
    const auto [point, comma] = sheet_parts::read_number(text);
    return point || comma;
  };
  std::vector<std::string> warnings;
  for (const Aside& aside : sheet.asides) {
    if (aside.line > sheet.lines.back() && std::ranges::any_of(aside.cells, is_number))
      warnings.push_back(skipped_warning(sheet, aside));
  }
  return warnings;
}

std::string unit_in(const Table* units, const std::string& name) {
  const Value* unit = units != nullptr ? units->find(name) : nullptr;
  return unit != nullptr ? unit->text() : "";
}

void read_abscissa(const MeasuredSheet& matched, const Table* units, MeasuredTable& table) {
  const ColumnView& column = matched.view.columns[*matched.abscissa];
  const bool is_time = matched.along.empty() || is_time_name(matched.along);
  table.abscissas = numbers_of(matched.view, column, is_time);
  if (units == nullptr || matched.along.empty()) return;
  const std::string unit = unit_in(units, matched.along);
  const bool assumed = unit.empty() && is_time;
  ColumnView as_read = column;
  if (is_stamped(column)) as_read.unit = "s";
  const Conversion convert =
      conversion_of(matched.view, as_read, matched.along, assumed ? "s" : unit);
  std::ranges::transform(table.abscissas, table.abscissas.begin(), convert);
  if (assumed) table.assumed_scale = convert.scale;
}

void check_column(const MeasuredTable& table, const MeasuredSheet& matched, std::size_t j) {
  const Series& values = table.columns.at(matched.outputs[j]);
  if (std::ranges::all_of(values, [](double x) { return std::isnan(x); })) {
    throw InputError(fmt::format("{}:{}: column '{}' has no numbers. Fill it in, or remove it.",
                                 table.file, matched.view.header_line,
                                 matched.view.columns[j].name));
  }
  for (std::size_t i = 0; i < table.abscissas.size(); ++i) {
    if (std::isnan(table.abscissas[i]) && !std::isnan(values[i])) {
      throw InputError(fmt::format("{}:{}: this row has no {}. Fill it in.", table.file,
                                   table.lines[i], table.along.empty() ? "time" : table.along));
    }
  }
}

}  // namespace

MeasuredTable measure(const Sheet& sheet, const MeasuredSheet& matched, const Table* units) {
  const SheetView& view = matched.view;
  if (const auto statistic = find_statistic(view, true)) {
    throw InputError(fmt::format(
        "{}:{}: the row '{}' looks like a statistic of those above. Delete all such rows, or give "
        "it another label if it is a measurement.",
        view.file, view.lines[statistic->first], statistic->second));
  }
  MeasuredTable table{.file = view.file,
                      .lines = {view.lines.begin(), view.lines.end()},
                      .along = matched.along,
                      .lone = view.columns.size() == 1,
                      .warnings = skipped_numbers(sheet)};
  if (matched.abscissa) read_abscissa(matched, units, table);
  std::vector<std::string> unused;
  for (std::size_t j = 0; j < view.columns.size(); ++j) {
    const ColumnView& column = view.columns[j];
    const std::string& name = matched.outputs[j];
    if (name.empty()) {
      if (j != matched.abscissa && !matched.chosen &&
          !std::ranges::all_of(column.cells, &Cell::missing))
        unused.push_back("'" + column.name + "'");
      continue;
    }
    Series values = numbers_of(view, column, false);
    if (units != nullptr) {
      std::ranges::transform(values, values.begin(),
                             conversion_of(view, column, name, unit_in(units, name)));
    }
    table.columns.set(name, std::move(values));
    check_column(table, matched, j);
  }
  if (!unused.empty()) {
    table.warnings.push_back(
        fmt::format("{}: the model has no output for {}, so that is not fitted.", view.file,
                    join_words(unused)));
  }
  return table;
}

}  // namespace chronofleet::detail
