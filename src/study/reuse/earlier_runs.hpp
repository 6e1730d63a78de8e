#pragma once

#include <map>
#include <memory>

#include "study/plan/plan.hpp"

namespace chronofleet::detail {

/// The first trials of a study that has none yet: the runs that its workflow wants from the studies
/// in `reuse`, as pending rows. Sets the plan's `reused`. Throws InputError.
[[nodiscard]] std::vector<Row> choose_earlier_runs(Plan& plan);

/// For `Workflow::reuse`: makes a row the next trial, among points of so many trials.
void adopt(Row row, std::vector<Row>& chosen, std::int64_t trials_a_point = 1);

/// The studies in `reuse`, from which a trial gets its result without being run. One that has
/// since gone, or whose model is no longer ours, is passed over, and such trials are run.
class EarlierRuns {
 public:
  /// `store` is the study's own, and `version` that of its loaded model, which learns of the files
  /// that those runs read. For a study with no trial yet, throws InputError unless they all have
  /// that model.
  EarlierRuns(const Plan& plan, const StoreReader& store, ModelVersion& version,
              bool any_equal_run);

  [[nodiscard]] bool empty() const { return sources_.empty(); }
  /// Gives a pending trial the result of its earlier run, if it has one.
  [[nodiscard]] bool fill_in(Row& row);
  /// True of an ended trial that got its result so.
  [[nodiscard]] static bool gave(const Row& row);

 private:
  using Origin = std::pair<std::int64_t, std::int64_t>;  // A place in `reuse`, and a trial there.

  const Plan& plan_;
  std::map<std::int64_t, std::unique_ptr<StoreReader>> sources_;
  // By their parameters: the complete runs that no trial has taken.
  std::multimap<std::string, Origin> spare_;
};

}  // namespace chronofleet::detail
