#include "data/measured_sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/sheet_cells.hpp"
#include "numerics/time_series.hpp"

namespace chronofleet::detail {
namespace {

using sheet_parts::split_unit_suffix;

bool is_expected(const std::string& name, const Returned& returned) {
  const auto fits = [&](const std::string& text) {
    return is_time_name(text) || match_heading(text, returned.names);
  };
  const auto split = split_unit_suffix(name);
  return fits(name) || (split && fits(split->name));
}

bool is_seconds(std::string_view unit) {
  return unit == "s" || unit == "sec" || unit == "ms" || unit == "us" || unit == "µs";
}

// "time" is the time whatever the model returns. Its other names may be those of outputs.
std::optional<std::size_t> find_time(SheetView& view, const Returned& returned) {
  if (view.columns.size() < 2) return std::nullopt;
  const auto is_time = [&](const std::string& name) {
    return is_time_name(name) &&
           match_heading(name, returned.names).value_or(returned.clock) == returned.clock;
  };
  std::optional<std::size_t> found;
  // A single letter may be a thickness or a temperature, so any longer name goes first.
  int best = 0;
  for (std::size_t j = 0; j < view.columns.size(); ++j) {
    ColumnView& column = view.columns[j];
    if (match_heading(column.name, {"time"})) return j;
    const auto split = split_unit_suffix(column.name);
    const bool suffixed = split && is_time(split->name) && is_seconds(split->unit) &&
                          !match_heading(column.name, returned.names);
    if (suffixed && column.unit.empty()) column.unit = split->unit;
    const int rank = !suffixed && !is_time(column.name) ? 0 : column.name.size() == 1 ? 1 : 2;
    if (rank > best) {
      best = rank;
      found = j;
    }
  }
  return found;
}

// Loggers write several lines of headings. Where rows have times, leaving one out moves no other.
void drop_rows_of_words(SheetView& view, bool timed) {
  std::size_t first = 0;
  std::size_t end = view.lines.size();
  for (; first + 1 < end && only_words(view, first); ++first) {
    const auto is_unit = [first](const ColumnView& column) {
      return column.cells[first].missing || sheet_parts::is_unit(column.cells[first].text);
    };
    if (!timed && !std::ranges::all_of(view.columns, is_unit)) break;
    for (ColumnView& column : view.columns) {
      if (!column.unit.empty() || !is_unit(column) || column.cells[first].missing) continue;
      const auto [name, unit] = sheet_parts::split_heading(column.cells[first].text);
      column.unit = name.empty() ? unit : column.cells[first].text;
    }
  }
  const bool unlabelled = view.columns.size() > 1 && view.columns[0].cells[first].number;
  while ((timed || unlabelled) && first + 1 < end && only_words(view, end - 1)) --end;
  view.narrow(first, end);
}

// In numbers, or as a clock writes it. Rounding may make some neighbours equal.
bool rises(std::span<const Cell> cells) {
  const Cell* last = nullptr;
  std::size_t steps = 0;
  for (const Cell& cell : cells) {
    if (cell.missing) continue;
    if (!cell.number &&
        !(sheet_parts::is_digit(cell.text[0]) && sheet_parts::has_any(cell.text, ":")))
      return false;
    if (last != nullptr) {
      const auto order = cell.number ? cell.number <=> last->number : cell.text <=> last->text;
      if (std::is_lt(order)) return false;
      steps += std::is_gt(order) || !cell.number;
    }
    last = &cell;
  }
  return steps > 1 && 2 * steps >= cells.size();
}

bool is_counter(std::span<const Cell> cells) {
  const double first = std::floor(cells[0].number.value_or(0));
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i].missing && cells[i].number != first + static_cast<double>(i)) return false;
  }
  return true;
}

// To within the few digits that a file may keep.
bool has_times(std::span<const Cell> cells, const Series& times) {
  if (cells.size() != times.size()) return false;
  const double slack = 0.25 * (times.back() - times.front()) / static_cast<double>(times.size());
  return std::ranges::equal(cells, times, [slack](const Cell& cell, double time) {
    return cell.number && std::abs(*cell.number - time) <= slack;
  });
}

