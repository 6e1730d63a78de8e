#include "workflows/common/goal.hpp"

#include <fmt/format.h>

#include "core/json.hpp"
#include "core/knots.hpp"
#include "core/names.hpp"
#include "study/plan/study_table.hpp"
#include "workflows/common/history_numbers.hpp"

namespace chronofleet::detail {

namespace {

// Those that every trial has, given or not.
std::vector<std::string> parameter_names(const Plan& plan) {
  std::vector<std::string> names;
  const auto add = [&names](const Space& space) {
    for (const auto& [name, distribution] : space) {
      names.push_back(name);
      if (!is_profile(distribution)) continue;
      for (const Axis& knot : knot_axes(name, distribution)) names.push_back(knot.name());
    }
  };
  add(plan.study.parameters);
  for (const ParameterInfo& parameter : plan.model.parameters) names.push_back(parameter.name);
  add(added_parameters(plan.study));
  if (const Sheet* draws = plan.sheets.find(workflow_name(plan.study) + ".draws")) {
    for (const Column& column : draws->columns) names.push_back(column.name);
  }
  return names;
}

// An output's name may look like a formula, as "loss/train" does.
double value_of(const Expression& formula, const Table& scope, const Outputs& outputs) {
  const auto* named = std::get_if<double>(outputs.find(formula.text()));
  return named != nullptr ? *named : formula.evaluate(scope);
}

}  // namespace

std::vector<std::string> number_names(const Outputs& outputs) {
  std::vector<std::string> names;
  for (const auto& [name, output] : outputs) {
    if (std::holds_alternative<double>(output)) names.push_back(name);
  }
  return names;
}

void check_objectives(const std::string& key, const std::string& objective, Mode mode,
                      const Table& objectives) {
  if (!objective.empty())
    throw InputError(key + ".objective", "'objectives' is given too. Keep one of the two.");
  if (mode != Mode::min)
    throw InputError(key + ".mode", "each of 'objectives' has its own. Remove it.");
  for (const auto& [formula, own] : objectives) {
    if (own != "min" && own != "max") {
      throw InputError(fmt::format("{}.objectives.{}", key, formula),
                       fmt::format(R"(it is {:.80}, but must be "min" or "max".)", to_json(own)));
    }
  }
  if (objectives.size() == 1) {
    throw InputError(
        key + ".objectives",
        fmt::format("a front needs two or more. For one, write objective = {} and mode = {}.",
                    to_json(objectives.begin()->name), to_json(objectives.begin()->value)));
  }
}

Goal::Goal(const Plan& plan, const std::string& objective_key, const std::string& objective,
           const std::vector<std::string>& limits)
    : plan_(plan), objective_key_(objective_key) {
  if (!objective.empty()) objective_.emplace(objective_key, objective);
  for (const std::string& text : limits) {
    const std::string key = fmt::format("{}.limits.{}", workflow_name(plan.study), limits_.size());
    if (!limits_.emplace_back(key, text).has_comparison()) {
      throw InputError(key,
                       fmt::format("\"{0}\" compares nothing. Write, say, \"{0} < 1\".", text));
    }
  }
}

Goal::Goal(const Plan& plan, const std::string& objectives_key, const Table& objectives,
           const std::vector<std::string>& limits)
    : Goal(plan, objectives_key, "", limits) {
  for (const auto& entry : objectives)
    several_.emplace_back(objectives_key + "." + entry.name, entry.name);
}

Table Goal::numbers(const Outputs& outputs) const {
  Table found;
  for (const auto& [name, output] : outputs) {
    if (const auto* number = std::get_if<double>(&output)) found.set(name, *number);
  }
  for (const std::string& name : names_used()) {
    if (const auto number = found.contains(name) ? std::nullopt : history_number(name, outputs))
      found.set(name, *number);
  }
  return found;
}

Table Goal::scope(const Config& params, const Outputs& outputs) const {
  Table scope;
  for (const ParameterInfo& parameter : plan_.model.parameters)
    scope.set(parameter.name, parameter.fallback);
  for (const auto& [name, value] : params) scope.set(name, value);
  for (const auto& [name, number] : numbers(outputs)) scope.set(name, number);
  return scope;
}

void Goal::derive(const TrialRecord& trial, Table& own, Table& by_formula) const {
  const Table values = scope(trial.params, trial.outputs);
  if (!limits_.empty()) {
    const bool met =
        std::ranges::all_of(margins(values), [](double margin) { return margin <= 0; });
    own.set("limits", met ? "met" : "broken");
  }
  if (several_.empty()) return;
  for (const double value : objectives(values, trial.outputs))
    by_formula.set(several_[by_formula.size()].text(), value);
}

std::vector<std::string> Goal::names_used() const {
  std::vector<std::string> names = objective_ ? objective_->names() : std::vector<std::string>();
  for (const auto* formulas : {&several_, &limits_}) {
    for (const Expression& formula : *formulas)
      names.insert(names.end(), formula.names().begin(), formula.names().end());
  }
  for (std::size_t i = 0, count = names.size(); i < count; ++i) {
    if (std::string history = history_named_in(names[i]); !history.empty())
      names.push_back(std::move(history));
  }
  return names;
}

bool Goal::reads_arrays() const {
  return std::ranges::any_of(
      names_used(), [](const std::string& name) { return !history_named_in(name).empty(); });
}

PageStyle with_goal(PageStyle style, Goal goal) {
  style.derive_reads_arrays = goal.reads_arrays();
  style.derive = std::bind_front(&Goal::derive, std::make_shared<Goal>(std::move(goal)));
  return style;
}

std::optional<InputError> Goal::missing(const std::vector<std::string>& outputs,
                                        bool slips_only) const {
  if (!objective_ && several_.empty() && outputs.size() != 1 &&
      (!slips_only || outputs.size() > 1)) {
    return InputError(objective_key_,
                      fmt::format("missing. Name the output to optimise, or write a formula. {}",
                                  suggest("", outputs)));
  }
  const std::vector<std::string> used = names_used();
  const std::vector<std::string> parameters = parameter_names(plan_);
  std::vector<std::string> spare = outputs;
  std::erase_if(spare,
                [&used](const std::string& name) { return std::ranges::count(used, name) > 0; });

  const auto check = [&](const Expression& formula,
                         const std::string& key) -> std::optional<InputError> {
    if (std::ranges::count(outputs, formula.text()) > 0) return std::nullopt;
    for (const std::string& name : formula.names()) {
      const bool known =
          std::ranges::count(outputs, name) + std::ranges::count(parameters, name) > 0;
      if (known || (slips_only && !nearest_name(name, spare))) continue;
      return InputError(key, fmt::format("the model returns no single number named '{}'. {}", name,
                                         suggest(name, outputs)));
    }
    return std::nullopt;
  };
  std::optional<InputError> error = objective_ ? check(*objective_, objective_key_) : std::nullopt;
  for (std::size_t i = 0; !error && i < several_.size(); ++i)
    error = check(several_[i], objective_key_ + "." + several_[i].text());
  for (std::size_t i = 0; !error && i < limits_.size(); ++i)
    error = check(limits_[i], fmt::format("{}.limits.{}", workflow_name(plan_.study), i));
  return error;
}

double Goal::objective(const Table& scope, const Outputs& outputs) const {
  if (!objective_) return scope.at(number_names(outputs).at(0)).number();
  return value_of(*objective_, scope, outputs);
}

std::vector<double> Goal::objectives(const Table& scope, const Outputs& outputs) const {
  std::vector<double> values;
  values.reserve(several_.size());
  for (const Expression& formula : several_) values.push_back(value_of(formula, scope, outputs));
  return values;
}

std::vector<double> Goal::margins(const Table& scope) const {
  std::vector<double> margins;
  margins.reserve(limits_.size());
  for (const Expression& limit : limits_) margins.push_back(limit.margin(scope));
  return margins;
}

std::optional<double> Goal::progress(const Config& params, const Named<double>& metrics) const {
  // One report is no history, so "accel.peak" must be reported under that name.
  Table values = scope(params, {});
  Outputs so_far;
  for (const auto& [name, metric] : metrics) {
    so_far.set(name, metric);
    values.set(name, metric);
  }
  const auto known = [&values](const std::string& name) { return values.contains(name); };
  if (objective_ &&
      (metrics.contains(objective_->text()) || std::ranges::all_of(objective_->names(), known)))
    return objective(values, so_far);
  // Any other metric might run the opposite way.
  return !objective_ && metrics.size() == 1 ? std::optional(metrics.begin()->value) : std::nullopt;
}

}  // namespace chronofleet::detail
