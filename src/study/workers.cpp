#include "study/workers.hpp"

#include <cmath>

#include "exec/cores.hpp"
#include "exec/model_name.hpp"
#include "exec/process_pool.hpp"
#include "study/inputs.hpp"

namespace chronofleet::detail {

std::size_t worker_count(const RunOptions& options) {
  if (options.workers) return static_cast<std::size_t>(*options.workers);
  return static_cast<std::size_t>(std::max(1.0, std::floor(usable_cores() / options.cpus + 1e-9)));
}

std::unique_ptr<Executor> start_workers(const Study& study, const WorkerOptions& options,
                                        const Monitor& monitor) {
  auto pool = std::make_unique<ProcessPool>(
      PoolOptions{.launch = {.command = worker_command(study.model),
                             .directory = study.directory,
                             .threads = std::max(1, static_cast<int>(study.run.cpus)),
                             .foreground = options.foreground},
                  .setup = {.model = study.model,
                            .inputs = find_inputs(study.run.inputs, study.directory),
                            .trials_folder = options.trials_folder},
                  .workers = options.count,
                  .timeout = study.run.timeout,
                  .recycle_after = study.run.recycle_after});
  while (pool->card() == nullptr) {
    if (monitor.interrupted && monitor.interrupted()) return nullptr;
    (void)pool->poll(0.05);
  }
  return pool;
}

}  // namespace chronofleet::detail
