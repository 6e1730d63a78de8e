#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace chronofleet::detail {

/// Tells the user's own files from those of the system, of installed packages and of the study.
class UsersFiles {
 public:
  /// `directory` is the study's.
  explicit UsersFiles(const std::filesystem::path& directory);

  /// Nothing within it is the user's, unless the study's directory lies there too.
  void leave_out(const std::filesystem::path& folder);
  /// The same, for a folder that trials work in. Links there may lead to the user's files.
  void add_work_folder(const std::filesystem::path& folder);
  /// The model has renamed something to this path, or made it a link.
  void note_placed(const std::string& path) { placed_.insert(path); }
  void forget_placed(const std::string& path) { placed_.erase(path); }

  /// The normal path under which an absolute one is known. A link of the user's is kept, since it
  /// may be led to another file. One that the model has made is followed.
  [[nodiscard]] std::string resolved(const std::filesystem::path& opened) const;
  /// True within a folder that the model has renamed into place.
  [[nodiscard]] bool is_staged(const std::filesystem::path& path) const;
  /// Paths are resolved.
  [[nodiscard]] bool contains(const std::string& path) const;
  /// True for a folder that holds the study's directory or one that is left out, or that is part of
  /// another study. It gains entries for reasons of its own.
  [[nodiscard]] bool is_busy(const std::string& folder) const;

 private:
  std::string directory_;
  // How the paths of others' files begin.
  std::vector<std::string> others_;
  std::vector<std::string> work_folders_;
  std::set<std::string> placed_;
};

}  // namespace chronofleet::detail
