#include "exec/models/file_use.hpp"

#include <algorithm>
#include <array>
#include <chronofleet/error.hpp>
#include <ctime>
#include <utility>

#include "exec/models/fingerprint.hpp"

namespace chronofleet::detail {

namespace fs = std::filesystem;

// Files are stamped by this clock.
void FileUse::begin_trial() { clock_gettime(CLOCK_REALTIME_COARSE, &began_); }

void FileUse::note(const std::string& path, bool reads, bool writes) {
  if ((!ignored_.empty() && (path.starts_with(ignored_) || path.starts_with(ignored_link_))) ||
      written_.contains(path))
    return;
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!reads || (writes && !exists) || written_in_.contains(path)) return note_written(path);
  if (!exists) return (void)missed_.insert(path);
  // A folder that holds the study, or its directory, gains entries for other reasons.
  const bool is_listed = S_ISDIR(status.st_mode) && !ignored_.starts_with(path + "/") &&
                         !(directory_ / "").native().starts_with((fs::path(path) / "").native());
  if (!S_ISREG(status.st_mode) && !is_listed) return;
  if (writes || is_listed) writable_.insert(path);  // A program of the model's may write there.
  const Stamp stamp{status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ino, status.st_size};
  if (const auto known = read_.find(path); known != read_.end() && known->second.first == stamp)
    return;
  std::string hash;
  try {
    hash = hash_file(path);
  } catch (const InputError&) {
    return;  // The model cannot read it either.
  }
  news_.try_emplace(path, (is_fresh(status) ? std::string{fresh} : "") + hash);
  if (is_fresh(status)) return;
  read_[path] = {stamp, hash};
  if (listener_ && !writable_.contains(path)) listener_(name_of(path), hash);
}

void FileUse::tell_inputs(Listener listener) {
  listener_ = std::move(listener);
  if (!listener_) return;
  for (const auto& [path, seen] : read_) {
    if (!written_.contains(path) && !writable_.contains(path))
      listener_(name_of(path), seen.second);
  }
}

void FileUse::note_written(const std::string& path) {
  written_.insert(path);
  news_[path] = written;
  const std::string folder = fs::path(path).parent_path();
  if (written_in_.insert(folder).second && (read_.contains(folder) || news_.contains(folder)))
    note_written(folder);
}

// A time in the future is from another machine's clock, and says nothing.
bool FileUse::is_fresh(const struct stat& status) const {
  const auto [seconds, nanoseconds] = status.st_mtim;
  return std::pair(seconds, nanoseconds) >= std::pair(began_.tv_sec, began_.tv_nsec) &&
         seconds <= std::time(nullptr) + 60;
}

Table FileUse::take_news(bool complete) {
  std::erase_if(writable_, [this](const std::string& path) {
    // SQLite may keep its changes beside the file.
    const bool changed = std::ranges::any_of(std::array{path, path + "-wal"}, [this](auto& file) {
      struct stat status{};
      return stat(file.c_str(), &status) == 0 && status.st_size > 0 && is_fresh(status);
    });
    if (changed) note_written(path);
    return changed;
  });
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
