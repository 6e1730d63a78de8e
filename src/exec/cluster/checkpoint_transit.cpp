#include "exec/cluster/checkpoint_transit.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <thread>

#include "core/clock.hpp"
#include "core/descriptor.hpp"
#include "exec/checkpoint.hpp"

namespace chronofleet::detail {

namespace fs = std::filesystem;

namespace {

constexpr double seconds_between_looks = 0.1;
// Longer than a tick of the clock that stamps files, and than the gap between the files of a set.
constexpr std::chrono::milliseconds quiet_time(20);

// Differs after any change to a file within the folder, but for those that are left out.
std::string stamp_of(const fs::path& folder, const std::set<fs::path>& left_out = {}) {
  std::string stamp;
  for (const fs::directory_entry& entry : contents_of(folder)) {
    if (left_out.contains(entry.path())) continue;
    struct stat status{};
    lstat(entry.path().c_str(), &status);
    stamp += fmt::format("{} {} {} {}.{}\n", entry.path().string(), status.st_ino, status.st_size,
                         status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return stamp;
}

bool is_open_for_writing(const fs::path& descriptor_info) {
  std::ifstream info(descriptor_info);
  unsigned flags = 0;
  for (std::string word; info >> word;) {
    if (word == "flags:") info >> std::oct >> flags;
  }
  return (flags & unsigned{O_ACCMODE}) != O_RDONLY && (flags & unsigned{O_APPEND}) == 0;
}

std::set<fs::path> files_being_written(const fs::path& folder) {
  std::set<fs::path> files;
  const std::string prefix = fs::canonical(folder) / "";
  for (const fs::path& process : fs::directory_iterator("/proc")) {
    std::error_code gone;
    for (fs::directory_iterator file(process / "fd", gone), end; !gone && file != end;
         file.increment(gone)) {
      std::error_code closed;
      const std::string target = fs::read_symlink(*file, closed);
      if (target.starts_with(prefix) &&
          is_open_for_writing(process / "fdinfo" / file->path().filename()))
        files.insert(folder / target.substr(prefix.size()));
    }
  }
  return files;
}

}  // namespace

CheckpointSender::CheckpointSender(std::int64_t number, const fs::path& shelf)
    : number_(number), files_(shelf, contents_of(shelf), FilePiece::Kind::checkpoint) {}

bool CheckpointSender::send(std::string& frames) {
  if (!std::exchange(begun_, true)) append_frame(frames, CheckpointMark{number_, false});
  while (frames.size() < file_bytes_at_once) {
    auto piece = files_.next(file_bytes_at_once);
    if (!piece) {
      append_frame(frames, CheckpointMark{number_, true});
      return true;
    }
    append_frame(frames, std::move(*piece));
  }
  return false;
}

bool CheckpointReceiver::take(const fs::path& trials, const Message& message) {
  if (const auto* piece = std::get_if<FilePiece>(&message);
      piece != nullptr && piece->kind == FilePiece::Kind::checkpoint) {
    if (arriving_.empty()) throw ProtocolError("a checkpoint came out of turn");
    store_piece(arriving_, *piece);
    return true;
  }
  const auto* mark = std::get_if<CheckpointMark>(&message);
  if (mark == nullptr) return false;
  const fs::path shelf = checkpoint_shelf(trials, mark->number);
  try {
    if (mark->whole) {
      for (const fs::directory_entry& entry : contents_of(arriving_))
        fsync(Descriptor(open(entry.path().c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC)).get());
      replace_shelf(shelf, std::exchange(arriving_, {}));
    } else {
      arriving_ = shelf.string() + ".arriving";
      fs::remove_all(arriving_);
      fs::create_directories(arriving_);
    }
  } catch (const fs::filesystem_error& error) {
    throw StoreError(
        fmt::format("cannot store the checkpoint of trial {}: {}. Make room, and resume the study.",
                    mark->number, error.code().message()));
  }
  return true;
}

void CheckpointReceiver::abandon() {
  std::error_code ignored;
  if (!arriving_.empty()) fs::remove_all(std::exchange(arriving_, {}), ignored);
}

CheckpointWatch::CheckpointWatch(const fs::path& trials, std::int64_t number)
    : number_(number),
      shelf_(checkpoint_shelf(trials, number)),
      copy_(shelf_.string() + ".copy"),
      copied_stamp_(stamp_of(shelf_)),
      next_look_(steady_seconds() + seconds_between_looks) {}

CheckpointWatch::~CheckpointWatch() {
  std::error_code ignored;
  fs::remove_all(shelf_, ignored);
  fs::remove_all(copy_, ignored);
}

std::optional<CheckpointSender> CheckpointWatch::look() {
  const double start = steady_seconds();
  if (start < next_look_) return std::nullopt;
  const std::string stamp = stamp_of(shelf_);
  bool whole = false;
  try {
    if (stamp != copied_stamp_) {
      std::this_thread::sleep_for(quiet_time);
      if (std::set<fs::path> open = files_being_written(shelf_); open != unfinished_) {
        unfinished_ = std::move(open);
        others_stamp_ = stamp_of(shelf_, unfinished_);
      }
    }
    if (stamp != copied_stamp_ && unfinished_.empty()) {
      fs::remove_all(copy_);
      for (FileSender files(shelf_, contents_of(shelf_), FilePiece::Kind::checkpoint);
           const auto piece = files.next(file_bytes_at_once);)
        store_piece(copy_, *piece);
      whole = stamp_of(shelf_) == stamp;
    }
  } catch (const std::runtime_error&) {
    whole = false;  // The model moved a file meanwhile.
  }
  // So that large ones take a small share of the trial's core.
  next_look_ = start + std::max(seconds_between_looks, 5 * (steady_seconds() - start));
  if (!whole) return std::nullopt;
  copied_stamp_ = stamp;
  return CheckpointSender(number_, copy_);
}

std::optional<CheckpointSender> CheckpointWatch::last_look() const {
  if (stamp_of(shelf_) == copied_stamp_) return std::nullopt;
  // A file that stayed open while others were saved is a log, and no checkpoint in the making.
  const bool torn =
      std::ranges::any_of(unfinished_,
                          [](const fs::path& file) { return access(file.c_str(), F_OK) == 0; }) &&
      stamp_of(shelf_, unfinished_) == others_stamp_;
  if (torn) return std::nullopt;
  return CheckpointSender(number_, shelf_);
}

}  // namespace chronofleet::detail
