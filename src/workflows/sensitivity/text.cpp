#include "workflows/sensitivity/text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/names.hpp"
#include "report/format.hpp"

namespace chronofleet::detail {
namespace {

constexpr double negligible = 0.01;

std::string heading(const Table& summary, const std::string& output) {
  const Value* validation = summary.find("validation");
  if (validation == nullptr) return output;
  const Table& errors = validation->table().at(output).table();
  return fmt::format("{}, from a {} surrogate with R² {:.4f} and RMSE {:.3g}", output,
                     summary.at("surrogate").table().at(output).text(), errors.at("r2").number(),
                     errors.at("rmse").number());
}

std::string describe_output(const Table& summary, const std::string& output) {
  const auto entry = [&](const std::string& key, const std::string& name) -> const Value& {
    return summary.at(key).table().at(output).table().at(name);
  };
  const auto cell = [&](const std::string& key, const std::string& name) {
    const List& interval = entry(key + "_ci", name).list();
    return fmt::format("{:.3f} ({:.3f} to {:.3f})", entry(key, name).number(), interval[0].number(),
                       interval[1].number());
  };
  std::vector<std::string> names = summary.at("total").table().at(output).table().names();
  std::ranges::stable_sort(names, std::greater(),
                           [&](const std::string& name) { return entry("total", name).number(); });
  std::vector<std::vector<std::string>> rows{{"", "first", "total"}};
  std::vector<std::string> idle;
  const Value* unread = summary.find("unread");
  for (const std::string& name : names) {
    if (unread != nullptr && unread->table().contains(name)) continue;
    if (entry("total_ci", name).list()[1].number() < negligible) {
      idle.push_back(name);
    } else {
      rows.push_back({name, cell("first", name), cell("total", name)});
    }
  }
  return fmt::format(
      "\n{}\n{}{}", heading(summary, output), rows.size() > 1 ? aligned(rows) : "",
      idle.empty() ? "" : fmt::format("  Below {}: {}.\n", negligible, join_words(idle)));
}

}  // namespace

std::string describe_sensitivity(const Table& summary) {
  const Table& outputs = summary.at("first").table();
  if (outputs.empty()) return {};
  std::string text =
      "\nShares of the variance, with 95% intervals: alone (first), and with others (total).\n";
  if (summary.contains("groups")) text += "Parameters that depend on each other share one index.\n";
  for (const std::string& output : outputs.names()) text += describe_output(summary, output);
  std::vector<std::string> constant;
  for (const Value& name : summary.at("constant").list()) constant.push_back(name.text());
  return constant.empty() ? text : fmt::format("{}\nConstant: {}.\n", text, join_words(constant));
}

}  // namespace chronofleet::detail
