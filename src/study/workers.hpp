#pragma once

#include <chronofleet/monitor.hpp>
#include <chronofleet/study.hpp>
#include <memory>

#include "exec/executor.hpp"

namespace chronofleet::detail {

struct WorkerOptions {
  std::size_t count = 1;
  std::filesystem::path trials_folder{};
  bool foreground = false;
};

[[nodiscard]] std::size_t worker_count(const RunOptions& options);

/// Returns once a worker has loaded the model, or with null if interrupted first.
/// The study's directory must be absolute. Throws InputError.
[[nodiscard]] std::unique_ptr<Executor> start_workers(const Study& study,
                                                      const WorkerOptions& options,
                                                      const Monitor& monitor = {});

}  // namespace chronofleet::detail
