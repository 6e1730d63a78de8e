#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/descriptor.hpp"
#include "exec/models/open_record.hpp"

namespace chronofleet::detail {

/// The files that this worker, and the programs that it starts, open through the C library.
class OpenLog {
 public:
  /// Starts the log in the worker's scratch folder. It stays empty if there is none.
  explicit OpenLog(const std::filesystem::path& scratch);

  struct Entry {
    OpenRecord record;
    /// Absolute.
    std::string path;
  };
  /// Those since the last call, in order.
  [[nodiscard]] std::vector<Entry> take();

 private:
  Descriptor file_;
  off_t taken_ = 0;
};

}  // namespace chronofleet::detail
