#include "env/batch.hpp"

#include <fmt/format.h>

#include <chronofleet/error.hpp>
#include <cmath>
#include <random>

namespace chronofleet::detail {

Batch::Batch(Layout layout, std::span<std::byte> rows)
    : layout_(std::move(layout)), rows_(rows), size_(rows.size() / layout_.row_bytes) {
  std::random_device entropy;
  const std::uint64_t seed = (std::uint64_t{entropy()} << 31U) ^ entropy();
  for (std::size_t i = 0; i < size_; ++i) row(i).head() = {.seed = seed + i};
}

void Batch::order_reset(const std::vector<bool>& mask,
                        const std::vector<std::optional<std::uint64_t>>& seeds) {
  for (std::size_t i = 0; i < size_; ++i) {
    RowHead& head = row(i).head();
    if (mask.at(i) && seeds.at(i)) head = {.seed = *seeds[i]};
    head.order = mask[i] ? Order::reset : Order::none;
  }
}

void Batch::order_step(Autoreset autoreset) {
  for (std::size_t i = 0; i < size_; ++i) {
    RowHead& head = row(i).head();
    if (head.phase == Phase::unstarted) {
      throw InputError(fmt::format(
          "environment {} has no episode. Call reset() first, and again after an error.", i));
    }
    if (head.phase == Phase::ended && autoreset == Autoreset::disabled) {
      throw InputError(fmt::format("the episode of environment {} has ended. Call reset({}) first.",
                                   i, size_ > 1 ? "options={\"reset_mask\": ended}" : ""));
    }
    if (const auto bad = layout_.action.non_finite(row(i).action())) {
      throw InputError("actions", fmt::format("the action for environment {} holds {}, so nothing "
                                              "was stepped. Check whether the policy has diverged.",
                                              i, std::isnan(*bad) ? "NaN" : "infinity"));
    }
    head.order = Order::step;
    head.autoreset = autoreset;
  }
}

void Batch::skip_episode(std::size_t index) {
  RowHead& head = row(index).head();
  if (head.episodes > 0) ++head.episodes;  // One that was asked for by its seed must be that one.
}

bool Batch::eventful() const {
  for (std::size_t i = 0; i < size_; ++i) {
    const Transition& last = row(i).head().transition;
    if (last.began || last.terminated || last.truncated) return true;
  }
  return false;
}

}  // namespace chronofleet::detail
