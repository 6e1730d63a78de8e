#pragma once

#include <sys/stat.h>

#include <cstdint>

// What the library that logs opened files and the worker that reads the log agree on.

namespace chronofleet::detail {

/// In a worker's scratch folder. Nothing is logged until the worker has made it.
inline constexpr const char* open_log_name = "opened";

/// Differs after any change to a file.
struct FileStamp {
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;
  std::uint64_t inode = 0;
  std::int64_t size = 0;

  [[nodiscard]] static FileStamp of(const struct stat& status) {
    return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ino, status.st_size};
  }
  bool operator==(const FileStamp&) const = default;
};

/// In the log, each is followed by an absolute path of `path_size` bytes.
struct OpenRecord {
  /// As the file was opened. Zero for the new name of a rename or a link.
  FileStamp stamp{};
  std::uint32_t path_size = 0;
  /// With both, it may or may not be written.
  bool reads = false;
  bool writes = false;
};

}  // namespace chronofleet::detail
