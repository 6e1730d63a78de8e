#include "report/ranges.hpp"

#include "report/format.hpp"

namespace chronofleet::detail {

void OutputRanges::add(const TrialRecord& trial) {
  constexpr std::size_t most = 20;
  if (trial.status != Status::complete) return;
  for (const auto& [name, output] : trial.outputs) {
    const auto* number = std::get_if<double>(&output);
    arrays_ = arrays_ || number == nullptr;
    if (number == nullptr) continue;
    const End end{*number, trial.number};
    if (Range* range = ranges_.find(name)) {
      if (end.value < range->low.value) range->low = end;
      if (end.value > range->high.value) range->high = end;
    } else if (ranges_.size() < most) {
      ranges_.set(name, {end, end});
    } else {
      more_ = true;
    }
  }
}

std::string OutputRanges::describe() const {
  if (ranges_.empty()) return arrays_ ? "\nEvery output is an array. See Histories, below.\n" : "";
  std::vector<std::vector<std::string>> rows{{"output", "lowest", "highest"}};
  for (const auto& [name, range] : ranges_) {
    const bool varies = range.low.value < range.high.value;
    const auto cell = [varies](const End& end) {
      return brief(end.value) + (varies ? " (trial " + std::to_string(end.trial) + ")" : "");
    };
    rows.push_back({name, cell(range.low), cell(range.high)});
  }
  return "\n" + aligned(rows) + (more_ ? "The export has the other outputs.\n" : "");
}

}  // namespace chronofleet::detail
