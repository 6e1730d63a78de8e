#include "exec/models/users_files.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/helper_file.hpp"
#include "core/landmark.hpp"
#include "exec/keeper.hpp"

namespace chronofleet::detail {

namespace fs = std::filesystem;

UsersFiles::UsersFiles(const fs::path& directory) : directory_(directory / "") {
  for (const char* folder : {"/proc", "/sys", "/dev", "/run", "/etc", "/usr", "/lib", "/lib64",
                             "/bin", "/sbin", "/var/cache", "/var/lib", "/var/run"})
    leave_out(folder);
  leave_out(helper_file("..").lexically_normal());
  if (const char* prefix = std::getenv("CONDA_PREFIX"); prefix != nullptr && *prefix == '/')
    leave_out(prefix);
  if (*scratch_folder() != '\0') add_work_folder(scratch_folder());
  // Libraries keep their caches and settings in the home folder's hidden ones.
  if (const char* home = std::getenv("HOME")) others_.push_back(fs::path(home) / ".");
}

void UsersFiles::leave_out(const fs::path& folder) { others_.push_back(folder / ""); }

void UsersFiles::add_work_folder(const fs::path& folder) {
  leave_out(folder);
  work_folders_.push_back(others_.back());
}

std::string UsersFiles::resolved(const fs::path& opened) const {
  fs::path path;
  const auto follow = [&](bool always) {
    const auto holds = [&path](const std::string& start) {
      return path.native().starts_with(start);
    };
    if (std::error_code unknown;
        (always || placed_.contains(path) || std::ranges::any_of(work_folders_, holds)) &&
        fs::is_symlink(path, unknown))
      path = fs::weakly_canonical(path, unknown);
  };
  for (const fs::path& part : opened) {
    follow(part == "..");
    if (part != "." && !part.empty()) path = part == ".." ? path.parent_path() : path / part;
  }
  follow(false);
  return path;
}

bool UsersFiles::is_staged(const fs::path& path) const {
  return !placed_.empty() && path.has_relative_path() &&
         (placed_.contains(path.parent_path()) || is_staged(path.parent_path()));
}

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
  const std::string start = fs::path(folder) / "";
  const auto is_within = [&start](const std::string& path) { return path.starts_with(start); };
  for (fs::path above = folder;
       above.has_relative_path() && !directory_.starts_with((above / "").native());
       above = above.parent_path()) {
    if (std::error_code unknown; fs::exists(above / store_file, unknown)) return true;
  }
  return is_within(directory_) || std::ranges::any_of(others_, is_within);
}

}  // namespace chronofleet::detail
