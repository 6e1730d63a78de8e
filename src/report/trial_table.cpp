#include "report/trial_table.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/knots.hpp"
#include "core/random.hpp"
#include "report/causes.hpp"
#include "report/encoding.hpp"
#include "report/export.hpp"
#include "report/format.hpp"

namespace chronofleet::detail {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t most_cells = 1'600'000;
constexpr std::size_t most_columns_of_a_role = 200;
constexpr std::size_t failures_pinned = 500;
constexpr std::size_t most_pinned = 2000;
// Scales a pinned row's lot, so that it goes only when such rows alone are too many.
constexpr double favour = 1e-9;
constexpr std::size_t longest_text = 300;
constexpr std::size_t most_text_of_a_column = 200'000;
constexpr std::size_t most_text_of_the_model = 400'000;

// Uniform in [0, 1). Every n-th trial instead would fall in step with groups and designs.
double lot_of(std::int64_t number) {
  return static_cast<double>(mix(static_cast<std::uint64_t>(number)) >> 11U) * 0x1p-53;
}

template <class Number>
void append_as(const std::vector<double>& cells, std::string& bytes) {
  std::size_t at = bytes.size();
  bytes.resize(at + cells.size() * sizeof(Number));
  for (const double cell : cells) {
    const auto number = std::is_integral_v<Number> && std::isnan(cell)
                            ? std::numeric_limits<Number>::max()
                            : static_cast<Number>(cell);
    std::memcpy(&bytes[at], &number, sizeof(Number));
    at += sizeof(Number);
  }
}

// In the narrowest type that serves. Unless `exact`, that is to six digits of the column's range.
const char* append_cells(const std::vector<double>& cells, bool exact, std::string& bytes) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  bool whole = true;
  bool fits_float = true;
  for (const double cell : cells) {
    if (std::isnan(cell)) continue;
    low = std::min(low, cell);
    high = std::max(high, cell);
    whole = whole && cell == std::floor(cell);
    fits_float = fits_float && (cell == 0 || (std::abs(cell) > 1e-37 && std::abs(cell) < 1e38));
  }
  const double largest = std::max(-low, high);
  if (whole && low >= 0 && high < 255) {
    append_as<std::uint8_t>(cells, bytes);
    return "u8";
  }
  if (whole && low >= 0 && high < 65535) {
    append_as<std::uint16_t>(cells, bytes);
    return "u16";
  }
  if (whole ? largest < 0x1p24 : !exact && fits_float && high - low > 1e-2 * largest) {
    append_as<float>(cells, bytes);
    return "f32";
  }
  append_as<double>(cells, bytes);
  return "f64";
}

}  // namespace

double TrialTable::place_of(Column& column, std::string text) {
  if (text.size() > longest_text) text = text.substr(0, longest_text) + "...";
  const bool ours = column.role == "own";
  const bool full = column.text_bytes > most_text_of_a_column ||
                    (!ours && model_text_bytes_ > most_text_of_the_model);
  if (full && !column.places.contains(text)) text = "(see the export)";
  const auto [entry, added] =
      column.places.try_emplace(text, static_cast<double>(column.texts.size()));
  if (added) {
    const std::size_t bytes = inert_json(text).size() + 1;
    column.text_bytes += bytes;
    model_text_bytes_ += ours ? 0 : bytes;
    column.texts.push_back(std::move(text));
  }
  return entry->second;
}

void TrialTable::set(const std::string& role, const std::string& name, const Value& value) {
  // Most rows have the columns of the last, in the same order.
  std::size_t at = next_column_;
  if (at >= columns_.size() || columns_[at].name != name || columns_[at].role != role) {
    const std::string key = role + " " + name;
    if (!positions_.contains(key)) {
      if (columns_by_role_[role]++ >= most_columns_of_a_role) {
        columns_left_out_ = true;
        return;
      }
      positions_[key] = columns_.size();
      columns_.push_back({role, name});
    }
    at = positions_.at(key);
  }
  next_column_ = at + 1;
  Column& column = columns_[at];
  column.cells.resize(numbers_.size(), missing);
  if (value.is_null()) return;
  if (value.is_number() && column.texts.empty()) {
    column.cells.back() = std::isfinite(value.number()) ? value.number() : missing;
    return;
  }
  if (column.texts.empty()) {  // A choice may mix numbers and text.
    for (double& cell : column.cells)
      cell = std::isnan(cell) ? cell : place_of(column, brief(cell));
  }
  column.cells.back() = place_of(column, value.is_text() ? value.text() : brief(value));
}

