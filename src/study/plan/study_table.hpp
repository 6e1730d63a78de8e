#pragma once

#include <chronofleet/study.hpp>
#include <string_view>

#include "data/data_file.hpp"

namespace chronofleet::detail {

/// The inverse of `parse_study`. Options that are unset are left out.
[[nodiscard]] Table to_table(const Study& study);

/// From a path, or a table. Throws InputError.
[[nodiscard]] DataFile parse_data_file(const std::string& key, const Value& value);

/// The keys of each workflow's table, and of [run].
[[nodiscard]] Named<std::vector<std::string>> option_names();

/// As a study file spells it.
[[nodiscard]] std::string name_of(auto enumerator) {
  return std::string(names_of(enumerator).at(static_cast<std::size_t>(enumerator)));
}

/// The name of the study's workflow, which is also that of its table.
[[nodiscard]] std::string workflow_name(const Study& study);

/// The error, led by the file and line of its key if the study came from a file.
[[nodiscard]] InputError locate(const InputError& error, const Source& source);

/// Calls `action`, and adds the place in the study's file to any InputError.
template <class Action>
auto located(const Source& source, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    if (error.key().empty()) throw;
    throw locate(error, source);
  }
}

}  // namespace chronofleet::detail
