#include "workflows/common/abscissa.hpp"

#include <algorithm>

#include "workflows/common/invariant_arrays.hpp"

namespace chronofleet::detail {

std::string find_abscissa(const StoreReader& store, const std::string& along) {
  constexpr std::size_t enough = 16;
  constexpr std::int64_t most_read = 256;
  if (!along.empty()) return along;
  std::vector<Outputs> runs;
  InvariantArrays invariant;
  for (std::int64_t number = 0; number < most_read && runs.size() < enough; ++number) {
    std::optional<Row> row = store.row(number);
    if (!row || row->pending || row->trial.status != Status::complete) continue;
    if (!clock_of(row->trial.outputs).empty()) return {};
    invariant.see(row->trial);
    runs.push_back(std::move(row->trial.outputs));
  }
  if (!invariant.established()) return {};
  const auto is_abscissa = [&runs](const std::string& name) {
    const auto* own = std::get_if<Series>(runs.front().find(name));
    const auto lies_on_it = [own](const auto& output) {
      const auto* other = std::get_if<Series>(&output.value);
      return other != nullptr && other != own && other->size() == own->size();
    };
    return own != nullptr && own->size() > 1 && std::ranges::is_sorted(*own) &&
           own->front() < own->back() && std::ranges::any_of(runs.front(), lies_on_it);
  };
  for (const std::string& name : invariant.names()) {
    if (is_abscissa(name)) return name;
  }
  // A solver that chooses its own steps still starts and ends where it is told to.
  std::vector<std::string> spans = runs.front().names();
  std::erase_if(spans, [&](const std::string& name) {
    if (!is_abscissa(name)) return true;
    const auto& first = std::get<Series>(runs.front().at(name));
    bool resized = false;
    for (const Outputs& run : runs) {
      const auto* own = std::get_if<Series>(run.find(name));
      if (own == nullptr || own->empty() || !std::ranges::is_sorted(*own) ||
          !agree({first.front(), first.back()}, {own->front(), own->back()}, 1e-9))
        return true;
      resized = resized || own->size() != first.size();
    }
    return !resized;
  });
  return spans.size() == 1 ? spans.front() : "";
}

}  // namespace chronofleet::detail
