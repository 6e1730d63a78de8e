#include "study/inputs.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <chronofleet/error.hpp>
#include <set>

#include "store/schema.hpp"

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

std::vector<fs::directory_entry> visible_entries(const fs::path& folder) {
  std::vector<fs::directory_entry> entries;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string name = entry.path().filename();
    if (name[0] != '.' && name != "__pycache__" &&
        !fs::exists(entry.path() / store_file, unreadable))
      entries.push_back(entry);
  }
  return entries;
}

// Adds what matches the parts of a pattern from `part` on, below `path`.
void expand(const fs::path& path, fs::path::iterator part, const fs::path::iterator& end,
            std::vector<fs::path>& files) {
  std::error_code absent;
  if (part == end && fs::is_regular_file(path, absent)) files.push_back(path);
  if (!fs::is_directory(path, absent)) return;
  if (part == end || *part == "**") {
    const bool last = part == end || std::next(part) == end;
    if (!last) expand(path, std::next(part), end, files);
    for (const fs::directory_entry& entry : visible_entries(path)) {
      if (!entry.is_symlink() || !entry.is_directory())
        expand(entry, last ? end : part, end, files);
    }
  } else if (fs::exists(path / *part, absent)) {
    expand(path / *part, std::next(part), end, files);
  } else {
    for (const fs::directory_entry& entry : visible_entries(path)) {
      if (fnmatch(part->c_str(), entry.path().filename().c_str(), 0) == 0)
        expand(entry, std::next(part), end, files);
    }
  }
}

}  // namespace

std::vector<std::string> find_inputs(const std::vector<std::string>& patterns,
                                     const fs::path& directory) {
  std::set<std::string> names;
  for (std::size_t index = 0; const fs::path pattern : patterns) {
    std::vector<fs::path> files;
    expand(directory, pattern.begin(), pattern.end(), files);
    if (files.empty()) {
      throw InputError(fmt::format("run.inputs.{}", index),
                       fmt::format("no file in {} matches '{}'. Correct it, or remove it.",
                                   directory.string(), pattern.string()));
    }
    for (const fs::path& file : files)
      names.insert(file.lexically_normal().lexically_proximate(directory));
    ++index;
  }
  return {names.begin(), names.end()};
}

}  // namespace chronofleet::detail
