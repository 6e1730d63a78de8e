#pragma once

#include <chronofleet/study.hpp>
#include <optional>
#include <span>

#include "data/sheet.hpp"
#include "store/reader.hpp"
#include "study/reuse/model_version.hpp"

namespace chronofleet::detail {

struct StoredExamples;
class WorkflowKind;

/// Every workflow, in the order of Study::workflow's alternatives.
using Registry = std::span<const WorkflowKind* const>;

/// The study that has the stored code of a model.
struct CodeSource {
  std::filesystem::path folder;
  /// As in Result.
  double begun = 0;
};

/// A study with all that it reads from outside, apart from its model: what a store keeps, so that
/// resuming and reading need no other file.
struct Plan {
  /// Its directory is absolute.
  Study study{};
  Registry registry{};
  /// Its data files, by the keys that `data_files` gives them.
  Named<Sheet> sheets{};
  /// False for a study that was begun when a file's cells were taken as they stood, in any unit.
  bool converts_cells = true;
  /// If the model is a surrogate: the root mean square error of each output.
  Table model_errors{};
  /// Empty until the model has been loaded.
  ModelInfo model{};
  /// True once it has been, in this process, so that what it does not declare is known.
  bool model_loaded = false;
  /// The `ray` of the study's latest run.
  std::string last_ray{};
  /// The trials that it has taken over from another study.
  std::shared_ptr<const StoredExamples> examples{};
  /// Set while the model is that of its `data`, and its code has not been taken from there.
  std::optional<CodeSource> code_source{};
  Versions versions{};
  /// So many of its first trials are runs of the studies in `reuse`. They add to its budget.
  std::int64_t reused = 0;
  /// Its `draws` are from a calibration, and so only a sample of the parameters' distribution.
  bool draws_posterior = false;
  /// That calibration had not converged.
  bool draws_unconverged = false;
  /// Warnings about what it took from other studies.
  List cautions{};
  /// As far as they are known: the model's "file" and "source", its version of "chrono", and the
  /// "commits" at which it has run.
  Table provenance{};

  [[nodiscard]] const WorkflowKind& kind() const { return *registry[study.workflow.index()]; }
};

/// The model's fingerprint is not the one that the study last ran with.
class ModelChangedError : public InputError {
 public:
  using InputError::InputError;
};

/// The files that the study names, by key: "doe.cases", "estimate.data.1" and so on. Throws
/// InputError.
[[nodiscard]] Named<DataFile> data_files(const Study& study);
/// The study's `reuse`, if its workflow has that.
[[nodiscard]] std::vector<std::string> reused_folders(const Study& study);

/// Those that the model declares, and those of the study's `units`. Throws InputError.
[[nodiscard]] Table parameter_units(const Plan& plan);
[[nodiscard]] Table output_units(const Plan& plan);

/// Reads the data. Throws InputError.
[[nodiscard]] Plan read_plan(const Study& study, Registry registry);
/// Checks what can be checked without the model, and writes the workflow's defaults into the study.
/// Throws InputError.
void complete_plan(Plan& plan);
void check_run_options(const RunOptions& options);
/// What the workflow's options give to trials beside [parameters]. The values are not checked, and
/// a condition has that of its last experiment.
[[nodiscard]] Space added_parameters(const Study& study);
/// Checks the parameters against those that the model declares, if it does. `columns` are those of
/// `cases`.
void check_parameters(const Study& study, const ModelInfo& model,
                      std::vector<std::string> columns = {});

/// Entries for the store's meta table, and back. `folder` is the study's.
[[nodiscard]] Named<std::string> to_meta(const Plan& plan, const std::filesystem::path& folder);
[[nodiscard]] Plan stored_plan(const StoreReader& store, const std::filesystem::path& folder,
                               Registry registry);

}  // namespace chronofleet::detail
