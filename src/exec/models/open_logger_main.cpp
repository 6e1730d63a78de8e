// The keeper preloads this library into a worker, and so into every program that a model starts. It
// logs the files that they open, so that a mesh which Chrono loads is known to be part of the
// model. It runs inside other people's programs: it needs only the C library, and keeps no
// descriptor.

// Fortified headers define these functions inline.
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "exec/keeper.hpp"
#include "exec/models/open_record.hpp"

namespace {

using namespace chronofleet::detail;
using PathBuffer = std::array<char, PATH_MAX>;

PathBuffer log_path;

// The function of that name which the program would have called without us.
template <auto Function>
decltype(Function) next(const char* name) {
  static std::atomic<void*> found;
  if (found == nullptr) found = dlsym(RTLD_NEXT, name);
  return reinterpret_cast<decltype(Function)>(found.load());
}
#define NEXT(function) next<function>(#function)

struct KeptErrno {
  ~KeptErrno() { errno = value; }
  int value = errno;
};

bool read_path(int descriptor, PathBuffer& path) {
  if (descriptor == AT_FDCWD) return getcwd(path.data(), path.size()) != nullptr;
  std::array<char, 32> link{};
  std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", descriptor);
  return readlink(link.data(), path.data(), path.size() - 1) > 0;
}

void append(OpenRecord record, int folder, const char* name) {
  PathBuffer start{};
  if (*name != '/' && !read_path(folder, start)) return;
  const auto log = static_cast<int>(
      syscall(SYS_openat, AT_FDCWD, log_path.data(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (log < 0) return;
  const std::array<iovec, 4> parts{{{&record, sizeof record},
                                    {start.data(), std::strlen(start.data())},
                                    {const_cast<char*>("/"), *name == '/' ? 0U : 1U},
                                    {const_cast<char*>(name), std::strlen(name)}}};
  record.path_size =
      static_cast<std::uint32_t>(parts[1].iov_len + parts[2].iov_len + parts[3].iov_len);
  // One call, so that the records of several processes do not mix.
  syscall(SYS_writev, log, parts.data(), parts.size());
  syscall(SYS_close, log);
}

// Fortran and SQLite open their inputs for writing too. So a descriptor that was opened for both is
// watched, and its file counts as written at the first write.
std::array<std::atomic<bool>, 4096> watched;

std::atomic<bool>* watch_on(int descriptor) {
  const auto index = static_cast<std::size_t>(descriptor);
  return index < watched.size() ? &watched[index] : nullptr;
}

int opened(int descriptor, int folder, const char* name, int flags, bool writes_are_seen = true) {
  const KeptErrno kept;
  struct stat status{};
  if (descriptor < 0 || name == nullptr || (flags & O_PATH) != 0 ||
      fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
    return descriptor;
  const bool made = (flags & O_CREAT) != 0 && status.st_size == 0;
  const bool reads = !made && (flags & (O_WRONLY | O_TRUNC | O_APPEND)) == 0;
  const bool updates = (flags & O_ACCMODE) == O_RDWR;
  std::atomic<bool>* watch = writes_are_seen ? watch_on(descriptor) : nullptr;
  if (watch != nullptr) *watch = updates;
  append({.stamp = FileStamp::of(status),
          .reads = reads,
          .writes = !reads || (updates && watch == nullptr)},
         folder, name);
  return descriptor;
}

FILE* opened(FILE* stream, const char* name, const char* mode) {
  if (stream == nullptr) return nullptr;
  const int update = std::strchr(mode, '+') != nullptr ? O_RDWR : O_RDONLY;
  opened(fileno(stream), AT_FDCWD, name, *mode == 'r' ? update : O_WRONLY, false);
  return stream;
}

void writing(int descriptor) {
  std::atomic<bool>* watch = watch_on(descriptor);
  if (watch == nullptr || !*watch || !watch->exchange(false)) return;
  const KeptErrno kept;
  struct stat status{};
  PathBuffer name{};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || !read_path(descriptor, name))
    return;
  ++status.st_size;  // As it is about to be: not empty.
  append({.stamp = FileStamp::of(status), .writes = true}, AT_FDCWD, name.data());
}

// An allocator may map memory before we have started, when nothing can be looked up.
std::atomic<decltype(&mmap64)> next_mmap;

void* mapped(void* at, size_t length, int access, int flags, int descriptor, off64_t place) {
  if ((access & PROT_WRITE) != 0 && (flags & MAP_SHARED) != 0) writing(descriptor);
  if (const auto map = next_mmap.load()) return map(at, length, access, flags, descriptor, place);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(syscall(SYS_mmap, at, length, access, flags, descriptor, place));
}

int made(int result, int folder, const char* name) {
  const KeptErrno kept;
  if (result == 0) append({.writes = true}, folder, name);
  return result;
}

void reading(const char* name, int folder = AT_FDCWD) {
  const KeptErrno kept;
  if (struct stat status{}; fstatat(folder, name, &status, 0) == 0)
    append({.stamp = FileStamp::of(status), .reads = true}, folder, name);
}

// The loader opens the program and its libraries by itself. A library may be loaded at any time.
[[gnu::destructor]] void log_loaded() {
  const auto log_one = [](dl_phdr_info* loaded, std::size_t /*size*/, void* /*data*/) {
    if (*loaded->dlpi_name != '\0') reading(loaded->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(log_one, nullptr);
}

// At once, since a program may clear its environment.
[[gnu::constructor]] void start_logging() {
  // Looking them up takes the loader's lock, which a signal's handler must not wait for.
  NEXT(open), NEXT(open64), NEXT(openat), NEXT(openat64), NEXT(fopen), NEXT(fopen64), NEXT(rename);
  NEXT(write), NEXT(writev), NEXT(pwrite), NEXT(pwrite64), NEXT(execv), NEXT(execve);
  next_mmap = NEXT(mmap64);
  if (*scratch_folder() == '\0') return;
  std::snprintf(log_path.data(), log_path.size(), "%s/%s", scratch_folder(), open_log_name);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  reading(reinterpret_cast<const char*>(getauxval(AT_EXECFN)));
  log_loaded();
}

bool has_mode(int flags) { return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; }

}  // namespace

// The C library passes the last argument only for a file that may be made.
#define MODE_AFTER(flags)                                          \
  std::va_list rest;                                               \
  va_start(rest, flags);                                           \
  const mode_t mode = has_mode(flags) ? va_arg(rest, mode_t) : 0U; \
  va_end(rest)

// Each has a twin for large files, and `open` others for fortified programs.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#define LOGGED_OPENS(size)                                                                     \
  int open##size(const char* name, int flags, ...) {                                           \
    MODE_AFTER(flags);                                                                         \
    return opened(NEXT(open##size)(name, flags, mode), AT_FDCWD, name, flags);                 \
  }                                                                                            \
  int openat##size(int folder, const char* name, int flags, ...) {                             \
    MODE_AFTER(flags);                                                                         \
    return opened(NEXT(openat##size)(folder, name, flags, mode), folder, name, flags);         \
  }                                                                                            \
  int __open##size##_2(const char* name, int flags) { return open##size(name, flags); }        \
  int __openat##size##_2(int folder, const char* name, int flags) {                            \
    return openat##size(folder, name, flags);                                                  \
  }                                                                                            \
  int creat##size(const char* name, mode_t mode) {                                             \
    return open##size(name, O_WRONLY | O_CREAT | O_TRUNC, mode);                               \
  }                                                                                            \
  ssize_t pwrite##size(int descriptor, const void* bytes, size_t count, off##size##_t place) { \
    writing(descriptor);                                                                       \
    return NEXT(pwrite##size)(descriptor, bytes, count, place);                                \
  }                                                                                            \
  int ftruncate##size(int descriptor, off##size##_t length) noexcept {                         \
    writing(descriptor);                                                                       \
    return NEXT(ftruncate##size)(descriptor, length);                                          \
  }                                                                                            \
  void* mmap##size(void* at, size_t length, int access, int flags, int descriptor,             \
                   off##size##_t place) noexcept {                                             \
    return mapped(at, length, access, flags, descriptor, place);                               \
  }                                                                                            \
  FILE* fopen##size(const char* name, const char* mode) {                                      \
    return opened(NEXT(fopen##size)(name, mode), name, mode);                                  \
  }                                                                                            \
  FILE* freopen##size(const char* name, const char* mode, FILE* stream) {                      \
    return opened(NEXT(freopen##size)(name, mode, stream), name, mode);                        \
  }

extern "C" {

LOGGED_OPENS()
LOGGED_OPENS(64)

ssize_t write(int descriptor, const void* bytes, size_t count) {
  writing(descriptor);
  return NEXT(write)(descriptor, bytes, count);
}
ssize_t writev(int descriptor, const iovec* parts, int count) {
  writing(descriptor);
  return NEXT(writev)(descriptor, parts, count);
}

// A statically linked program cannot log itself.
int execv(const char* name, char* const* arguments) noexcept {
  reading(name);
  return NEXT(execv)(name, arguments);
}
int execve(const char* name, char* const* arguments, char* const* environment) noexcept {
  reading(name);
  return NEXT(execve)(name, arguments, environment);
}

// What is read through a hard link is read from its source.
int link(const char* source, const char* name) noexcept {
  return linkat(AT_FDCWD, source, AT_FDCWD, name, 0);
}
int linkat(int start, const char* source, int folder, const char* name, int flags) noexcept {
  reading(source, start);
  return made(NEXT(linkat)(start, source, folder, name, flags), folder, name);
}
int symlink(const char* target, const char* name) noexcept {
  return made(NEXT(symlink)(target, name), AT_FDCWD, name);
}
int symlinkat(const char* target, int folder, const char* name) noexcept {
  return made(NEXT(symlinkat)(target, folder, name), folder, name);
}
int rename(const char* from, const char* to) noexcept {
  return made(NEXT(rename)(from, to), AT_FDCWD, to);
}
int renameat(int source, const char* from, int folder, const char* to) noexcept {
  return made(NEXT(renameat)(source, from, folder, to), folder, to);
}
int renameat2(int source, const char* from, int folder, const char* to, unsigned flags) noexcept {
  return made(NEXT(renameat2)(source, from, folder, to, flags), folder, to);
}

// A program that was built with AddressSanitizer would refuse to start behind another library.
const char* __asan_default_options() { return "verify_asan_link_order=0"; }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
