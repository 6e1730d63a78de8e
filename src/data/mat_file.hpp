#pragma once

#include <filesystem>

#include "data/data_file.hpp"

namespace chronofleet::detail {

/// A MAT file's vectors as equally long lists, by name. docs/reference/data-files.md says how
/// matrices and structures are named. Throws InputError.
[[nodiscard]] Table read_mat_file(const std::filesystem::path& path, const DataFile& options);

}  // namespace chronofleet::detail
