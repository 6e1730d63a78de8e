#pragma once

#include <chronofleet/value.hpp>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace chronofleet::detail {

/// One of a program's own input files, with a {{NAME}} wherever a value goes.
class InputTemplate {
 public:
  /// Throws InputError if it is no file.
  explicit InputTemplate(const std::filesystem::path& file);

  /// Where its copy goes in a trial's folder: its path from the study's directory, if it lies
  /// within.
  [[nodiscard]] const std::filesystem::path& place() const { return place_; }

  /// `value_of` has each of `names`. Throws std::runtime_error, with the line, for any other name.
  void write_in(const std::filesystem::path& folder, const std::vector<std::string>& names,
                const std::function<Value(const std::string&)>& value_of) const;

 private:
  std::filesystem::path file_;
  std::filesystem::path place_;
};

}  // namespace chronofleet::detail
