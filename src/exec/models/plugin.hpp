#pragma once

#include <chronofleet/model.hpp>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace chronofleet::detail {

/// The registry of a helper plugin KIND_opener.so, which runs the model that a study of that kind
/// saved as KIND.json. It is given that file's text, and its name for errors. Throws InputError.
using ModelOpener = std::unique_ptr<Model> (*)(const std::string& text, const std::string& file);
inline constexpr std::string_view opener_suffix = "_opener.so";

/// Loads a plugin for good, and returns its registry of one kind: "model" or "task", say.
/// Throws InputError.
[[nodiscard]] const void* plugin_registry(const std::filesystem::path& file,
                                          const std::string& kind);

/// The names in that registry of the built-in plugin, known without loading Chrono.
[[nodiscard]] std::vector<std::string> built_in_registry_names(const std::string& kind);

}  // namespace chronofleet::detail
