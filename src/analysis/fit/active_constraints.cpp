#include "analysis/fit/active_constraints.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "core/json.hpp"
#include "numerics/feasible_region.hpp"

namespace chronofleet::detail {

std::vector<std::string> find_active_constraints(const Domain& domain, const Point& best,
                                                 Table& at_bounds) {
  std::vector<std::string> warnings;
  std::set<std::string> constraints;
  const FeasibleRegion region(domain);
  for (std::size_t i = 0; i < domain.dimensions(); ++i) {
    const Axis& axis = domain.axes()[i];
    if (!axis.ordered() || axis.count() == 1) continue;
    for (const double end : {0.0, 1.0}) {
      Point beside = best;
      beside[i] += end == 0 ? -1e-3 : 1e-3;
      if (const Expression* constraint = domain.violated(domain.config(region.completed(beside))))
        constraints.insert(constraint->text());
      if (!axis.bounded() || std::abs(best[i] - axis.snap(end)) > 1e-9) continue;
      at_bounds.set(axis.name(), end == 0 ? "low" : "high");
      warnings.push_back(
          fmt::format("{} sits on its {} bound, {}: a better fit may lie beyond it, and its "
                      "standard error is only a guide. "
                      "Widen the range.",
                      axis.name(), end == 0 ? "lower" : "upper", to_json(axis.value(end))));
    }
  }
  for (const std::string& text : constraints) {
    warnings.push_back(
        fmt::format("The fit sits on the constraint \"{}\": a better one may lie beyond it, and "
                    "the standard errors are only a guide.",
                    text));
  }
  return warnings;
}

void warn_of_bounds(const Domain& domain, const Point& best, List& warnings) {
  for (std::size_t i = 0; i < domain.dimensions(); ++i) {
    const Axis& axis = domain.axes()[i];
    if (!axis.bounded() || axis.discrete() || std::abs(best[i] - 0.5) <= 0.499) continue;
    warnings.emplace_back(
        fmt::format("{} sits on its {} bound, so a better design may lie beyond it.", axis.name(),
                    best[i] < 0.5 ? "lower" : "upper"));
  }
}

}  // namespace chronofleet::detail
