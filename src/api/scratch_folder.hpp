#pragma once

#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "store/folder.hpp"

namespace chronofleet::detail {

/// A new temporary folder, for the files of runs that no study keeps.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = std::filesystem::temp_directory_path() / "chronofleet-check-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw cannot_write(name, errno);
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace chronofleet::detail
