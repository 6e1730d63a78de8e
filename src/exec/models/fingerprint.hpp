#pragma once

#include <chronofleet/value.hpp>
#include <filesystem>
#include <string>
#include <vector>

namespace chronofleet::detail {

/// For a folder, of the names in it. Throws InputError if it cannot be read.
[[nodiscard]] std::string hash_file(const std::filesystem::path& path);

/// Tells one version of a model from another, by the hashes of its parts.
class Fingerprint {
 public:
  void add_text(const std::string& name, std::string text);
  /// Named by its path from the working directory, so that a project can move.
  /// It is `reread` if each trial may read it anew. Throws InputError if it cannot be read.
  void add_file(const std::filesystem::path& file, bool reread = false);
  /// The reread files that were modified since the last call, with their hashes.
  [[nodiscard]] Table modified();

  [[nodiscard]] const Table& parts() const { return parts_; }
  /// Those that a trial would use now: the reread files are hashed afresh if they were modified.
  [[nodiscard]] Table in_effect() const;

 private:
  struct File {
    std::string name;
    std::filesystem::path path;
    std::filesystem::file_time_type modified;
    bool reread = false;
    bool edited = false;
  };

  Table parts_;
  std::vector<File> files_;
};

/// The parts, with each that names a file in `directory` hashed afresh. No model is loaded for
/// this.
[[nodiscard]] Table with_files_of_today(Table parts, const std::filesystem::path& directory);

/// One short hash of all the parts.
[[nodiscard]] std::string digest(const Table& parts);

/// The names of the parts that differ, or that only one has.
[[nodiscard]] std::vector<std::string> changed_parts(const Table& before, const Table& after);

}  // namespace chronofleet::detail
