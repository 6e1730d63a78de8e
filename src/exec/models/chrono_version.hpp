#pragma once

#include <filesystem>
#include <string>

namespace chronofleet::detail {

/// That of the Chrono, built or installed, to which this file belongs. Empty if none is found.
[[nodiscard]] std::string chrono_version_of(const std::filesystem::path& file);

/// That of the Chrono in this process, if there is one.
[[nodiscard]] std::string loaded_chrono_version();

}  // namespace chronofleet::detail
