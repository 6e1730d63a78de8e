#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "exec/executor.hpp"
#include "store/reader.hpp"

namespace chronofleet::detail {

struct Plan;

/// The worker's parts, and any version of the model that counts only for some studies, if it does
/// for this one.
[[nodiscard]] Table parts_of(const ModelCard& card, const Plan& plan);

/// What a store keeps of its model's versions, besides each run's fingerprint.
struct Versions {
  /// The files that the model has been seen to use, as FileUse gives them.
  Table files{};
  /// Empty until a change to one of `files` is accepted. It then tells the new version from the
  /// old.
  std::string revision{};
  /// By the fingerprint of each earlier version whose results hold: how many trials showed it.
  Table held{};
  /// Trials below this number were chosen with results that no longer hold.
  std::int64_t superseded = 0;

  static constexpr const char* key = "versions";
  [[nodiscard]] static Versions stored_in(const StoreReader& store);
  [[nodiscard]] std::string to_json() const;
};

/// The one version of the model that a run may use: the parts that its first worker loaded, and the
/// files that any trial has read.
class ModelVersion {
 public:
  /// `loaded` is null if no trial will run. A file that has gone is then no change.
  ModelVersion(const StoreReader& store, const Table* loaded,
               const std::filesystem::path& directory);

  /// The parts that differ from those of the latest run.
  [[nodiscard]] const std::vector<std::string>& changes() const { return changes_; }
  /// True if all of those may differ with no edit. The model is then the same if its trials hold.
  [[nodiscard]] bool changes_by_itself() const;
  /// For the run.
  [[nodiscard]] const Table& parts() const { return parts_; }
  /// For each trial.
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }
  [[nodiscard]] Versions& versions() { return versions_; }

  /// Those that the stored trials read, even if the model has changed since.
  [[nodiscard]] const Table& files_read() const { return files_read_; }

  /// Takes in a worker's TrialObservations, and returns the parts that are not this version's.
  [[nodiscard]] std::vector<std::string> hear(const Table& seen);
  /// True if the model has been seen to write it.
  [[nodiscard]] bool is_output(const std::string& name) const;
  /// False if any is code, or was declared as an input.
  [[nodiscard]] bool may_be_written(const std::vector<std::string>& names) const;
  /// The files that are new since the last call, for a trial's note.
  [[nodiscard]] Table take_news() { return std::exchange(news_, {}); }

 private:
  void learn(const std::string& name, const std::string& hash);

  Table parts_;
  Versions versions_;
  std::vector<std::string> changes_;
  std::string fingerprint_;
  Table files_read_;
  Table news_;
};

}  // namespace chronofleet::detail
