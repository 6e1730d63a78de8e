#pragma once

#include <sys/types.h>

#include <chronofleet/named.hpp>
#include <string>
#include <vector>

namespace chronofleet::detail {

struct SpawnOptions {
  /// Variables to add to our own environment.
  Named<std::string> environment{};
  /// Our descriptor for each of the child's, from 0 up.
  std::vector<int> descriptors{};
  /// Keeps Ctrl-C at the terminal from reaching the child.
  bool new_session = false;
};

/// Starts a program, found on PATH unless its name has a slash, with default signal handling.
/// Throws std::system_error.
pid_t spawn(const std::vector<std::string>& command, const SpawnOptions& options = {});

/// Waits for a child, and returns its wait status.
int reap(pid_t child);

/// "was killed by SIGSEGV (segmentation fault)", "exited with status 3".
[[nodiscard]] std::string describe_exit(int wait_status);

}  // namespace chronofleet::detail
