#include "exec/models/file_use.hpp"

#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <chronofleet/error.hpp>
#include <ctime>
#include <utility>

#include "exec/keeper.hpp"
#include "exec/models/blocked_signals.hpp"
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

constexpr off_t least_large_size = off_t{1} << 29U;

FileUse* this_process = nullptr;

}  // namespace

std::string FileUse::hash_of_read(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || status.st_size < least_large_size) return hash_file(path);
  return fmt::format("{}{}-{}.{}", large, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

Table FileUse::changed_since(const Table& files, const fs::path& directory, bool must_exist) {
  Table changed;
  for (const auto& [name, hash] : files) {
    if (hash.text() == written) continue;
    if (std::error_code unknown; fs::exists(directory / name, unknown)) {
      if (std::string today = hash_of_read(directory / name); today != hash.text())
        changed.set(name, std::move(today));
    } else if (must_exist && hash.text() != absent && !name.starts_with('/') &&
               !name.starts_with("../")) {
      changed.set(name, "gone");
    }
  }
  return changed;
}

FileUse::FileUse() : log_(scratch_folder()) {
  begin_trial();
  this_process = this;
  // A fork must not inherit a held lock, and Python warns of one from a process with threads.
  pthread_atfork(
      [] {
        if (this_process == nullptr || getpid() != this_process->process_) return;
        std::unique_lock lock(this_process->mutex_);
        const std::jthread ending = std::move(this_process->follower_);
        lock.unlock();
      },
      [] {
        if (this_process == nullptr || getpid() != this_process->process_) return;
        const std::scoped_lock lock(this_process->mutex_);
        if (this_process->listener_) this_process->follow_log();
      },
      nullptr);
}

FileUse::~FileUse() { this_process = nullptr; }

void FileUse::follow_log() {
  if (follower_.joinable()) return;
  const BlockedSignals blocked;
  follower_ = std::jthread([this](const std::stop_token& stop) {
    constexpr std::chrono::milliseconds between_looks(50);
    std::unique_lock lock(mutex_);
    while (!pause_.wait_for(lock, stop, between_looks, [&stop] { return stop.stop_requested(); }))
      catch_up();
  });
}

void FileUse::read_log() {
  for (const auto& [record, path] : log_.take()) {
    if (record.reads) {
      named_.erase(users_.resolved(path));
      note_opened(path, record.writes, &record.stamp);
    } else {
      note_write(path, record.stamp);
    }
  }
}

void FileUse::catch_up() {
  read_log();
  const auto is_changed = [this](const std::string& path) {
    struct stat status{};
    const bool changed =
        stat(path.c_str(), &status) == 0 && status.st_size > 0 && is_fresh(FileStamp::of(status));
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

void FileUse::add_work_folder(const fs::path& folder) {
  const std::scoped_lock lock(mutex_);
  users_.add_work_folder(folder);
}

void FileUse::begin_trial() {
  const std::scoped_lock lock(mutex_);
  follow_log();
  // Files are stamped by this clock.
  clock_gettime(CLOCK_REALTIME_COARSE, &began_);
  read_fresh_.clear();
}

// The loader opens them unseen.
void FileUse::note_libraries() {
  struct Loaded {
    unsigned long long& count;
    std::vector<std::string> names{};
  } found{libraries_loaded_};
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* data) {
        auto& [count, names] = *static_cast<Loaded*>(data);
        if (names.empty() && std::exchange(count, library->dlpi_adds) == library->dlpi_adds)
          return 1;
        names.emplace_back(library->dlpi_name);
        return 0;
      },
      &found);
  for (const std::string& name : found.names) {
    if (name.starts_with('/')) note(name);
  }
}

void FileUse::note(const std::string& path) {
  if (getpid() != process_) return;  // The log has what a fork opens.
  const std::scoped_lock lock(mutex_);
  read_log();
  note_opened(path, false, nullptr);
}

void FileUse::note_named(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  const std::string known = users_.resolved(path);
  if (!read_.contains(known) && users_.contains(known)) named_.insert(known);
  note_opened(path, false, nullptr);
}

void FileUse::note_write(const fs::path& opened, const FileStamp& stamp) {
  const std::string own = fs::path(users_.resolved(opened.parent_path())) / opened.filename();
  std::vector<std::string> paths{own};
  // SQLite may keep a database's changes beside it.
  if (own.ends_with("-wal") && stamp.size > 0) paths.push_back(own.substr(0, own.size() - 4));
  // It may have been read under another name.
  if (auto names = by_inode_.extract(stamp.inode)) {
    std::ranges::copy_if(names.mapped(), std::back_inserter(paths), [&opened](const auto& name) {
      std::error_code gone;
      return fs::equivalent(name, opened, gone);
    });
  }
  if (stamp == FileStamp() && users_.contains(own)) users_.note_placed(own);
  for (const std::string& path : paths) {
    if (users_.contains(path) && !written_.contains(path)) note_written(path);
  }
}

void FileUse::note_opened(const std::string& opened, bool may_write, const FileStamp* then) {
  const std::string file = users_.resolved(opened);
  const std::string path = source_of(file);
  if (!users_.contains(path) || written_.contains(path)) return;
  if (written_in_.contains(path) || users_.is_staged(path)) return note_written(path);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 && then == nullptr && missed_.insert(path).second &&
      listener_)
    listener_(name_of(path), std::string(absent));
  const bool is_listed = S_ISDIR(status.st_mode) && !users_.is_busy(path);
  if (!S_ISREG(status.st_mode) && !is_listed) return;
  if (may_write || is_listed) writable_.insert(path);  // A program of the model's may write there.
  const FileStamp now = FileStamp::of(status);
  // A link of the model's may lead elsewhere by now.
  if (then != nullptr && then->inode != now.inode && path != fs::path(opened).lexically_normal() &&
      path == file)
    return;
  note_read(path, then != nullptr && path == file ? *then : now, now);
}

void FileUse::note_read(const std::string& path, const FileStamp& then, const FileStamp& now) {
  auto& seen = is_fresh(then) ? read_fresh_ : read_;
  if (const auto known = seen.find(path); known != seen.end() && known->second.first == then)
    return;
  std::string hash(overtaken);
  try {
    if (then == now) hash = hash_of_read(path);
  } catch (const InputError&) {
    return;  // The model cannot read it either.
  }
  seen[path] = {then, hash};
  by_inode_[then.inode].insert(path);
  std::string& told =
      news_.try_emplace(path, (is_fresh(then) ? std::string{fresh} : "") + hash).first->second;
  // A trial that has read two versions must not pass for one of the first.
  if (!told.starts_with(fresh) && told != hash) told = overtaken;
  if (listener_) listener_(name_of(path), hash);
}

void FileUse::tell_inputs(Listener listener) {
  if (getpid() != process_) return;
  note_libraries();
  const std::scoped_lock lock(mutex_);
  catch_up();
  listener_ = std::move(listener);
  if (!listener_) return;
  follow_log();
  for (const auto* seen : {&read_fresh_, &read_}) {
    for (const auto& [path, known] : *seen) {
      if (!written_.contains(path)) listener_(name_of(path), known.second);
    }
  }
  for (const std::string& path : missed_) {
    if (!written_.contains(path)) listener_(name_of(path), std::string(absent));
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
  note_libraries();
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
      users_.forget_placed(path);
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
