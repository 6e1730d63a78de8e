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

bool read_folder(int folder, PathBuffer& path) {
  if (folder == AT_FDCWD) return getcwd(path.data(), path.size()) != nullptr;
  std::array<char, 32> link{};
  std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", folder);
  return readlink(link.data(), path.data(), path.size() - 1) > 0;
}

void append(OpenRecord record, int folder, const char* name) {
  PathBuffer start{};
  if (*name != '/' && !read_folder(folder, start)) return;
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

int opened(int descriptor, int folder, const char* name, int flags) {
  const int error = errno;
  struct stat status{};
  if (descriptor >= 0 && name != nullptr && (flags & O_PATH) == 0 &&
      fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
    append({.stamp = FileStamp::of(status),
            .reads = (flags & (O_WRONLY | O_TRUNC | O_APPEND)) == 0,
            .writes = (flags & O_ACCMODE) != O_RDONLY},
           folder, name);
  }
  errno = error;
  return descriptor;
}

FILE* opened(FILE* stream, const char* name, const char* mode) {
  if (stream == nullptr) return nullptr;
  const int update = std::strchr(mode, '+') != nullptr ? O_RDWR : O_RDONLY;
  opened(fileno(stream), AT_FDCWD, name, *mode == 'r' ? update : O_WRONLY);
  return stream;
}

int renamed(int result, int folder, const char* name) {
  const int error = errno;
  if (result == 0) append({.writes = true}, folder, name);
  errno = error;
  return result;
}

// The loader has opened the program and its libraries, which a script's user may rebuild.
int log_loaded(dl_phdr_info* loaded, std::size_t /*size*/, void* /*data*/) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const char* program = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  const char* name = *loaded->dlpi_name != '\0' ? loaded->dlpi_name : program;
  if (struct stat status{}; stat(name, &status) == 0)
    append({.stamp = FileStamp::of(status), .reads = true}, AT_FDCWD, name);
  return 0;
}

// At once, since a program may clear its environment.
[[gnu::constructor]] void start_logging() {
  // Looking them up takes the loader's lock, which a signal's handler must not wait for.
  NEXT(open), NEXT(open64), NEXT(openat), NEXT(openat64), NEXT(fopen), NEXT(fopen64), NEXT(rename);
  if (*scratch_folder() == '\0') return;
  const int error = errno;
  std::snprintf(log_path.data(), log_path.size(), "%s/%s", scratch_folder(), open_log_name);
  dl_iterate_phdr(log_loaded, nullptr);
  errno = error;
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
#define LOGGED_OPENS(size)                                                              \
  int open##size(const char* name, int flags, ...) {                                    \
    MODE_AFTER(flags);                                                                  \
    return opened(NEXT(open##size)(name, flags, mode), AT_FDCWD, name, flags);          \
  }                                                                                     \
  int openat##size(int folder, const char* name, int flags, ...) {                      \
    MODE_AFTER(flags);                                                                  \
    return opened(NEXT(openat##size)(folder, name, flags, mode), folder, name, flags);  \
  }                                                                                     \
  int __open##size##_2(const char* name, int flags) { return open##size(name, flags); } \
  int __openat##size##_2(int folder, const char* name, int flags) {                     \
    return openat##size(folder, name, flags);                                           \
  }                                                                                     \
  int creat##size(const char* name, mode_t mode) {                                      \
    return open##size(name, O_WRONLY | O_CREAT | O_TRUNC, mode);                        \
  }                                                                                     \
  FILE* fopen##size(const char* name, const char* mode) {                               \
    return opened(NEXT(fopen##size)(name, mode), name, mode);                           \
  }                                                                                     \
  FILE* freopen##size(const char* name, const char* mode, FILE* stream) {               \
    return opened(NEXT(freopen##size)(name, mode, stream), name, mode);                 \
  }

extern "C" {

LOGGED_OPENS()
LOGGED_OPENS(64)

int rename(const char* from, const char* to) noexcept {
  return renamed(NEXT(rename)(from, to), AT_FDCWD, to);
}
int renameat(int source, const char* from, int folder, const char* to) noexcept {
  return renamed(NEXT(renameat)(source, from, folder, to), folder, to);
}
int renameat2(int source, const char* from, int folder, const char* to, unsigned flags) noexcept {
  return renamed(NEXT(renameat2)(source, from, folder, to, flags), folder, to);
}

// A program that was built with AddressSanitizer would refuse to start behind another library.
const char* __asan_default_options() { return "verify_asan_link_order=0"; }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
