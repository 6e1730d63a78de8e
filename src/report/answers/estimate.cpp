#include <fmt/format.h>

#include <cmath>

#include "core/names.hpp"
#include "report/answers.hpp"

namespace chronofleet::detail {

namespace {

std::string identifiability(const Table& summary) {
  const Value* identifiable = summary.find("identifiable");
  if (identifiable == nullptr || identifiable->is_null()) return "";
  std::vector<std::string> pairs;
  for (const auto& [first, row] : summary.at("correlation").table()) {
    for (const auto& [second, correlation] : row.table()) {
      if (first < second && correlation.is_number() && std::abs(correlation.number()) >= 0.9) {
        pairs.push_back(fmt::format("{} with {} ({:+.3f})", first, second, correlation.number()));
      }
    }
  }
  return fmt::format(
      "{}{}\n", pairs.empty() ? "" : fmt::format("Strongly correlated: {}.\n", join_words(pairs)),
      identifiable->boolean() ? "Identifiable: yes, the data fix every parameter."
                              : "Identifiable: NO.");
}

}  // namespace

std::string describe_estimate(const Table& summary) {
  return describe_best(summary) + identifiability(summary);
}

}  // namespace chronofleet::detail
