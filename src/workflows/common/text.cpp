#include "workflows/common/text.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/knots.hpp"
#include "core/names.hpp"
#include "core/thinning.hpp"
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

Table params_of(const Value& member) { return by_knot(member.table().at("params").table()); }

// Those that tell the members apart, as many as a line has room for.
std::vector<std::string> parameters_shown(const List& front) {
  constexpr std::size_t most = 6;
  const Table first = params_of(front.front());
  std::vector<std::string> names;
  for (const auto& [name, value] : first) {
    const auto differs = [&](const Value& member) {
      const Table own = params_of(member);
      const Value* other = own.find(name);
      return other == nullptr || *other != value;
    };
    if (front.size() == 1 || std::ranges::any_of(front, differs)) names.push_back(name);
  }
  names.resize(std::min(names.size(), most));
  return names;
}

// Those of a winner's outputs that the limits read.
std::vector<std::string> limited_outputs(const Table& winner,
                                         const std::vector<std::string>& limits) {
  std::vector<std::string> names;
  for (const std::string& text : limits) {
    for (const Expression limit("", text); const std::string& name : limit.names()) {
      if (winner.at("outputs").table().contains(name) && std::ranges::count(names, name) == 0)
        names.push_back(name);
    }
  }
  return names;
}

}  // namespace

std::string describe_front(const Table& summary, const std::vector<std::string>& limits) {
  const List& front = summary.at("pareto").list();
  const Table& objectives = summary.at("objectives").table();
  constexpr std::size_t most_rows = 10;
  if (front.empty()) return "";
  const std::vector<std::string> parameters = parameters_shown(front);
  std::vector<std::vector<std::string>> rows{{"trial"}};
  for (const auto& [formula, mode] : objectives)
    rows[0].push_back(fmt::format("{} ({})", formula, mode.text()));
  std::vector<std::string> limited = limited_outputs(front.front().table(), limits);
  std::erase_if(limited,
                [&objectives](const std::string& name) { return objectives.contains(name); });
  rows[0].insert(rows[0].end(), limited.begin(), limited.end());
  rows[0].insert(rows[0].end(), parameters.begin(), parameters.end());
  const std::size_t shown = std::min(front.size(), most_rows);
  for (const Value& picked : evenly_thinned(front, shown)) {
    const Table& member = picked.table();
    const Table params = params_of(picked);
    auto& row = rows.emplace_back(1, brief(member.at("trial")));
    for (const auto& entry : member.at("objectives").table()) row.push_back(brief(entry.value));
    for (const std::string& name : limited)
      row.push_back(brief(member.at("outputs").table().at(name)));
    for (const std::string& name : parameters) {
      const Value* value = params.find(name);
      row.push_back(value != nullptr ? brief(*value) : "");
    }
  }
  return fmt::format("\nPareto front: {}{}\n{}",
                     counted(std::ssize(front), summary.contains("designs") ? "design" : "trial"),
                     shown < front.size() ? fmt::format(", of which {} are shown", shown) : "",
                     aligned(rows));
}

std::string describe_limited(const Table& summary, const std::vector<std::string>& limits,
                             std::string_view heading) {
  if (!summary.at("best").is_table()) return {};
  const Table& best = summary.at("best").table();
  std::vector<std::string> values;
  for (const std::string& name : limited_outputs(best, limits))
    values.push_back(fmt::format("{} = {}", name, brief(best.at("outputs").table().at(name))));
  return values.empty() ? "" : fmt::format("{}: {}.\n", heading, join_words(values));
}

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
    return limits.empty() ? "" : fmt::format("\nLimits: {}{}.\n", join_words(limits), scope);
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
