#include <fmt/format.h>

#include "report/answers.hpp"
#include "report/format.hpp"

namespace chronofleet::detail {

std::string describe_robust(const Table& summary) {
  if (summary.at("best").is_null()) return {};
  const std::string best = fmt::format(
      "{}The objective is the {} of {} runs, and the best of {} designs.\n", describe_best(summary),
      summary.at("metric") == "function" ? "metric" : '"' + summary.at("metric").text() + '"',
      summary.at("samples").integer(), summary.at("designs").integer());
  if (summary.at("check").is_null()) return best + "It has not been checked on fresh samples.\n";
  const Table& check = summary.at("check").table();
  const Value& interval = check.at("interval");
  return fmt::format("{}On {} fresh samples: {}{}.\n", best, check.at("runs").integer(),
                     check.at("objective").is_null() ? "no result" : brief(check.at("objective")),
                     interval.is_null() ? ""
                                        : fmt::format(" (95% interval {:.4g} to {:.4g})",
                                                      interval.list().at(0).number(),
                                                      interval.list().at(1).number()));
}

}  // namespace chronofleet::detail
