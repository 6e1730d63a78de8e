#pragma once

#include <chronofleet/value.hpp>
#include <cstdint>
#include <string>

namespace chronofleet::detail {

struct TomlDocument {
  /// Keys are in the order of the file.
  Table table;
  /// The line of each key ("run.workers") and of each text or table in a list ("constraints.0").
  Named<std::int64_t> lines;
};

/// `file` is for messages. Throws InputError, with the line.
[[nodiscard]] TomlDocument parse_toml(const std::string& text, const std::string& file);

}  // namespace chronofleet::detail
