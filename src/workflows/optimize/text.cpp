#include "workflows/optimize/text.hpp"

#include <fmt/format.h>

#include "core/names.hpp"
#include "report/format.hpp"
#include "workflows/common/text.hpp"

namespace chronofleet::detail {
namespace {

std::string describe_levels(const Table& fidelity) {
  std::vector<std::string> counts;
  for (const Value& level : fidelity.at("levels").list())
    counts.push_back(
        fmt::format("{} at {}", brief(fidelity.at("runs").list()[counts.size()]), brief(level)));
  return fmt::format("\nRuns by {}: {}, at a cost of {}\n", fidelity.at("parameter").text(),
                     join_words(counts), brief(fidelity.at("cost")));
}

}  // namespace

std::string describe_optimum(const Table& summary, const std::vector<std::string>& limits) {
  if (summary.contains("pareto")) return describe_front(summary, limits);
  const Value* fidelity = summary.find("fidelity");
  return describe_best(summary) + describe_limited(summary, limits, "Limited outputs") +
         (fidelity != nullptr ? describe_levels(fidelity->table()) : "");
}

}  // namespace chronofleet::detail
