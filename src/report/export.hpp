#pragma once

#include <iosfwd>

#include "store/reader.hpp"

namespace chronofleet::detail {

/// What the workflow says of the trial's part in the study, such as its experiment.
[[nodiscard]] Table labels_of(const Row& row);

struct LimitJudge {
  /// "met" or "broken" for a complete trial of a study with limits, and otherwise null.
  std::function<Value(const TrialRecord&)> verdict;
  bool reads_arrays = false;
};

void tabulate(const StoreReader& store, const LimitJudge& judge,
              const std::function<void(const List&)>& visit);
void export_csv(const StoreReader& store, const LimitJudge& judge, std::ostream& out);
void export_json(const StoreReader& store, const LimitJudge& judge, std::ostream& out);

}  // namespace chronofleet::detail
