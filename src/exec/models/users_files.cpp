#include "exec/models/users_files.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/helper_file.hpp"
#include "exec/keeper.hpp"

namespace chronofleet::detail {

UsersFiles::UsersFiles(const std::filesystem::path& directory) : directory_(directory / "") {
  for (const char* folder : {"/proc", "/sys", "/dev", "/run", "/etc", "/usr", "/lib", "/lib64",
                             "/bin", "/sbin", "/var/cache", "/var/lib", "/var/run"})
    leave_out(folder);
  leave_out(helper_file("..").lexically_normal());
  for (const char* variable : {"CONDA_PREFIX", scratch_variable}) {
    if (const char* folder = std::getenv(variable); folder != nullptr && *folder == '/')
      leave_out(folder);
  }
  // Libraries keep their caches and settings in the home folder's hidden ones.
  if (const char* home = std::getenv("HOME")) others_.push_back(std::filesystem::path(home) / ".");
}

void UsersFiles::leave_out(const std::filesystem::path& folder) { others_.push_back(folder / ""); }

bool UsersFiles::contains(const std::string& path) const {
  const std::string closed = path + "/";
  const auto is_part = [&closed](const char* part) {
    return closed.find(part) != std::string::npos;
  };
  const auto is_others = [&](const std::string& start) {
    return closed.starts_with(start) &&
           !(directory_.starts_with(start) && closed.starts_with(directory_));
  };
  return std::ranges::none_of(std::array{"/site-packages/", "/dist-packages/", "/lib/python3",
                                         "/__pycache__/", "/.git/"},
                              is_part) &&
         std::ranges::none_of(others_, is_others);
}

bool UsersFiles::is_busy(const std::string& folder) const {
  const std::string start = std::filesystem::path(folder) / "";
  const auto is_within = [&start](const std::string& path) { return path.starts_with(start); };
  return is_within(directory_) || std::ranges::any_of(others_, is_within);
}

}  // namespace chronofleet::detail
