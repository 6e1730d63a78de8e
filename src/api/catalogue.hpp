#pragma once

// What stored studies say of themselves. None of their code is run.

#include <chronofleet/named.hpp>
#include <filesystem>
#include <string>
#include <vector>

namespace chronofleet::detail {

/// In words and by name: its note, model, provenance and each parameter's range. Throws InputError.
[[nodiscard]] Named<std::string> facts_of(const std::filesystem::path& dir);
/// Those as lines.
[[nodiscard]] std::string describe_study(const std::filesystem::path& dir);
/// That of its model's function. Throws InputError if it has none.
[[nodiscard]] std::string stored_source(const std::filesystem::path& dir);

/// A line for each study in or below a folder, the oldest first. Throws InputError.
[[nodiscard]] std::string list_studies(const std::filesystem::path& folder);

/// What differs between the studies, and their answers against their errors. Throws InputError.
[[nodiscard]] std::string compare_studies(const std::vector<std::filesystem::path>& dirs);

/// Without line breaks or a terminal's codes, and cut to `most` characters.
[[nodiscard]] std::string one_line(std::string text, std::size_t most);

}  // namespace chronofleet::detail
