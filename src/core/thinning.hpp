#pragma once

#include <vector>

namespace chronofleet::detail {

/// Up to `most` of them, evenly spread from the first to the last.
template <class T>
[[nodiscard]] std::vector<T> evenly_thinned(const std::vector<T>& all, std::size_t most) {
  if (all.size() <= most) return all;
  std::vector<T> some;
  some.reserve(most);
  for (std::size_t i = 0; i < most; ++i)
    some.push_back(all[most > 1 ? i * (all.size() - 1) / (most - 1) : 0]);
  return some;
}

}  // namespace chronofleet::detail
