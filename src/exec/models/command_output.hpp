#pragma once

#include <chronofleet/model.hpp>
#include <filesystem>

namespace chronofleet::detail {

/// Reads the JSON object that a command wrote. Throws std::runtime_error with the cause.
[[nodiscard]] Outputs read_command_output(const std::filesystem::path& file);

/// The columns of the table `name` that a command wrote in `folder`, in the study's `units`. Throws
/// std::runtime_error.
[[nodiscard]] Outputs read_output_table(const std::filesystem::path& folder,
                                        const std::filesystem::path& name, const Table& units);

}  // namespace chronofleet::detail
