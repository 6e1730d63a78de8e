#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "env/row.hpp"

namespace chronofleet::detail {

/// The driver's side of every environment's row. It checks and writes the orders, which shards then
/// carry out.
class Batch {
 public:
  /// `rows` outlives the batch. Each environment starts with an unpredictable seed of its own.
  Batch(Layout layout, std::span<std::byte> rows);

  /// One entry for each environment. One that is given no seed goes on from the seed that it has.
  void order_reset(const std::vector<bool>& mask,
                   const std::vector<std::optional<std::uint64_t>>& seeds);
  /// The actions are in the rows. Throws InputError if one is not finite, or has no episode.
  void order_step(Autoreset autoreset);
  /// Leaves it with no episode, until it is reset or its row is replaced.
  void abandon(std::size_t index) { row(index).head().phase = Phase::unstarted; }
  /// Moves an environment on to another episode, since its next may be what kills a process.
  void skip_episode(std::size_t index);

  /// Whether any episode began or ended at the last order.
  [[nodiscard]] bool eventful() const;

 private:
  [[nodiscard]] EnvironmentRow row(std::size_t index) const { return {layout_, rows_, index}; }

  Layout layout_;
  std::span<std::byte> rows_;
  std::size_t size_;
};

}  // namespace chronofleet::detail
