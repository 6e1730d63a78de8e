#pragma once

#include <chronofleet/monitor.hpp>
#include <chronofleet/study.hpp>
#include <memory>

#include "core/landmark.hpp"
#include "exec/executor.hpp"
#include "store/folder.hpp"

namespace chronofleet::detail {

/// How many trials the options let run at once. On Ray, with no `workers`, there is no limit.
/// Throws InputError if this machine is to run them, and lacks the GPUs for one.
[[nodiscard]] std::size_t worker_count(const RunOptions& options);

/// Where the study says, with the resources that it asks for. `folder` is the study's, and locked;
/// `landmark` is in it.
/// Returns once a worker has loaded the model, or with null if interrupted first. Throws
/// InputError.
[[nodiscard]] std::unique_ptr<Executor> start_workers(const Study& study, std::size_t count,
                                                      const Folder& folder,
                                                      const Landmark& landmark,
                                                      const Monitor& monitor);

struct LoneWorkerOptions {
  std::filesystem::path trials_folder{};
  bool foreground = false;
  std::size_t count = 1;
};

/// One worker, or a few, on this machine, whatever the study says, with the model loaded.
/// The study's directory must be absolute. Throws InputError.
[[nodiscard]] std::unique_ptr<Executor> start_lone_worker(const Study& study,
                                                          const LoneWorkerOptions& options = {});

/// Waits for the job, which must be the executor's only one.
[[nodiscard]] TrialRecord run_once(Executor& executor, const Job& job);

}  // namespace chronofleet::detail
