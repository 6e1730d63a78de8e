#pragma once

#include <set>

#include "exec/cluster/trial_files.hpp"

namespace chronofleet::detail {

/// Takes a trial's checkpoints apart, from a folder that does not change meanwhile.
class CheckpointSender {
 public:
  CheckpointSender(std::int64_t number, const std::filesystem::path& shelf);

  /// Adds a few megabytes of frames. True once all are sent. Throws std::runtime_error.
  bool send(std::string& frames);

 private:
  std::int64_t number_;
  FileSender files_;
  bool begun_ = false;
};

/// Puts them together again. Only a whole copy replaces what a shelf has.
class CheckpointReceiver {
 public:
  /// False if the message is about something else. Throws StoreError.
  bool take(const std::filesystem::path& trials, const Message& message);
  /// Drops a copy that is not whole.
  void abandon();

 private:
  std::filesystem::path arriving_;
};

/// Copies the checkpoints of a trial while it runs. A copy is of one moment, at which the model had
/// no file there open for writing, but for any that it appends to.
class CheckpointWatch {
 public:
  /// What the shelf has now needs no copy.
  CheckpointWatch(const std::filesystem::path& trials, std::int64_t number);
  CheckpointWatch(const CheckpointWatch&) = delete;
  CheckpointWatch& operator=(const CheckpointWatch&) = delete;
  /// Removes the shelf and its copy.
  ~CheckpointWatch();

  /// A new copy, if there is one to be had. The last one must have been sent.
  [[nodiscard]] std::optional<CheckpointSender> look();
  /// The shelf itself once the attempt has ended, if it has changed, and not ended in mid-write.
  [[nodiscard]] std::optional<CheckpointSender> last_look() const;

 private:
  std::int64_t number_;
  std::filesystem::path shelf_;
  std::filesystem::path copy_;
  std::string copied_stamp_;
  // Those that were open for writing at the latest look, and the stamp of the rest when they
  // opened.
  std::set<std::filesystem::path> unfinished_;
  std::string others_stamp_;
  double next_look_;
};

}  // namespace chronofleet::detail
