#include "env/shard.hpp"

#include <algorithm>
#include <utility>

#include "core/clock.hpp"

namespace chronofleet::detail {

Shard::Shard(Layout layout, std::span<std::byte> rows, std::vector<Environment> environments,
             std::size_t threads, IsInterruption is_interruption)
    : layout_(std::move(layout)),
      rows_(rows),
      environments_(std::move(environments)),
      failures_(environments_.size()),
      step_seconds_(environments_.size()),
      is_interruption_(std::move(is_interruption)),
      team_(std::min(threads, environments_.size()), environments_.size(),
            [this](std::size_t index) { run_one(index); }) {}

void Shard::run() {
  for_each([](Environment& environment, EnvironmentRow row, std::size_t /*index*/) {
    environment.run(row);
  });
}

void Shard::run_timed() {
  for_each([this](Environment& environment, EnvironmentRow row, std::size_t index) {
    if (row.head().order != Order::step) return environment.run(row);
    const double start = steady_seconds();
    environment.run(row);
    if (row.head().transition.began) return;
    auto& seconds = step_seconds_[index];
    std::shift_left(seconds.begin(), seconds.end(), 1);
    seconds.back() = steady_seconds() - start;
  });
}

double Shard::cost(std::size_t index) const {
  auto seconds = step_seconds_.at(index);
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

void Shard::for_each(const Job& job) {
  job_ = &job;
  team_.run();
  std::exception_ptr first;
  if (const auto* interruption = interruption_.exchange(nullptr)) first = *interruption;
  for (std::exception_ptr& failure : failures_) {
    if (!failure) continue;
    if (!first) first = failure;
    failure = nullptr;
  }
  if (first) std::rethrow_exception(first);
}

void Shard::run_one(std::size_t index) noexcept {
  if (interruption_.load() != nullptr) return;
  try {
    (*job_)(environments_[index], EnvironmentRow(layout_, rows_, index), index);
  } catch (...) {
    failures_[index] = std::current_exception();
    if (is_interruption_ && is_interruption_(failures_[index])) interruption_ = &failures_[index];
  }
}

}  // namespace chronofleet::detail
