#include "exec/models/open_log.hpp"

#include <fcntl.h>

#include <cstring>

namespace chronofleet::detail {

OpenLog::OpenLog(const std::filesystem::path& scratch) {
  if (scratch.empty()) return;
  file_ = Descriptor(open((scratch / open_log_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
}

std::vector<OpenLog::Entry> OpenLog::take() {
  const off_t end = lseek(file_.get(), 0, SEEK_END);
  if (end <= taken_) return {};
  std::string bytes(static_cast<std::size_t>(end - taken_), '\0');
  if (pread(file_.get(), bytes.data(), bytes.size(), taken_) != std::ssize(bytes)) return {};
  std::vector<Entry> entries;
  OpenRecord record;
  for (std::string_view rest = bytes; rest.size() >= sizeof record;) {
    std::memcpy(&record, rest.data(), sizeof record);
    const std::size_t size = sizeof record + record.path_size;
    if (rest.size() < size) break;  // It is still being written.
    entries.push_back({record, std::string(rest.substr(sizeof record, record.path_size))});
    rest.remove_prefix(size);
    taken_ += static_cast<off_t>(size);
  }
  // Others append meanwhile, so it cannot be truncated.
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, taken_ / 4096 * 4096);
  return entries;
}

}  // namespace chronofleet::detail
