#pragma once

#include <chronofleet/value.hpp>
#include <cstdint>
#include <filesystem>
#include <string>

namespace chronofleet::detail {

/// Among the trials' folders.
inline constexpr const char* checkpoints_folder = ".checkpoints";

/// The folder with a trial's checkpoints. It need not exist.
[[nodiscard]] std::filesystem::path checkpoint_shelf(const std::filesystem::path& trials,
                                                     std::int64_t number);

/// Puts the folder `fresh` in the place of a shelf, so that a crash leaves one of them whole.
/// Throws std::filesystem::filesystem_error.
void replace_shelf(const std::filesystem::path& shelf, const std::filesystem::path& fresh);
/// Before a shelf is used, in case that was cut short. Returns whether there is one.
bool recover_shelf(const std::filesystem::path& shelf);

/// A folder on a shelf, with a label that says whose it is. A trial's number may come to mean
/// another point, and the model may change, so a checkpoint is given only to what its label names.
class Checkpoint {
 public:
  /// Takes up the one that `owner` left, unless a file that it read has changed, or else starts
  /// one. The files' names start from `directory`. Throws std::system_error.
  Checkpoint(const std::filesystem::path& shelf, const std::string& owner,
             const std::filesystem::path& directory);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  /// Leaves nothing if the model wrote nothing.
  ~Checkpoint();

  [[nodiscard]] const std::filesystem::path& dir() const { return dir_; }
  /// True if an earlier attempt left something in it.
  [[nodiscard]] bool continued() const { return continued_; }
  /// Adds a file that the model has read to the label, or takes it off if it is FileUse::written.
  void rests_on(const std::string& name, const std::string& hash);

 private:
  [[nodiscard]] std::filesystem::path label() const { return dir_.string() + ".label"; }
  [[nodiscard]] bool belongs_to(const std::string& owner, const std::filesystem::path& directory);

  std::filesystem::path dir_;
  Table files_;
  bool continued_ = false;
};

}  // namespace chronofleet::detail
