#pragma once

// What a study is. Each field is the study file's key of the same name;
// docs/reference/study-file.md has more.

#include <chronofleet/model_spec.hpp>
#include <chronofleet/space.hpp>
#include <chronofleet/workflows.hpp>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace chronofleet {

namespace detail {
class OutsideSearcher;
class OutsideMetric;
}  // namespace detail

/// How trials are run.
struct RunOptions {
  /// Unset: as many as fit on the cores and GPUs that this process may use, or on the cluster.
  std::optional<std::int64_t> workers{};
  /// Cores for each trial. A worker's OpenMP and BLAS threads are capped to it.
  double cpus = 1;
  /// Seconds a trial.
  std::optional<double> timeout{};
  /// Further attempts, with the same seed, at a trial that fails, crashes or times out.
  std::int64_t retries = 0;
  /// Trials after which a worker is replaced. One that grows by 256 MB is replaced anyway.
  std::optional<std::int64_t> recycle_after{};
  /// Makes a search give the same trials for any number of workers, by running it in batches.
  bool reproducible = false;
  /// Seconds after which no more trials start. It holds for one run, and is not stored.
  std::optional<double> max_time{};
  /// Files, folders or patterns that the model needs. They are part of its fingerprint.
  std::vector<std::string> inputs{};
  /// GPUs for each trial: a whole number, or a fraction of one. It sets CUDA_VISIBLE_DEVICES
  /// and HIP_VISIBLE_DEVICES.
  double gpus = 0;
  /// "local" for a private Ray, or "auto" or the address of a running one. Empty: no Ray.
  /// It holds for one run, and is not stored.
  std::string ray{};
  /// The amounts of Ray's custom resources that each trial needs, by name.
  Table resources{};
  /// Patterns for what in the study's directory is not to be sent to a cluster.
  std::vector<std::string> exclude{};
};

/// Where a study was written, so that an error can name the line.
struct Source {
  std::string file{};
  std::string text{};
  /// By key, such as "parameters.fy".
  Named<std::int64_t> lines{};
};

struct Study {
  ModelSpec model{};
  Space parameters{};
  /// Comparisons of parameters, such as "kappa < lambda".
  std::vector<std::string> constraints{};
  std::int64_t seed = 0;
  std::variant<DoeOptions, EstimateOptions, OptimizeOptions, UqOptions, SensitivityOptions,
               SurrogateOptions, CalibrateOptions, RobustOptions, ReliabilityOptions>
      workflow{};
  RunOptions run{};
  /// By name, the units of outputs and parameters for which the model declares none.
  Table units{};
  /// What the study is for, in the user's words.
  std::string note{};

  /// Where relative paths start and workers run. Empty: the current directory.
  std::filesystem::path directory{};
  Source source{};
  /// Tables in memory, each a list of cells for each heading. A `data` that names one reads it in
  /// place of a file.
  Named<Table> frames{};
  /// Set by the Python package, for a searcher from another library.
  std::shared_ptr<detail::OutsideSearcher> outside_searcher{};
  /// Set by the Python package, for a function as a robust study's metric.
  std::shared_ptr<detail::OutsideMetric> outside_metric{};
};

/// Throws InputError, with the line.
[[nodiscard]] Study read_study(const std::filesystem::path& file);

/// From a table shaped like a study file. Throws InputError.
[[nodiscard]] Study parse_study(const Table& table);

}  // namespace chronofleet
