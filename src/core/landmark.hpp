#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <cstdint>
#include <string>

namespace chronofleet::detail {

/// A folder that has this is a study's.
inline constexpr const char* store_file = "study.sqlite";

/// A file and the path that it had. While the path still leads to that file, the paths beside it
/// are ours. Someone must hold the file open, or another could be given its number.
struct Landmark {
  /// Empty if there is nothing to watch.
  std::string path{};
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  /// A file system that merely does not answer proves nothing, and counts as true.
  [[nodiscard]] bool in_place() const {
    if (path.empty()) return true;
    struct stat found{};
    if (stat(path.c_str(), &found) == 0) return found.st_dev == device && found.st_ino == inode;
    return errno != ENOENT && errno != ENOTDIR && errno != ESTALE;
  }
};

}  // namespace chronofleet::detail
