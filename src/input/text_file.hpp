#pragma once

#include <filesystem>
#include <string>

namespace chronofleet::detail {

/// The file as UTF-8 with "\n" line ends, whether it was saved as UTF-8, UTF-16 or Windows-1252,
/// with or without a byte-order mark. Throws InputError if it cannot be read or is not text.
/// `encoding` names another, as iconv does.
[[nodiscard]] std::string read_text_file(const std::filesystem::path& path,
                                         const std::string& encoding = {});

}  // namespace chronofleet::detail
