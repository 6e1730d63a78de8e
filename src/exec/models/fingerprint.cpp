#include "exec/models/fingerprint.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chronofleet/error.hpp>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

#include "core/hash.hpp"
#include "exec/models/blocked_signals.hpp"

namespace chronofleet::detail {

namespace fs = std::filesystem;

namespace {

struct Hashing {
  const char* path;
  std::span<char> block;
  std::uint64_t hash = 0;
  int error = ECANCELED;
};

int hash_blocks(void* job) {
  auto& [path, block, hash, error] = *static_cast<Hashing*>(job);
  // Not through the C library, or a worker would log this as the model's reading.
  const auto file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
  long count = file < 0 ? -1 : 1;
  while (count > 0) {
    std::size_t filled = 0;
    while (filled < block.size() &&
           (count = syscall(SYS_read, file, block.data() + filled, block.size() - filled)) > 0)
      filled += static_cast<std::size_t>(count);
    if (filled > 0) hash = hash_bytes({block.data(), filled}, hash);
  }
  error = count < 0 ? errno : 0;
  return 0;
}

}  // namespace

std::string hash_file(const fs::path& path) {
  if (std::error_code error; fs::is_directory(path, error)) {
    Table names;
    for (const auto& entry : fs::directory_iterator(path, error)) {
      const std::string name = entry.path().filename();
      // Editors and Python leave these.
      if (!name.starts_with('.') && !name.ends_with('~') && name != "__pycache__")
        names.set(name, "");
    }
    return digest(names);
  }
  constexpr std::size_t stack_size = 1U << 17U;
  constexpr std::size_t block_size = 1U << 18U;
  const auto memory = std::make_unique_for_overwrite<char[]>(stack_size + block_size);
  Hashing hashing{path.c_str(), {memory.get() + stack_size, block_size}};
  // In a process of its own, since closing a file would release the model's locks on it. That
  // process shares our memory, and takes no signal and sends none.
  const BlockedSignals blocked;
  const pid_t child =
      clone(hash_blocks, memory.get() + stack_size, CLONE_VM | CLONE_VFORK, &hashing);
  if (child < 0) hashing.error = errno;
  if (child > 0) waitpid(child, nullptr, __WALL);
  if (hashing.error != 0)
    throw InputError(
        fmt::format("cannot read {}: {}.", path.string(), std::strerror(hashing.error)));
  return to_hex(hashing.hash);
}

void Fingerprint::add_text(const std::string& name, std::string text) {
  parts_.set(name, std::move(text));
}

void Fingerprint::add_file(const fs::path& file, bool reread) {
  const fs::path path = fs::absolute(file).lexically_normal();
  const fs::path relative = path.lexically_relative(fs::current_path());
  const std::string name = *relative.begin() == ".." ? path.filename() : relative;
  std::string hash = hash_file(path);
  if (const auto known = std::ranges::find(files_, path, &File::path); known != files_.end()) {
    known->reread = known->reread || reread;
    return;
  }
  // Two files from outside the directory may share a name.
  const std::string unique = parts_.contains(name) ? relative.string() : name;
  parts_.set(unique, std::move(hash));
  files_.push_back({unique, path, fs::last_write_time(path), reread});
}

Table Fingerprint::modified() {
  Table hashes;
  for (File& file : files_) {
    if (!file.reread) continue;
    // One that is missing for the moment makes the trial fail, if it matters.
    std::error_code missing;
    const auto modified = fs::last_write_time(file.path, missing);
    if (missing || modified == file.modified || access(file.path.c_str(), R_OK) != 0) continue;
    file.modified = modified;
    file.edited = true;
    hashes.set(file.name, hash_file(file.path));
  }
  return hashes;
}

Table Fingerprint::in_effect() const {
  Table parts = parts_;
  for (const File& file : files_) {
    std::error_code missing;
    if (file.reread && (fs::last_write_time(file.path, missing) != file.modified || file.edited))
      parts.set(file.name, missing ? "" : hash_file(file.path));
  }
  return parts;
}

Table with_files_of_today(Table parts, const fs::path& directory) {
  std::error_code not_a_path;
  for (const std::string& name : parts.names()) {
    if (fs::is_regular_file(directory / name, not_a_path))
      parts.set(name, hash_file(directory / name));
  }
  return parts;
}

std::string digest(const Table& parts) {
  std::uint64_t sum = 0;  // A sum, so that the order of the parts does not matter.
  for (const auto& [name, hash] : parts) sum += hash_bytes(hash.text(), hash_bytes(name));
  return to_hex(sum);
}

std::vector<std::string> changed_parts(const Table& before, const Table& after) {
  std::vector<std::string> changed;
  for (const auto& [name, hash] : after) {
    const Value* old = before.find(name);
    if (old == nullptr || *old != hash) changed.push_back(name);
  }
  for (const auto& entry : before) {
    if (!after.contains(entry.name)) changed.push_back(entry.name);
  }
  return changed;
}

}  // namespace chronofleet::detail
