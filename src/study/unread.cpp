#include "study/unread.hpp"

#include <algorithm>

#include "core/expression.hpp"
#include "report/text.hpp"
#include "study/plan/study_table.hpp"

namespace chronofleet::detail {
namespace {

// A parameter may be there for the study's own formulas, as a price is.
std::set<std::string> names_in_formulas(const Study& study) {
  const Table options = to_table(study).at(workflow_name(study)).table();
  std::set<std::string> names;
  const auto add = [&names](const Value& text) {
    if (!text.is_text()) return;
    try {
      for (const Expression formula("", text.text()); const std::string& name : formula.names())
        names.insert(name.substr(0, name.find('[')));
    } catch (const InputError&) {
      return;  // It is the name of an output.
    }
  };
  for (const std::string& constraint : study.constraints) add(constraint);
  for (const char* key : {"objective", "objectives", "misfit", "limits"}) {
    const Value* given = options.find(key);
    if (given == nullptr) continue;
    add(*given);
    if (given->is_list()) std::ranges::for_each(given->list(), add);
    for (const auto& entry : given->is_table() ? given->table() : Table()) add(entry.name);
  }
  return names;
}

// Each of these would speak of a spread, or a setting, that the model never saw.
void withhold_verdicts(Table& summary) {
  for (const char* key :
       {"all_limits", "check", "failure_probability", "failure_ci", "reliability_index"}) {
    if (summary.contains(key)) summary.set(key, {});
  }
  if (const Value* limits = summary.find("limits")) {
    Table none;
    for (const std::string& limit : limits->table().names()) none.set(limit, {});
    summary.set("limits", std::move(none));
  }
  if (const Value* verdict = summary.find("identifiable"); verdict != nullptr && *verdict == true)
    summary.set("identifiable", {});
  if (summary.contains("converged")) summary.set("converged", false);
}

}  // namespace

void UnreadParameters::add(const TrialRecord& trial, const Table& note) {
  if (trial.status != Status::complete) return;
  const Value* unread = note.find(key);
  for (const auto& parameter : trial.params) {
    if (const Value* hint = unread != nullptr ? unread->table().find(parameter.name) : nullptr) {
      if (!suspects_.contains(parameter.name) || hint->list().at(1) == true)
        suspects_.set(parameter.name, *hint);
      if (!parameter.value.is_text()) continue;
      if (texts_.try_emplace(parameter.name, parameter.value.text()).first->second !=
          parameter.value.text())
        varied_.insert(parameter.name);
    } else {
      read_.insert(parameter.name);
    }
  }
}

void UnreadParameters::summarise(const Study& study, bool listed, Table& summary,
                                 List& warnings) const {
  if (suspects_.empty()) return;
  const std::set<std::string> used = names_in_formulas(study);
  Table unread;
  List notices;
  for (const auto& [name, hint] : suspects_) {
    const bool is_close = hint.list().at(1) == true;
    const bool is_column = listed && !study.parameters.contains(name);
    const bool is_label = is_column || (texts_.contains(name) && !varied_.contains(name));
    if (read_.contains(name) || (!is_close && (used.contains(name) || is_label))) continue;
    unread.set(name, hint.list().at(0));
    notices.emplace_back(describe_unread(name, hint.list().at(0)));
  }
  if (unread.empty()) return;
  summary.set(key, std::move(unread));
  warnings.insert(warnings.begin(), notices.begin(), notices.end());
  withhold_verdicts(summary);
}

}  // namespace chronofleet::detail