bool TrialTable::pins(const TrialRecord& trial) const {
  return pinned_ < most_pinned && pinned_points_.contains(trial.point);
}

bool TrialTable::wants(const TrialRecord& trial) const {
  return lot_of(trial.number) < share_kept_ || pins(trial) ||
         (!trial.error.empty() && failures_ < failures_pinned);
}

void TrialTable::add(const Row& row, const Named<Table>& derived) {
  const TrialRecord& trial = row.trial;
  double lot = lot_of(trial.number);
  if (pins(trial)) {
    lot *= pinned_++ == 0 ? 0 : favour;
  } else if (!trial.error.empty() && failures_++ < failures_pinned) {
    lot *= favour;
  }
  lots_.push_back(lot);
  numbers_.push_back(trial.number);
  next_column_ = 0;
  set("own", "status", std::string(to_string(trial.status)));
  set("own", "objective", trial.objective ? Value(*trial.objective) : Value());
  set("own", "worker", trial.started > 0 ? Value(trial.worker) : Value());
  set("own", "seconds", trial.seconds);
  const bool explained = !trial.error.empty();
  const std::string cause = cause_of(trial.error, trial.log);
  set("own", "error", explained ? cause : Value());
  set("own", "kind", explained ? kind_of_cause(cause) : Value());
  for (const auto& [name, value] : by_knot(trial.params)) set("param", name, value);
  for (const auto& [name, output] : trial.outputs) {
    if (const auto* number = std::get_if<double>(&output)) set("output", name, *number);
  }
  for (const auto& [name, value] : labels_of(row)) set("label", name, value);
  for (const auto& [role, values] : derived) {
    for (const auto& [name, value] : values) set(role, name, value);
  }

  if (numbers_.size() % 256 == 0 && numbers_.size() * columns_.size() > most_cells) thin(0.8);
}

bool TrialTable::thin(double share) {
  share_kept_ *= share;
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < numbers_.size(); ++i) {
    if (lots_[i] <= share_kept_) kept.push_back(i);
  }
  if (kept.size() == numbers_.size()) return false;
  const auto keep = [&kept](auto& cells) {
    for (std::size_t i = 0; i < kept.size(); ++i) cells[i] = cells[kept[i]];
    cells.resize(kept.size());
  };
  for (Column& column : columns_) {
    column.cells.resize(numbers_.size(), missing);
    keep(column.cells);
  }
  keep(lots_);
  keep(numbers_);
  return true;
}

TrialTable::Packed TrialTable::pack_all(bool exact) const {
  Packed packed;
  List columns;
  const auto append = [&](const Column& column) {
    const std::vector<double>& cells = column.cells;
    if (std::ranges::all_of(cells, [](double cell) { return std::isnan(cell); })) return;
    Table layout{{"role", column.role}, {"name", column.name}};
    if (!column.texts.empty()) layout.set("texts", List(column.texts.begin(), column.texts.end()));
    if (std::ranges::count(cells, cells.front()) == std::ssize(cells)) {
      layout.set("constant", cells.front());
    } else {
      packed.bytes.resize((packed.bytes.size() + 7) / 8 * 8);  // Typed arrays must be aligned.
      layout.set("offset", packed.bytes.size());
      layout.set("type", append_cells(cells, exact, packed.bytes));
    }
    columns.emplace_back(std::move(layout));
  };
  Column numbers{"own", "trial"};
  for (const std::int64_t number : numbers_) numbers.cells.push_back(static_cast<double>(number));
  append(numbers);
  for (const Column& column : columns_) append(column);
  packed.layout = {{"rows", numbers_.size()},
                   {"columns", std::move(columns)},
                   {"columns_left_out", columns_left_out_}};
  return packed;
}

std::size_t TrialTable::text_bytes() const {
  std::size_t bytes = 0;
  for (const Column& column : columns_) bytes += column.name.size() + column.text_bytes;
  return bytes;
}

TrialTable::Packed TrialTable::pack(std::size_t most_bytes) {
  for (Column& column : columns_) column.cells.resize(numbers_.size(), missing);
  const bool exact = numbers_.size() * columns_.size() * sizeof(double) < most_bytes / 2;
  for (;;) {
    Packed packed = pack_all(exact);
    const double room =
        static_cast<double>(most_bytes) / static_cast<double>(packed.bytes.size() + 1);
    if (room >= 1) return packed;
    for (bool fewer = false; !fewer;) fewer = thin(0.97 * room);
  }
}

}  // namespace chronofleet::detail
