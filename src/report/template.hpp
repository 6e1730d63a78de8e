#pragma once

#include <chronofleet/named.hpp>
#include <filesystem>
#include <functional>
#include <iosfwd>

namespace chronofleet::detail {

/// An installed file. Throws std::runtime_error if it is missing.
[[nodiscard]] std::string read_part(const std::filesystem::path& file);

/// Copies `file` to `out`. At each {{name}} it calls that field, or else copies the file of that
/// name beside it. What is put in is never searched for names.
void fill_template(const std::filesystem::path& file, const Named<std::function<void()>>& fields,
                   std::ostream& out);

}  // namespace chronofleet::detail