void find_abscissa(MeasuredSheet& sheet, std::optional<std::size_t> time,
                   const Returned& returned) {
  std::vector<std::string>& outputs = sheet.outputs;
  const auto take = [&](const std::string& name) {
    const auto found = std::ranges::find(outputs, name);
    if (found == outputs.end() || std::ranges::count(outputs, "") + 2 > std::ssize(outputs))
      return false;
    found->clear();
    sheet.abscissa = found - outputs.begin();
    sheet.along = name;
    return true;
  };
  const std::string& along = returned.along;
  if (!along.empty() && take(along)) return;
  if (!along.empty() && !(time && along == returned.clock) && sheet.view.lines.size() > 1) {
    throw InputError(fmt::format(
        "{}:{}: there is no column for '{}' beside one to fit, and 'along' names it. Choose it, as "
        "in {{ file = ..., columns = {{ {} = \"...\" }} }}.",
        sheet.view.file, sheet.view.header_line, along, along));
  }
  if ((!time || returned.clock.empty()) && std::ranges::any_of(returned.invariants, take)) return;
  sheet.abscissa = time;
  sheet.along = time ? returned.clock : "";
}

void leave_unchosen(MeasuredSheet& sheet) {
  const std::vector<ColumnView>& columns = sheet.view.columns;
  for (std::size_t j = 0; j < columns.size(); ++j)
    sheet.chosen = sheet.chosen || (columns[j].chosen() && j != sheet.abscissa);
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (sheet.chosen && !columns[j].chosen()) sheet.outputs[j].clear();
    if (sheet.outputs[j].empty() && j != sheet.abscissa) continue;
    if (std::ranges::count(columns, columns[j].name, &ColumnView::name) > 1) {
      throw InputError(
          fmt::format("{}:{}: several columns are named '{}'. Choose one by number in 'columns'.",
                      sheet.view.file, sheet.view.header_line, columns[j].name));
    }
  }
}

}  // namespace

Returned returned_by(const Outputs& outputs) { return {outputs.names(), clock_of(outputs)}; }

bool is_time_heading(std::string_view heading) {
  return is_expected(sheet_parts::split_heading(heading).name, {});
}

MeasuredSheet match_columns(const Sheet& sheet, const DataFile& options, const Returned& returned) {
  MeasuredSheet matched{view_of(
      sheet, options, [&](const std::string& name) { return is_expected(name, returned); })};
  SheetView& view = matched.view;
  std::vector<std::string>& outputs = matched.outputs;
  const std::optional<std::size_t> time = find_time(view, returned);
  drop_rows_of_words(view, time || !returned.along.empty() || !returned.invariants.empty());
  for (const ColumnView& column : view.columns) {
    outputs.push_back(
        outputs.size() == time ? "" : match_heading(column.name, returned.names).value_or(""));
  }
  // Only now, so that "force_N" never takes the place of a column "force".
  for (std::size_t j = 0; j < outputs.size(); ++j) {
    ColumnView& column = view.columns[j];
    const auto split =
        j == time || !outputs[j].empty() ? std::nullopt : split_unit_suffix(column.name);
    const auto name = split ? match_heading(split->name, returned.names) : std::nullopt;
    if (!name || *name == returned.clock || std::ranges::count(outputs, *name) > 0) continue;
    if (!column.unit.empty() && column.unit != split->unit) continue;
    outputs[j] = *name;
    column.unit = split->unit;
  }
  find_abscissa(matched, time, returned);
  leave_unchosen(matched);
  std::vector<std::string> names = outputs;
  if (matched.abscissa)
    names[*matched.abscissa] = options.units.contains(matched.along) ? matched.along : "time";
  set_given_units(view, options, names);
  return matched;
}

void check_spare_columns(const MeasuredSheet& sheet, const Outputs& outputs) {
  const Series* clock = clock_values(outputs);
  if (clock == nullptr) return;
  const Series& times = *clock;
  const SheetView& view = sheet.view;
  const std::vector<std::string>& fitted = sheet.outputs;
  const auto is_history = [&](const std::string& name) {
    const auto* values = std::get_if<Series>(outputs.find(name));
    return values != nullptr && values->size() == times.size();
  };
  if (sheet.abscissa || std::ranges::none_of(fitted, is_history)) return;
  const ColumnView* suspect = nullptr;
  for (std::size_t j = 0; j < fitted.size(); ++j) {
    const ColumnView& column = view.columns[j];
    if (!fitted[j].empty()) continue;
    if (has_times(column.cells, times)) return;
    if (suspect == nullptr && rises(column.cells) && !is_counter(column.cells)) suspect = &column;
  }
  if (suspect == nullptr) return;
  throw InputError(fmt::format(
      "{}:{}: no column is named 'time', but '{}' rises as times do, and differs from the model's. "
      "Name it 'time', in the file or with columns = {{ time = \"{}\" }}, or delete it to match "
      "the "
      "rows by position.",
      view.file, view.header_line, suspect->name, suspect->name));
}

}  // namespace chronofleet::detail
