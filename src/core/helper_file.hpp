#pragma once

#include <filesystem>
#include <string_view>

namespace chronofleet::detail {

/// One of our own helper files: "keeper", "worker", "models.so" and so on. They sit in a folder
/// beside this library, in a build tree, an installation and a wheel alike.
[[nodiscard]] std::filesystem::path helper_file(std::string_view name);

}  // namespace chronofleet::detail
