#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace chronofleet::detail::fuzz {

/// Each target defines it. Any exception that leaves it is a finding.
void try_input(std::string_view bytes);

inline void require(bool holds, const std::string& what) {
  if (!holds) throw std::logic_error(what);
}

/// This process's own folder, in memory, since every input is written there.
inline const std::filesystem::path& scratch() {
  static const struct Folder {
    Folder() { std::filesystem::create_directories(path); }
    ~Folder() { std::filesystem::remove_all(path); }
    std::filesystem::path path = "/dev/shm/chronofleet-fuzz-" + std::to_string(getpid());
  } folder;
  return folder.path;
}

inline std::filesystem::path save(const char* name, std::string_view bytes) {
  std::ofstream(scratch() / name, std::ios::binary) << bytes;
  return scratch() / name;
}

}  // namespace chronofleet::detail::fuzz
