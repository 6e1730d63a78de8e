#include "study/report/live_report.hpp"

#include <algorithm>

#include "core/clock.hpp"
#include "core/interruption.hpp"

namespace chronofleet::detail {

LiveReport::LiveReport(std::function<void()> write)
    : write_(std::move(write)), due_(steady_seconds() + Constants::least_seconds_apart) {}

void LiveReport::follow(const Progress& progress) {
  if (progress.last || progress.ended == shown_ || progress.ended > Constants::most_trials ||
      steady_seconds() < due_)
    return;
  shown_ = progress.ended;
  due_ = HUGE_VAL;
  writer_ = std::jthread([this](const std::stop_token& stop) {
    const double start = steady_seconds();
    try {
      const InterruptionScope scope([&stop] { return stop.stop_requested(); }, 0);
      write_();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the last report gives any lasting cause.
    }
    due_ = start +
           std::max(Constants::least_seconds_apart, (steady_seconds() - start) / Constants::share);
  });
}

}  // namespace chronofleet::detail
