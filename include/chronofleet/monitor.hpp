#pragma once

#include <chronofleet/record.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace chronofleet {

/// Counts only trials that are on disk.
struct Progress {
  std::int64_t ended = 0;
  std::int64_t budget = 0;
  /// Failed, crashed or timed out.
  std::int64_t failures = 0;
  std::optional<double> best{};
  std::optional<double> seconds_left{};
  /// True in the last report of a run.
  bool last = false;
};

/// How a caller follows and stops a run. Each is optional, and called on the caller's thread.
struct Monitor {
  /// About ten times a second.
  std::function<void(const Progress&)> progress{};
  std::function<void(const std::string&)> message{};
  /// Each trial that ends in this run, once it is on disk.
  std::function<void(const TrialRecord&)> ended{};
  /// Asked often. On true, running trials are dropped and the study stops, ready to resume.
  std::function<bool()> interrupted{};
};

/// A Monitor that hands text to `write`: a bar that redraws itself within `columns`, or, if that is
/// 0, plain lines for a log.
[[nodiscard]] Monitor text_monitor(std::function<void(const std::string&)> write, int columns);

}  // namespace chronofleet
