#pragma once

#include <sys/stat.h>

#include <chronofleet/value.hpp>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>

namespace chronofleet::detail {

/// In a worker: what the model is seen to do with the user's files. Not thread-safe.
class FileUse {
 public:
  /// In place of a hash: the model writes this file, so it is no input.
  static constexpr std::string_view written = "written";
  /// Before a hash: the file changed during this trial, so a program of the model's may have made
  /// it. That matters only if it is known to be an input.
  static constexpr char fresh = '?';

  /// In place of a hash: a trial tried to open this file, and was complete without it.
  static constexpr std::string_view absent = "absent";

  FileUse() { begin_trial(); }

  /// Nothing within this folder counts.
  void ignore(const std::string& folder, const std::string& link) {
    ignored_ = folder + "/";
    ignored_link_ = link + "/";
  }
  void begin_trial();
  /// As the file is opened, since it may be edited afterwards. The path is absolute and normal. One
  /// that is opened for both counts as written only if a trial changes it. A folder is read by
  /// listing it.
  void note(const std::string& path, bool reads, bool writes);
  /// By name, the hash of each file that is new or changed since the last call.
  [[nodiscard]] Table take_news(bool complete);

  using Listener = std::function<void(const std::string& name, const std::string& hash)>;
  /// Tells it of each file that the model has read and not written, and from then on of each new
  /// one as it is opened, since a trial that is killed gives no news. Null stops that.
  void tell_inputs(Listener listener);

 private:
  using Stamp = std::tuple<time_t, long, ino_t, off_t>;

  void note_written(const std::string& path);
  [[nodiscard]] bool is_fresh(const struct stat& status) const;
  [[nodiscard]] std::string name_of(const std::filesystem::path& path) const;

  std::filesystem::path directory_ = std::filesystem::current_path();
  std::string ignored_;
  std::string ignored_link_;
  timespec began_{};
  /// With each file's hash.
  std::map<std::string, std::pair<Stamp, std::string>> read_;
  Listener listener_;
  std::set<std::string> written_;
  std::set<std::string> written_in_;
  std::set<std::string> writable_;
  std::set<std::string> missed_;
  /// By path.
  std::map<std::string, std::string> news_;
};

}  // namespace chronofleet::detail
