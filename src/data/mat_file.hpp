#pragma once

#include <filesystem>

#include "data/data_file.hpp"

namespace chronofleet::detail {

struct MatColumns {
  /// Equally long lists. docs/reference/data-files.md says how matrices and structures are named.
  Table columns;
  /// As in Sheet, from its texts.
  std::vector<std::string> unit_notes;
};

/// Throws InputError.
[[nodiscard]] MatColumns read_mat_file(const std::filesystem::path& path, const DataFile& options);

}  // namespace chronofleet::detail
