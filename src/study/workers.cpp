#include "study/workers.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "core/interruption.hpp"
#include "core/names.hpp"
#include "exec/cluster/cluster_pool.hpp"
#include "exec/cores.hpp"
#include "exec/gpus.hpp"
#include "exec/models/model_name.hpp"
#include "exec/process_pool.hpp"
#include "store/folder.hpp"
#include "study/inputs.hpp"
#include "study/study_folder.hpp"

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

int threads_of(const RunOptions& options) { return std::max(1, static_cast<int>(options.cpus)); }

Setup setup_of(const Study& study, const fs::path& trials) {
  ModelSpec model = study.model;
  model.units = study.units;
  return {.model = std::move(model),
          .inputs = find_inputs(study.run.inputs, study.directory),
          .trials_folder = trials};
}

PoolOptions pool_options(const Study& study, const fs::path& trials) {
  // Apart, because GCC destroys a nested aggregate twice if a later initialiser throws.
  Setup setup = setup_of(study, trials);
  std::vector<std::string> command = worker_command(study.model);
  return {.launch = {.command = std::move(command),
                     .directory = study.directory,
                     .threads = threads_of(study.run)},
          .setup = std::move(setup),
          .timeout = study.run.timeout,
          .recycle_after = study.run.recycle_after};
}

std::unique_ptr<Executor> make_local(const Study& study, std::size_t count,
                                     const Landmark& landmark) {
  PoolOptions options = pool_options(study, TrialsLink::path(landmark));
  options.setup.landmark = landmark;
  options.workers = count;
  if (study.run.gpus > 0) options.devices = share_gpus(usable_gpus(), study.run.gpus);
  if (study.run.gpus > 0 && study.run.gpus < 1)
    options.launch.environment.set("CHRONOFLEET_GPU_SHARE", fmt::format("{}", study.run.gpus));
  return std::make_unique<ProcessPool>(std::move(options));
}

List to_list(const std::vector<std::string>& texts) { return {texts.begin(), texts.end()}; }

std::unique_ptr<Executor> make_cluster(const Study& study, std::size_t count, const Folder& folder,
                                       const Monitor& monitor) {
  const RunOptions& run = study.run;
  Setup setup = setup_of(study, {});
  const ModelName model = parse_model(study.model);
  Table settings{{"address", run.ray},
                 {"workers", run.workers.value_or(0)},
                 {"cpus", run.cpus},
                 {"gpus", run.gpus},
                 {"resources", run.resources},
                 {"directory", study.directory.string()},
                 {"landmark", (folder.path() / FolderLock::file).string()},
                 {"model_file", model.file},
                 {"is_python", model.kind == ModelName::Kind::python},
                 {"command", to_list(study.model.command)},
                 {"templates", to_list(study.model.templates)},
                 {"inputs", to_list(setup.inputs)},
                 {"exclude", to_list(run.exclude)}};
  return std::make_unique<ClusterPool>(ClusterOptions{.settings = std::move(settings),
                                                      .host = {.setup = std::move(setup),
                                                               .directory = study.directory,
                                                               .threads = threads_of(run),
                                                               .timeout = run.timeout,
                                                               .recycle_after = run.recycle_after},
                                                      .trials_folder = folder / trials_folder,
                                                      .strays_folder = folder / strays_folder,
                                                      .workers = count,
                                                      .message = monitor.message});
}

std::unique_ptr<Executor> once_loaded(std::unique_ptr<Executor> executor, const Monitor& monitor) {
  while (executor->card() == nullptr) {
    if (monitor.interrupted && monitor.interrupted()) return nullptr;
    check_interruption();
    (void)executor->poll(0.05);
  }
  return executor;
}

}  // namespace

std::size_t worker_count(const RunOptions& options) {
  const auto given = static_cast<std::size_t>(options.workers.value_or(0));
  if (!options.ray.empty()) return given > 0 ? given : std::numeric_limits<std::size_t>::max();
  const double cores = usable_cores();
  const std::size_t count =
      given > 0 ? given
                : static_cast<std::size_t>(std::max(1.0, std::floor(cores / options.cpus + 1e-9)));
  if (options.gpus == 0) return count;
  const std::vector<std::string> devices = usable_gpus();
  const std::size_t fitting = share_gpus(devices, options.gpus).size();
  if (fitting == 0) {
    throw InputError(
        "run.gpus",
        fmt::format("a trial asks for {}, but this machine has {}. Lower it, use a "
                    "cluster, or list the GPUs in CUDA_VISIBLE_DEVICES or HIP_VISIBLE_DEVICES.",
                    options.gpus, counted(std::ssize(devices), "GPU")));
  }
  return std::min(count, fitting);
}

std::unique_ptr<Executor> start_workers(const Study& study, std::size_t count, const Folder& folder,
                                        const Landmark& landmark, const Monitor& monitor) {
  return once_loaded(study.run.ray.empty() ? make_local(study, count, landmark)
                                           : make_cluster(study, count, folder, monitor),
                     monitor);
}

std::unique_ptr<Executor> start_lone_worker(const Study& study, const LoneWorkerOptions& options) {
  PoolOptions pool = pool_options(study, options.trials_folder);
  pool.launch.foreground = options.foreground;
  pool.workers = options.count;
  return once_loaded(std::make_unique<ProcessPool>(std::move(pool)), {});
}

TrialRecord run_once(Executor& executor, const Job& job) {
  executor.submit(job);
  while (true) {
    check_interruption();
    for (Attempt& attempt : executor.poll(0.1)) {
      attempt.trial.params = job.config;
      return std::move(attempt.trial);
    }
  }
}

}  // namespace chronofleet::detail
