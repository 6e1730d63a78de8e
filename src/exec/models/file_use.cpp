#include "exec/models/file_use.hpp"

#include <algorithm>
#include <array>
#include <chronofleet/error.hpp>
#include <csignal>
#include <ctime>
#include <utility>

#include "exec/keeper.hpp"
#include "exec/models/fingerprint.hpp"

namespace chronofleet::detail {

namespace fs = std::filesystem;

namespace {

// Python opens "__pycache__/laws.cpython-312.pyc" in place of "laws.py".
std::string source_of(const fs::path& file) {
  if (file.extension() != ".pyc" || file.parent_path().filename() != "__pycache__") return file;
  const std::string name = file.filename();
  return file.parent_path().parent_path() / (name.substr(0, name.find('.')) + ".py");
}

}  // namespace

FileUse::FileUse() : log_(scratch_folder()) {
  begin_trial();
  // The model's signals are for its own threads.
  sigset_t all;
  sigset_t former;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &former);
  follower_ = std::jthread([this](const std::stop_token& stop) { follow_log(stop); });
  pthread_sigmask(SIG_SETMASK, &former, nullptr);
}

void FileUse::follow_log(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds between_looks(50);
  std::unique_lock lock(mutex_);
  while (!pause_.wait_for(lock, stop, between_looks, [&stop] { return stop.stop_requested(); }))
    catch_up();
}

void FileUse::catch_up() {
  for (const auto& [record, path] : log_.take()) {
    named_.erase(path);
    note_use(path, record.reads, record.writes, &record.stamp);
  }
  const auto is_changed = [this](const std::string& path) {
    // SQLite may keep its changes beside the file.
    const bool changed = std::ranges::any_of(std::array{path, path + "-wal"}, [this](auto& file) {
      struct stat status{};
      return stat(file.c_str(), &status) == 0 && status.st_size > 0 &&
             is_fresh(FileStamp::of(status));
    });
    if (changed) note_written(path);
    return changed;
  };
  std::erase_if(writable_, is_changed);
  std::erase_if(named_, is_changed);
}

void FileUse::leave_out(const fs::path& folder) {
  const std::scoped_lock lock(mutex_);
  users_.leave_out(folder);
}

void FileUse::begin_trial() {
  const std::scoped_lock lock(mutex_);
  // Files are stamped by this clock.
  clock_gettime(CLOCK_REALTIME_COARSE, &began_);
  read_fresh_.clear();
}

void FileUse::note(const std::string& path, bool reads, bool writes) {
  // In a fork of the worker, the lock may be held for good. The log has what a fork opens.
  if (getpid() != process_) return;
  const std::scoped_lock lock(mutex_);
  note_use(path, reads, writes, nullptr);
}

void FileUse::note_named(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (!read_.contains(path) && users_.contains(path)) named_.insert(path);
  note_use(path, true, false, nullptr);
}

void FileUse::note_use(const std::string& opened, bool reads, bool writes, const FileStamp* then) {
  const std::string path = writes ? opened : source_of(opened);
  if (!users_.contains(path) || written_.contains(path)) return;
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!reads || (writes && !exists) || written_in_.contains(path)) return note_written(path);
  if (!exists && then == nullptr) missed_.insert(path);
  const bool is_listed = S_ISDIR(status.st_mode) && !users_.is_busy(path);
  if (!S_ISREG(status.st_mode) && !is_listed) return;
  if (writes || is_listed) writable_.insert(path);  // A program of the model's may write there.
  const FileStamp now = FileStamp::of(status);
  note_read(path, then != nullptr && path == opened ? *then : now, now);
}

void FileUse::note_read(const std::string& path, const FileStamp& then, const FileStamp& now) {
  auto& seen = is_fresh(then) ? read_fresh_ : read_;
  if (const auto known = seen.find(path); known != seen.end() && known->second.first == then)
    return;
  std::string hash(overtaken);
  try {
    if (then == now) hash = hash_file(path);
  } catch (const InputError&) {
    return;  // The model cannot read it either.
  }
  seen[path] = {then, hash};
  std::string& told =
      news_.try_emplace(path, (is_fresh(then) ? std::string{fresh} : "") + hash).first->second;
  // A trial that has read two versions must not pass for one of the first.
  if (!told.starts_with(fresh) && told != hash) told = overtaken;
  if (listener_) listener_(name_of(path), hash);
}

void FileUse::tell_inputs(Listener listener) {
  if (getpid() != process_) return;
  const std::scoped_lock lock(mutex_);
  catch_up();
  listener_ = std::move(listener);
  if (!listener_) return;
  for (const auto* seen : {&read_fresh_, &read_}) {
    for (const auto& [path, known] : *seen) {
      if (!written_.contains(path)) listener_(name_of(path), known.second);
    }
  }
}

void FileUse::note_written(const std::string& path) {
  written_.insert(path);
  news_[path] = written;
  if (listener_) listener_(name_of(path), std::string(written));
  const std::string folder = fs::path(path).parent_path();
  if (written_in_.insert(folder).second && (read_.contains(folder) || news_.contains(folder)))
    note_written(folder);
}

// A time in the future is from another machine's clock, and says nothing.
bool FileUse::is_fresh(const FileStamp& stamp) const {
  return std::pair(stamp.seconds, stamp.nanoseconds) >= std::pair(began_.tv_sec, began_.tv_nsec) &&
         stamp.seconds <= std::time(nullptr) + 60;
}

Table FileUse::take_news(bool complete) {
  const std::scoped_lock lock(mutex_);
  catch_up();
  for (const std::string& path : std::exchange(missed_, {})) {
    if (std::error_code error; complete && !fs::exists(path, error))
      news_.try_emplace(path, absent);
  }
  Table news;
  for (auto& [path, hash] : std::exchange(news_, {})) {
    if (std::error_code error; hash == written && !fs::exists(path, error)) {
      written_.erase(path);  // It was temporary.
    } else {
      news.set(name_of(path), std::move(hash));
    }
  }
  return news;
}

// What is near the study's directory is likely to move with it.
std::string FileUse::name_of(const fs::path& path) const {
  const fs::path relative = path.lexically_relative(directory_);
  return std::ranges::count(relative, "..") <= 2 ? relative : path;
}

}  // namespace chronofleet::detail
