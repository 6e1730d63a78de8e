#pragma once

#include <filesystem>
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
  /// Paths are absolute and normal.
  [[nodiscard]] bool contains(const std::string& path) const;
  /// True for a folder that holds the study's directory or one that is left out, and so gains
  /// entries for reasons of its own.
  [[nodiscard]] bool is_busy(const std::string& folder) const;

 private:
  std::string directory_;
  // How the paths of others' files begin.
  std::vector<std::string> others_;
};

}  // namespace chronofleet::detail
