#include "workflows/robust/text.hpp"

#include <fmt/format.h>

#include "core/names.hpp"
#include "report/format.hpp"
#include "workflows/common/text.hpp"

namespace chronofleet::detail {

namespace {

std::string describe_chance(const Value& check) {
  if (!check.is_table() || !check.table().contains("chance")) return {};
  const List& ends = check.table().at("chance_ci").list();
  const double chance = check.table().at("chance").number();
  return fmt::format("the limits hold with a chance of {} (95% interval {} to {}), by {}.\n",
                     chance < 1 ? percent(chance) : "over " + percent(ends[0].number()),
                     percent(ends[0].number()), percent(ends[1].number()),
                     counted(check.table().at("chance_runs").integer(), "fresh run"));
}

std::string describe_robust_front(const Table& summary, const std::vector<std::string>& limits) {
  const List& front = summary.at("pareto").list();
  if (front.empty()) return {};
  std::string text =
      fmt::format("{}Each objective is the \"{}\" of {}, and each other output the mean.\n",
                  describe_front(summary, limits), summary.at("metric").text(),
                  counted(summary.at("samples").integer(), "run"));
  for (const Value& member : front) {
    if (const std::string chance = describe_chance(member.table().at("check")); !chance.empty())
      text += fmt::format("For trial {}, {}", member.table().at("trial").integer(), chance);
  }
  return text;
}

}  // namespace

std::string describe_robust(const Table& summary, const std::vector<std::string>& limits) {
  if (summary.contains("pareto")) return describe_robust_front(summary, limits);
  if (summary.at("best").is_null()) return {};
  const std::int64_t designs = summary.at("designs").integer();
  std::string best = fmt::format(
      "{}The objective is the {} of {}, {}.\n",
      describe_best(summary) + describe_limited(summary, limits, "Limited outputs, on average"),
      summary.at("metric") == "function" ? "metric" : '"' + summary.at("metric").text() + '"',
      counted(summary.at("samples").integer(), "run"),
      designs == 1 ? "for the only design" : fmt::format("and the best of {} designs", designs));
  if (summary.contains("unread")) return best;
  if (summary.at("check").is_null()) return best + "It has not been checked on fresh samples.\n";
  const Table& check = summary.at("check").table();
  const Value& interval = check.at("interval");
  const std::string chance = describe_chance(summary.at("check"));
  return fmt::format(
      "{}On {}: {}{}.\n{}", best, counted(check.at("runs").integer(), "fresh sample"),
      check.at("objective").is_null() ? "no result" : brief(check.at("objective")),
      interval.is_null()
          ? ""
          : fmt::format(" (95% interval {:.4g} to {:.4g})", interval.list().at(0).number(),
                        interval.list().at(1).number()),
      chance.empty() ? "" : "Confirmed: " + chance);
}

}  // namespace chronofleet::detail
