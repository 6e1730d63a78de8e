#pragma once

#include <algorithm>
#include <array>
#include <chronofleet/error.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace chronofleet::detail {

/// The valid name that `name` is most likely a slip for, if any is close.
[[nodiscard]] std::optional<std::string> nearest_name(std::string_view name,
                                                      const std::vector<std::string>& valid);

/// The remedy that ends an error about an unknown name: "Did you mean 'fy'? Valid names: ...".
[[nodiscard]] std::string suggest(std::string_view name, const std::vector<std::string>& valid);

/// "a, b and c".
[[nodiscard]] std::string join_words(const std::vector<std::string>& words);

/// "1 trial", "2 trials".
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);

/// Of ASCII letters only.
[[nodiscard]] std::string lower_case(std::string_view text);

/// The enumerator at the position of `name` in `names`. Throws InputError if there is none.
template <class Enum, std::size_t Count>
Enum parse_name(std::string_view name, const std::array<std::string_view, Count>& names,
                std::string_view what) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw InputError("there is no " + std::string(what) + " '" + std::string(name) + "'. " +
                     suggest(name, std::vector<std::string>(names.begin(), names.end())));
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace chronofleet::detail
