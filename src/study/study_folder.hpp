#pragma once

#include <chronofleet/run.hpp>
#include <filesystem>
#include <optional>

#include "core/landmark.hpp"
#include "store/folder.hpp"

namespace chronofleet::detail {

struct Plan;

inline constexpr const char* summary_file = "summary.json";
inline constexpr const char* report_file = "report.html";
inline constexpr const char* trials_folder = "trials";
inline constexpr const char* earlier_folder = "earlier-attempts";
inline constexpr const char* strays_folder = "from-nodes";
inline constexpr const char* replays_folder = "replays";

/// runs/<name>-<time>, made unique. It is not created.
[[nodiscard]] std::filesystem::path timed_folder(const std::string& name);

/// A second name for a study's `trials`, through which models get their folders. No other
/// study has it, so such a path leads nowhere once another folder has taken this one's name. Unlike
/// a path through /proc, it also works in a container, and on other machines that share the disk.
/// It stays if trials wrote files, since a model may have recorded their paths.
class TrialsLink {
 public:
  /// `store` is the landmark of the study's store. `folder` must outlive it.
  TrialsLink(const Folder& folder, const Landmark& store);
  TrialsLink(const TrialsLink&) = delete;
  TrialsLink& operator=(const TrialsLink&) = delete;
  ~TrialsLink();

  /// The link, or `trials` itself on a file system that has no links.
  [[nodiscard]] static std::filesystem::path path(const Landmark& store);

 private:
  const Folder& folder_;
};

/// The folder of a study that is starting, created and locked.
class StudyFolder {
 public:
  /// Throws InputError if it cannot be used, or holds files that a new study would replace.
  StudyFolder(const Plan& plan, const StartOptions& options);

  [[nodiscard]] const Folder& folder() const { return *folder_; }
  [[nodiscard]] bool holds_study() const;
  [[nodiscard]] bool holds_trial_files() const;
  /// Moves the new study into a folder within this one, and returns that.
  std::filesystem::path set_aside();
  /// Removes the new study, and any folder that was made for it.
  void discard();

 private:
  /// Absolute, as it was made.
  std::filesystem::path path_;
  std::optional<Folder> folder_;
  std::filesystem::path existed_;
  std::optional<FolderLock> lock_;
};

}  // namespace chronofleet::detail
