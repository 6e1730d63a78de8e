#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace chronofleet::detail {

struct Picture {
  std::int64_t trial = 0;
  /// Within the trial's folder.
  std::string name;
  /// Such as "image/png".
  std::string type;
  std::string bytes;
};

struct Pictures {
  std::vector<Picture> shown;
  /// True if there may be others.
  bool more = false;
  /// The first that was too large to show, and its size.
  std::string too_large{};
};

/// A few of the pictures in `folder`/<number>/: those of the `favourites`, and then of trials from
/// all over the study. Links are not followed, and what cannot be read is passed over.
[[nodiscard]] Pictures find_pictures(const std::filesystem::path& folder,
                                     const std::vector<std::int64_t>& favourites);

/// What to say of those that are not shown. Empty if there are none.
[[nodiscard]] std::string describe_others(const Pictures& pictures);

}  // namespace chronofleet::detail
