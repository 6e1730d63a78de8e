#include "exec/cluster/trial_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace chronofleet::detail {

namespace fs = std::filesystem;

std::vector<fs::directory_entry> contents_of(const fs::path& folder) {
  std::vector<fs::directory_entry> contents;
  std::error_code absent;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, absent),
       end;
       !absent && entry != end; entry.increment(absent)) {
    if (entry->is_symlink() || entry->is_directory() || entry->is_regular_file())
      contents.push_back(*entry);
  }
  return contents;
}

FileSender::FileSender(fs::path folder, const std::vector<fs::directory_entry>& files,
                       FilePiece::Kind kind)
    : folder_(std::move(folder)), kind_(kind), left_(files.rbegin(), files.rend()) {}

std::optional<FilePiece> FileSender::next(std::size_t most_bytes) {
  if (left_.empty()) return std::nullopt;
  const fs::path path = std::move(left_.back());
  left_.pop_back();
  std::ifstream file = std::exchange(file_, {});
  const fs::file_status status = fs::symlink_status(path);
  FilePiece piece{.path = path.lexically_relative(folder_),
                  .type = status.type(),
                  .permissions = status.permissions(),
                  .kind = kind_};
  if (fs::is_symlink(status)) {
    const fs::path target = fs::read_symlink(path);
    // A link to another of the trial's files must not name this machine's folder.
    piece.bytes = target.string().starts_with((folder_ / "").string())
                      ? target.lexically_relative(path.parent_path())
                      : target;
  } else if (fs::is_regular_file(status)) {
    if (!file.is_open()) file.open(path, std::ios::binary);
    piece.bytes.resize(std::min<std::uintmax_t>(most_bytes, fs::file_size(path) + 1));
    file.read(piece.bytes.data(), std::ssize(piece.bytes));
    if (!file && !file.eof())
      throw std::runtime_error(fmt::format("cannot read {}: {}", piece.path, std::strerror(errno)));
    piece.bytes.resize(static_cast<std::size_t>(file.gcount()));
    piece.last = file.eof();
    piece.modified = fs::last_write_time(path).time_since_epoch().count();
  }
  if (!piece.last) {
    left_.push_back(path);
    file_ = std::move(file);
  }
  return piece;
}

void store_piece(const fs::path& folder, const FilePiece& piece) {
  const fs::path name(piece.path);
  if (name.is_absolute() || std::ranges::count(name, "..") > 0)
    throw ProtocolError("a file lies outside its trial's folder");
  const fs::path path = folder / name;
  try {
    fs::create_directories(piece.type == fs::file_type::directory ? path : path.parent_path());
    if (piece.type == fs::file_type::symlink) fs::create_symlink(piece.bytes, path);
    if (piece.type != fs::file_type::regular) return;
    if (!(std::ofstream(path, std::ios::binary | std::ios::app) << piece.bytes << std::flush))
      throw std::system_error(errno, std::generic_category());
    fs::permissions(path, (piece.permissions & fs::perms::all) | fs::perms::owner_write);
    // A model may tell its latest checkpoint by this.
    if (piece.kind == FilePiece::Kind::checkpoint)
      fs::last_write_time(path, fs::file_time_type(fs::file_time_type::duration(piece.modified)));
  } catch (const std::system_error& error) {
    std::error_code gone;
    throw StoreError(fmt::format("cannot write {}: {}. Make room, and resume the study.",
                                 fs::weakly_canonical(path, gone).string(),
                                 error.code().message()));
  }
}

}  // namespace chronofleet::detail
