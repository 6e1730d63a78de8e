#pragma once

#include <chronofleet/monitor.hpp>
#include <filesystem>
#include <optional>
#include <string>

#include "exec/executor.hpp"
#include "store/writer.hpp"
#include "study/ledger.hpp"

namespace chronofleet::detail {

struct LoopOptions {
  /// Holds a folder for each trial that wrote files.
  std::filesystem::path trials_folder{};
  /// On the steady clock: when to start no more trials.
  std::optional<double> deadline{};
  /// Stop if no trial is complete and the first few of this run fail in one way.
  bool stop_on_failures = true;
};

/// The one loop of every workflow: ask, submit, record, tell. Returns the stop reason, with all
/// that has ended on disk. Trials that were still running stay pending.
[[nodiscard]] std::string run_loop(Ledger& ledger, Executor& executor, StoreWriter& writer,
                                   const Monitor& monitor, const LoopOptions& options);

}  // namespace chronofleet::detail
