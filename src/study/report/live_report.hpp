#pragma once

#include <atomic>
#include <chronofleet/monitor.hpp>
#include <functional>
#include <thread>

namespace chronofleet::detail {

/// Rewrites the report of a running study now and then, on a thread of its own so that no worker
/// waits.
class LiveReport {
 public:
  struct Constants {
    static constexpr double least_seconds_apart = 10;
    /// Of the time, at most.
    static constexpr double share = 0.02;
    /// A larger study's report would double the driver's memory.
    static constexpr std::int64_t most_trials = 100'000;
  };

  explicit LiveReport(std::function<void()> write);

  void follow(const Progress& progress);

 private:
  std::function<void()> write_;
  std::int64_t shown_ = 0;
  /// Infinite while one is being written.
  std::atomic<double> due_;
  std::jthread writer_;
};

}  // namespace chronofleet::detail
