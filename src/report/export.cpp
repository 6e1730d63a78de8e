#include "report/export.hpp"

#include <algorithm>
#include <ostream>
#include <utility>

#include "core/json.hpp"
#include "core/knots.hpp"
#include "report/causes.hpp"

namespace chronofleet::detail {
namespace {

// A spreadsheet would run text that starts like a formula; an apostrophe keeps it text.
std::string text_cell(std::string text) {
  const bool signed_number = text.size() > 1 &&
                             text.find_first_not_of("0123456789.", 1) == std::string::npos &&
                             (text[0] == '-' || text[0] == '+');
  // Text that looks guarded already gets one more, so that it can be read back.
  const std::size_t start = text.find_first_of("=+-@\t\r");
  if (start != std::string::npos && start == text.find_first_not_of('\'') && !signed_number)
    text.insert(0, "'");
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string cell(const Value& value) {
  if (value.is_null()) return "";
  if (value.is_number()) return to_json(value);
  return text_cell(value.is_text() ? value.text() : to_json(value));
}

// The model's versions count from 1. Null for a trial that never reached the model.
Value version_of(const TrialRecord& trial, const std::vector<std::string>& fingerprints) {
  const auto found = std::ranges::find(fingerprints, trial.fingerprint);
  return found != fingerprints.end() ? Value(found - fingerprints.begin() + 1) : Value();
}

struct Columns {
  Columns(const StoreReader& store, LimitJudge limits)
      : judge(std::move(limits)), fingerprints(store.fingerprints()) {
    bool differs = false;
    store.scan(judge.reads_arrays, [&](const Row& row) {
      for (const auto& entry : by_knot(row.trial.params)) params.set(entry.name, true);
      for (const auto& [name, output] : row.trial.outputs) {
        if (std::holds_alternative<double>(output)) outputs.set(name, true);
      }
      for (const auto& entry : labels_of(row)) labels.set(entry.name, true);
      objective = objective || row.trial.objective;
      const auto* own = std::get_if<double>(row.trial.outputs.find("objective"));
      differs =
          differs || (row.trial.objective && (own == nullptr || *own != *row.trial.objective));
      limited = limited || (!row.pending && !judge.verdict(row.trial).is_null());
      grouped = grouped || row.trial.point != row.trial.number;
    });
    // An objective that is a Python function is among the outputs already.
    objective = objective && (differs || params.contains("objective"));
  }

  // A name that is taken gets a prefix. The user's come before all of ours but the first two.
  [[nodiscard]] List names() const {
    List names{"trial", "status"};
    const auto add = [&names](std::string name, const char* prefix) {
      while (std::ranges::count(names, Value(name)) > 0) name.insert(0, prefix);
      names.emplace_back(std::move(name));
    };
    for (const std::string& name : params.names()) add(name, "params.");
    for (const std::string& name : outputs.names()) add(name, "outputs.");
    if (objective) add("objective", "trial.");
    if (limited) add("limits", "trial.");
    if (grouped) add("point", "trial.");
    for (const std::string& name : labels.names()) add(name, "trial.");
    if (fingerprints.size() > 1) add("version", "trial.");
    add("error", "trial.");
    return names;
  }

  [[nodiscard]] List row(const Row& stored) const {
    const TrialRecord& trial = stored.trial;
    List row{trial.number, std::string(to_string(trial.status))};
    const Table flat = by_knot(trial.params);
    for (const auto& column : params) {
      const Value* value = flat.find(column.name);
      row.push_back(value != nullptr ? *value : Value());
    }
    for (const auto& column : outputs) {
      const auto* number = std::get_if<double>(trial.outputs.find(column.name));
      row.push_back(number != nullptr ? *number : Value());
    }
    if (objective) row.push_back(trial.objective ? *trial.objective : Value());
    if (limited) row.push_back(judge.verdict(trial));
    if (grouped) row.emplace_back(trial.point);
    const Table own = labels_of(stored);
    for (const auto& column : labels)
      row.push_back(own.contains(column.name) ? own.at(column.name) : Value());
    if (fingerprints.size() > 1) row.push_back(version_of(trial, fingerprints));
    row.push_back(trial.error.empty() ? Value() : cause_of(trial.error, trial.log));
    return row;
  }

  LimitJudge judge;
  std::vector<std::string> fingerprints;
  Named<bool> params;
  Named<bool> outputs;
  Named<bool> labels;
  bool objective = false;
  bool limited = false;
  bool grouped = false;
};

Table to_table(const Row& row, const std::vector<std::string>& fingerprints) {
  const TrialRecord& t = row.trial;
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
          {"labels", labels_of(row)},
          {"attempt", t.attempt},
          {"seed", t.seed},
          {"fingerprint", t.fingerprint},
          {"version", version_of(t, fingerprints)},
          {"worker", t.worker},
          {"started", t.started},
          {"seconds", t.seconds}};
}

}  // namespace

Table labels_of(const Row& row) {
  const Value* labels = row.note.find("labels");
  return labels != nullptr ? labels->table() : Table();
}

void tabulate(const StoreReader& store, const LimitJudge& judge,
              const std::function<void(const List&)>& visit) {
  const Columns columns(store, judge);
  visit(columns.names());
  store.scan(judge.reads_arrays, [&](const Row& row) {
    if (!row.pending) visit(columns.row(row));
  });
}

void export_csv(const StoreReader& store, const LimitJudge& judge, std::ostream& out) {
  tabulate(store, judge, [&out](const List& row) {
    for (const char* separator = ""; const Value& value : row)
      out << std::exchange(separator, ",") << cell(value);
    out << '\n';
  });
}

void export_json(const StoreReader& store, const LimitJudge& judge, std::ostream& out) {
  const std::vector<std::string> fingerprints = store.fingerprints();
  const char* separator = "\n";
  out << '[';
  store.scan(true, [&](const Row& row) {
    if (row.pending) return;
    Table trial = to_table(row, fingerprints);
    if (Value verdict = judge.verdict(row.trial); !verdict.is_null())
      trial.set("limits", std::move(verdict));
    out << std::exchange(separator, ",\n") << to_json(std::move(trial));
  });
  out << "\n]\n";
}

}  // namespace chronofleet::detail
