#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace chronofleet::detail {

/// The files that `[run] inputs` names, sorted, relative to `directory`. A folder stands for all
/// that is in it, and `**` for any depth of folders; both pass over hidden files, Python's caches
/// and stored studies. Throws InputError for a pattern that matches nothing.
[[nodiscard]] std::vector<std::string> find_inputs(const std::vector<std::string>& patterns,
                                                   const std::filesystem::path& directory);

}  // namespace chronofleet::detail
