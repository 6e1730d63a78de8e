#pragma once

#include <filesystem>

namespace chronofleet {

/// Writes report.html in a study's folder, also while the study runs, and returns its path. It runs
/// none of the study's code. Throws InputError if the folder holds no study, or a report.html that
/// is not chronofleet's, and StoreError if the file cannot be written.
std::filesystem::path write_report(const std::filesystem::path& dir);

}  // namespace chronofleet
