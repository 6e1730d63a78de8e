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
};

/// A few of the pictures in `folder`/<number>/: those of the `favourites`, and then of trials from
/// all over the study. Links are not followed, and what cannot be read is passed over.
[[nodiscard]] Pictures find_pictures(const std::filesystem::path& folder,
                                     const std::vector<std::int64_t>& favourites);

}  // namespace chronofleet::detail
