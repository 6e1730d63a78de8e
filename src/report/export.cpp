#include "report/export.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "core/json.hpp"

namespace chronofleet::detail {
namespace {

// A spreadsheet would run text that starts like a formula; an apostrophe keeps it text.
std::string text_cell(std::string text) {
  const bool signed_number = text.size() > 1 &&
                             text.find_first_not_of("0123456789.", 1) == std::string::npos &&
                             (text[0] == '-' || text[0] == '+');
  if (text.find_first_of("=+-@\t\r") == 0 && !signed_number) text.insert(0, "'");
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string cell(const Value* value) {
  if (value == nullptr || value->is_null()) return "";
  if (value->is_number()) return to_json(*value);
  return text_cell(value->is_text() ? value->text() : to_json(*value));
}

// A traceback ends with its cause.
std::string last_line(const std::string& text) {
  const std::size_t end = text.find_last_not_of('\n') + 1;
  const std::size_t start = text.rfind('\n', end == 0 ? 0 : end - 1) + 1;
  return text.substr(start, end > start ? end - start : 0);
}

struct Columns {
  explicit Columns(const StoreReader& store) {
    store.scan(false, [this](const Row& row) {
      for (const auto& entry : row.trial.params) params.set(entry.name, true);
      for (const auto& [name, output] : row.trial.outputs) {
        if (std::holds_alternative<double>(output)) outputs.set(name, true);
      }
      objective = objective || row.trial.objective;
    });
  }

  // A name that is taken gets a prefix, so that every column has its own.
  [[nodiscard]] std::string header() const {
    std::vector<std::string> taken{"trial", "status"};
    std::string line = "trial,status";
    const auto add = [&](std::string name, const char* prefix) {
      while (std::ranges::count(taken, name) > 0) name.insert(0, prefix);
      line += "," + text_cell(taken.emplace_back(name));
    };
    for (const std::string& name : params.names()) add(name, "params.");
    for (const std::string& name : outputs.names()) add(name, "outputs.");
    if (objective) add("objective", "trial.");
    add("error", "trial.");
    return line + '\n';
  }

  Named<bool> params;
  Named<bool> outputs;
  bool objective = false;
};

Table to_table(const TrialRecord& t) {
  List reports;
  for (const Report& report : t.reports)
    reports.emplace_back(
        Table{{"step", report.step}, {"metrics", detail::to_table(report.metrics)}});
  return {{"trial", t.number},
          {"status", std::string(to_string(t.status))},
          {"params", t.params},
          {"outputs", detail::to_table(t.outputs)},
          {"objective", t.objective ? Value(*t.objective) : Value()},
          {"error", t.error.empty() ? Value() : t.error},
          {"log", t.log},
          {"reports", std::move(reports)},
          {"point", t.point},
          {"attempt", t.attempt},
          {"seed", t.seed},
          {"fingerprint", t.fingerprint},
          {"worker", t.worker},
          {"started", t.started},
          {"seconds", t.seconds}};
}

}  // namespace

void export_csv(const StoreReader& store, std::ostream& out) {
  const Columns columns(store);
  out << columns.header();
  store.scan(false, [&](const Row& row) {
    if (row.pending) return;
    const TrialRecord& trial = row.trial;
    std::string line = fmt::format("{},{}", trial.number, to_string(trial.status));
    for (const auto& column : columns.params) line += "," + cell(trial.params.find(column.name));
    for (const auto& column : columns.outputs) {
      const auto* number = std::get_if<double>(trial.outputs.find(column.name));
      line += "," + (number != nullptr ? to_json(*number) : "");
    }
    if (columns.objective) line += "," + (trial.objective ? to_json(*trial.objective) : "");
    out << line << ',' << text_cell(last_line(trial.error)) << '\n';
  });
}

void export_json(const StoreReader& store, std::ostream& out) {
  const char* separator = "\n";
  out << '[';
  store.scan(true, [&](const Row& row) {
    if (!row.pending) out << std::exchange(separator, ",\n") << to_json(to_table(row.trial));
  });
  out << "\n]\n";
}

}  // namespace chronofleet::detail
