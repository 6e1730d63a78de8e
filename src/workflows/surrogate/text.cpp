#include "workflows/surrogate/text.hpp"

#include <fmt/format.h>

#include "core/names.hpp"
#include "report/format.hpp"

namespace chronofleet::detail {

std::string describe_surrogate(const Table& summary) {
  const Table& validation = summary.at("validation").table();
  if (validation.empty()) return {};
  std::vector<std::vector<std::string>> rows{{"output", "R2", "RMS error"}};
  for (const auto& [name, figures] : validation) {
    const Value& r2 = figures.table().at("r2");
    const Value& rmse = figures.table().at("rmse");
    rows.push_back({name, r2.is_number() ? fmt::format("{:.4f}", r2.number()) : "?",
                    rmse.is_number() ? fmt::format("{:.3g}", rmse.number()) : "?",
                    figures.table().contains("scale") ? "(fitted as a logarithm)" : ""});
  }
  return fmt::format("\nA {} surrogate of {}. On trials that it was not shown:\n{}",
                     summary.at("kind").text(),
                     counted(summary.at("trained_on").integer(), "trial"), aligned(rows));
}

}  // namespace chronofleet::detail
