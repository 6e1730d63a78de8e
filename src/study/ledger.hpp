#pragma once

#include <deque>
#include <memory>

#include "study/tally.hpp"
#include "study/triage.hpp"
#include "study/unread.hpp"
#include "study/workflow.hpp"

namespace chronofleet::detail {

/// All that is known of a study in memory. It is built from the store, and the loop keeps it up.
struct Ledger {
  /// Reads every stored trial. `plan` must outlive the ledger.
  Ledger(const Plan& plan, const StoreReader& store);
  /// For a loop. `unused` was made from the plan and all of the store's runs, and has been told
  /// nothing.
  Ledger(const Plan& plan, std::unique_ptr<Workflow> unused, const StoreReader& store);

  /// Tells all but the workflow of a trial that has ended.
  void count(const Row& row);

  /// What summary.json holds. Every trial that has ended must be on disk.
  [[nodiscard]] Table summarise(const StoreReader& store, const std::string& stop_reason,
                                double seconds) const;

  const Plan& plan;
  std::unique_ptr<Workflow> workflow;
  Tally tally;
  /// Proposed, and waiting to run.
  std::deque<Row> pending;
  UnreadParameters unread;
  std::int64_t next_number = 0;
  /// Only for a loop: failures that the workflow and the tally have not been told of.
  std::vector<Row> doubted;
  /// Likewise: the latest complete trials, for controls.
  std::deque<Triage::Completed> complete;

 private:
  void read(const StoreReader& store, bool holds_doubted);

  std::int64_t reused_ = 0;
};

/// A summary with the counts and no answer, for when there is no time to read the trials.
[[nodiscard]] Table outline_summary(const Plan& plan, std::int64_t budget, const StoreReader& store,
                                    const std::string& stop_reason, double seconds);

}  // namespace chronofleet::detail
