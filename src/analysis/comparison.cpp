#include "analysis/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace chronofleet::detail {
namespace {

std::vector<double> values_of(const Output& output) {
  const auto* number = std::get_if<double>(&output);
  return number != nullptr ? std::vector{*number} : std::get<std::vector<double>>(output);
}

Change compare(const std::string& name, const std::vector<double>& before,
               const std::vector<double>& after) {
  if (before.size() != after.size() || before.empty())
    return {name, 0,
            fmt::format("{} has {} values instead of {}", name, after.size(), before.size())};
  std::size_t worst = 0;
  double size = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    size = std::max({size, std::abs(before[i]), std::abs(after[i])});
    if (std::abs(after[i] - before[i]) > std::abs(after[worst] - before[worst])) worst = i;
  }
  const double share = std::abs(after[worst] - before[worst]) / size;
  return {name, share,
          fmt::format("{} changes by {:.3g}% ({:.6g} to {:.6g})", name, 100 * share, before[worst],
                      after[worst])};
}

}  // namespace

std::vector<Change> compare_outputs(const Outputs& before, const Outputs& after) {
  std::vector<Change> changes;
  for (const auto& [name, output] : before) {
    const Output* other = after.find(name);
    if (other == nullptr) {
      changes.push_back({name, 1, name + " is missing"});
    } else if (*other != output) {
      changes.push_back(compare(name, values_of(output), values_of(*other)));
    }
  }
  for (const std::string& name : after.names()) {
    if (!before.contains(name)) changes.push_back({name, 1, name + " is new"});
  }
  std::ranges::stable_sort(changes, std::greater(), &Change::share);
  return changes;
}

}  // namespace chronofleet::detail
