#include "workflows/common/history_numbers.hpp"

#include <algorithm>
#include <span>

namespace chronofleet::detail {

std::string history_named_in(const std::string& name) {
  for (const std::string_view ending : {".max", ".min", ".peak", ".last"}) {
    if (name.ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return {};
}

std::optional<double> history_number(const std::string& name, const Outputs& outputs) {
  const std::string history = history_named_in(name);
  const auto* output = history.empty() ? nullptr : outputs.find(history);
  if (output == nullptr) return std::nullopt;
  // A program's table with one row gives numbers.
  const double* single = std::get_if<double>(output);
  const std::span<const double> values =
      single != nullptr ? std::span(single, 1) : std::span(std::get<std::vector<double>>(*output));
  if (values.empty()) return std::nullopt;
  if (name.ends_with(".last")) return values.back();
  const auto [least, most] = std::ranges::minmax(values);
  return name.ends_with(".max") ? most : name.ends_with(".min") ? least : std::max(most, -least);
}

}  // namespace chronofleet::detail
