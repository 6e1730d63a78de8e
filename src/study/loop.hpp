#pragma once

#include <chronofleet/monitor.hpp>
#include <filesystem>
#include <optional>
#include <string>

#include "core/landmark.hpp"
#include "exec/executor.hpp"
#include "store/writer.hpp"
#include "study/ledger.hpp"
#include "study/reuse/earlier_runs.hpp"

namespace chronofleet::detail {

struct LoopOptions {
  /// The study's.
  std::filesystem::path folder{};
  /// The loop stops once this has gone.
  Landmark landmark{};
  /// The study's runs, with this one.
  std::vector<Run> runs{};
  /// Null if the study reuses none.
  EarlierRuns* earlier = nullptr;
  /// On the steady clock: when to start no more trials.
  std::optional<double> deadline{};
  /// Stop if no trial is complete and the first few of this run fail in one way.
  bool stop_on_failures = true;
  /// Complete trials to run again, because a control of them was cut short.
  std::vector<Job> spoiled{};
  /// It follows a loop that stopped for a restart.
  Triage::Restart restarted = Triage::Restart::none;
};

struct Stop {
  /// The summary's "stop_reason".
  std::string reason;
  /// For "machine" and "model_changed": what showed it. The ledger may then be out of date.
  std::string evidence{};
  /// If set, the loop is to run again, with a new ledger.
  Triage::Restart restart = Triage::Restart::none;
};

/// The one loop of every workflow: ask, submit, record, tell. Returns with all that has ended on
/// disk. Trials that were still running stay pending.
[[nodiscard]] Stop run_loop(Ledger& ledger, Executor& executor, ModelVersion& version,
                            StoreWriter& writer, const Monitor& monitor,
                            const LoopOptions& options);

}  // namespace chronofleet::detail
