#pragma once

#include <chronofleet/value.hpp>
#include <condition_variable>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "exec/models/open_log.hpp"
#include "exec/models/users_files.hpp"

namespace chronofleet::detail {

/// In a worker: what the model is seen to do with the user's files. Python tells it as they are
/// opened. A thread follows the OpenLog, for compiled code and other programs.
class FileUse {
 public:
  /// In place of a hash: the model writes this file, so it is no input.
  static constexpr std::string_view written = "written";
  /// Before a hash: the file changed during this trial, so a program of the model's may have made
  /// it. That matters only if it is known to be an input.
  static constexpr char fresh = '?';
  /// In place of a hash: a trial tried to open this file, and was complete without it.
  static constexpr std::string_view absent = "absent";
  /// In place of a hash: the file was edited as it was in use, so that no hash stands for it.
  static constexpr std::string_view overtaken = "overtaken";

  /// Before a size and a time, which stand for a file that would take too long to hash.
  static constexpr std::string_view large = "large-";

  /// Those of these files, as `take_news` gave them, that now differ. One that lies outside
  /// `directory` may exist on other machines alone, and is never missed.
  [[nodiscard]] static Table changed_since(const Table& files,
                                           const std::filesystem::path& directory, bool must_exist);

  /// A process has one.
  FileUse();
  FileUse(const FileUse&) = delete;
  FileUse& operator=(const FileUse&) = delete;
  ~FileUse();

  /// As in UsersFiles.
  void leave_out(const std::filesystem::path& folder);
  void add_work_folder(const std::filesystem::path& folder);
  void begin_trial();
  /// As a file is about to be read, since it may be edited afterwards. The path is absolute. A
  /// folder is read by listing it.
  void note(const std::string& path);
  /// A program is told of this file, and may be one whose use of it cannot be seen. Unless it is
  /// seen to be read, it counts as written if a trial changes it.
  void note_named(const std::string& path);
  /// By name, the hash of each file that is new or changed since the last call.
  [[nodiscard]] Table take_news(bool complete);

  using Listener = std::function<void(const std::string& name, const std::string& hash)>;
  /// Tells it of each file that the model has read, and from then on of each new one, and of each
  /// that turns out to be `written`, since a trial that is killed gives no news. Null stops that.
  void tell_inputs(Listener listener);

 private:
  void follow_log();
  void read_log();
  void catch_up();
  void note_libraries();
  [[nodiscard]] static std::string hash_of_read(const std::filesystem::path& path);
  /// `then` is the file's stamp as it was opened, if that was earlier.
  void note_opened(const std::string& opened, bool may_write, const FileStamp* then);
  void note_write(const std::filesystem::path& opened, const FileStamp& stamp);
  void note_read(const std::string& path, const FileStamp& then, const FileStamp& now);
  void note_written(const std::string& path);
  [[nodiscard]] bool is_fresh(const FileStamp& stamp) const;
  [[nodiscard]] std::string name_of(const std::filesystem::path& path) const;

  std::filesystem::path directory_ = std::filesystem::current_path();
  UsersFiles users_{directory_};
  pid_t process_ = getpid();
  std::mutex mutex_;
  OpenLog log_;
  timespec began_{};
  /// With each file's hash.
  std::map<std::string, std::pair<FileStamp, std::string>> read_;
  /// The same for those that were fresh when this trial read them.
  std::map<std::string, std::pair<FileStamp, std::string>> read_fresh_;
  std::map<std::uint64_t, std::set<std::string>> by_inode_;
  Listener listener_;
  std::set<std::string> written_;
  std::set<std::string> written_in_;
  /// Those that the model may write unseen.
  std::set<std::string> writable_;
  std::set<std::string> named_;
  std::set<std::string> missed_;
  /// By path.
  std::map<std::string, std::string> news_;
  unsigned long long libraries_loaded_ = 0;
  std::condition_variable_any pause_;
  std::jthread follower_;
};

}  // namespace chronofleet::detail
