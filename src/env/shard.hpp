#pragma once

#include <array>
#include <atomic>
#include <exception>
#include <functional>
#include <span>
#include <vector>

#include "env/environment.hpp"
#include "env/thread_team.hpp"

namespace chronofleet::detail {

/// The environments that live in one process, with a row for each.
class Shard {
 public:
  /// Whether a failure is the user's wish to stop, so that no more orders are to be begun.
  using IsInterruption = std::function<bool(const std::exception_ptr&)>;

  /// `rows` outlives the shard.
  Shard(Layout layout, std::span<std::byte> rows, std::vector<Environment> environments,
        std::size_t threads, IsInterruption is_interruption = {});

  /// Carries out every row's order, and then throws an interruption, or else the first failure.
  void run();
  /// The same, and it times each step that begins no episode.
  void run_timed();
  /// The median seconds of an environment's last few timed steps. 0 until there are enough.
  [[nodiscard]] double cost(std::size_t index) const;
  /// As `run`, but does `job` for each environment, which it gets with its row and its index.
  using Job = std::function<void(Environment&, EnvironmentRow, std::size_t)>;
  void for_each(const Job& job);
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Environment& at(std::size_t index) { return environments_.at(index); }

 private:
  void run_one(std::size_t index) noexcept;

  Layout layout_;
  std::span<std::byte> rows_;
  std::vector<Environment> environments_;
  std::vector<std::exception_ptr> failures_;
  std::vector<std::array<double, 5>> step_seconds_;
  IsInterruption is_interruption_;
  const Job* job_ = nullptr;
  // One of `failures_`, if any.
  std::atomic<const std::exception_ptr*> interruption_{nullptr};
  ThreadTeam team_;
};

}  // namespace chronofleet::detail
