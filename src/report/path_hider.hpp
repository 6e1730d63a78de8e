#pragma once

#include <chronofleet/value.hpp>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/secrets.hpp"

namespace chronofleet::detail {

/// Takes this machine's folders out of text that is to be sent to others. A file in the study's
/// directory becomes "./rig/sim.py", and any other "…/sim.py". Further folders get numbers, as in
/// "…2/sim.py", so that files which differ still do. It also hides the environment's secrets.
class PathHider {
 public:
  /// `others` are folders that are known to be this machine's, even with spaces in their names.
  explicit PathHider(std::filesystem::path directory = {},
                     const std::vector<std::filesystem::path>& others = {});

  [[nodiscard]] std::string operator()(const std::string& text);
  /// In all of its texts and names.
  [[nodiscard]] Table operator()(const Table& table);

 private:
  [[nodiscard]] Value hidden(const Value& value);
  /// The length of the path that starts at this place, or 0.
  [[nodiscard]] std::size_t path_at(std::string_view text, std::size_t at) const;
  [[nodiscard]] std::string stand_in(const std::string& path);

  Secrets secrets_;
  std::string directory_;
  /// With all that are above them, the longest first.
  std::vector<std::string> known_;
  std::map<std::string, std::size_t> numbers_;
};

}  // namespace chronofleet::detail
