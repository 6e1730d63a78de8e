#include "workflows/common/text.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/knots.hpp"
#include "core/names.hpp"
#include "report/format.hpp"
#include "study/report/histories.hpp"

namespace chronofleet::detail {

namespace {

// With no formula, the objective is the one output that is a number.
std::string objective_of(const std::string& formula, const Table& summary) {
  if (!formula.empty()) return formula == "objective" ? "the objective" : formula;
  if (const Value& best = summary.at("best"); best.is_table()) {
    for (const auto& [name, output] : best.table().at("outputs").table()) {
      if (output.is_number()) return name;
    }
  }
  return "the model's output";
}

}  // namespace

Answer answer_under(const Table& summary, const char* key, std::string text) {
  const Value* found = summary.find(key);
  Answer answer{.usable = found != nullptr
                              ? !found->is_null() && *found != List() && *found != Table()
                              : summary.at("counts").table().at("complete") != 0,
                .text = std::move(text)};
  if (const Value* best = summary.find("best"); best != nullptr && best->is_table())
    answer.winners.push_back(best->table().at("trial").integer());
  if (const Value* front = summary.find("pareto")) {
    for (const Value& member : front->list())
      answer.winners.push_back(member.table().at("trial").integer());
  }
  return answer;
}

std::string describe_goal(const Table& summary, const std::string& objective,
                          const std::vector<std::string>& limits, std::string_view scope) {
  if (summary.contains("pareto"))
    return limits.empty() ? "" : fmt::format("\nLimits: {}.\n", join_words(limits));
  return fmt::format("\nGoal: {} {}{}.\n", summary.at("mode") == "max" ? "maximise" : "minimise",
                     objective_of(objective, summary),
                     limits.empty() ? "" : fmt::format(", with {}{}", join_words(limits), scope));
}

Figures best_profiles(const Table& summary) {
  const Value* best = summary.find("best");
  if (best == nullptr || !best->is_table()) return {};
  return {.curves = {{"profiles", profile_curves(best->table().at("params").table())}}};
}

std::string describe_correlations(const Table& summary) {
  std::vector<std::string> pairs;
  for (const auto& [first, row] : summary.at("correlation").table()) {
    for (const auto& [second, correlation] : row.table()) {
      if (first < second && correlation.is_number() && std::abs(correlation.number()) >= 0.9) {
        pairs.push_back(fmt::format("{} with {} ({:+.3f})", first, second, correlation.number()));
      }
    }
  }
  return pairs.empty() ? "" : fmt::format("Strongly correlated: {}.\n", join_words(pairs));
}

std::string describe_best(const Table& summary, const std::vector<std::vector<std::string>>& more) {
  const Value* found = summary.find("best");
  if (found == nullptr || found->is_null()) return "";
  const Table& best = found->table();
  const Value* errors = summary.find("stderr");
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, value] : by_knot(best.at("params").table())) {
    const Value* error = errors != nullptr ? errors->table().find(name) : nullptr;
    if (errors != nullptr && error == nullptr) continue;  // Fixed, so not an estimate.
    rows.push_back({name, brief(value, error != nullptr ? *error : Value()),
                    error != nullptr && error->is_number() ? "± " + brief(*error, *error) : ""});
  }
  rows.insert(rows.end(), more.begin(), more.end());
  return fmt::format("\nBest: trial {}, objective {}\n{}", best.at("trial").integer(),
                     brief(best.at("objective")), aligned(rows));
}

}  // namespace chronofleet::detail
