#include "soil/scm/height_field.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace chronofleet::detail::soil {

double HeightField::virgin_at(const Square& square) const {
  if (!heights_) return 0;
  const Eigen::Array2d place = middle_of(square);
  const double height = heights_(place.x(), place.y());
  if (std::isfinite(height)) return height;
  throw InputError("heights",
                   fmt::format("at x = {:g} and y = {:g} it is {}. Give a height everywhere.",
                               place.x(), place.y(), height));
}

void HeightField::fetch(const Key& key) {
  auto found = tiles_.find(key);
  if (found == tiles_.end()) {
    // With a border, for the slopes.
    Eigen::Array<double, side + 2, side + 2> virgin;
    for (std::int64_t i = 0; i < side + 2; ++i) {
      for (std::int64_t j = 0; j < side + 2; ++j)
        virgin(i, j) = virgin_at({key.first + i - 1, key.second + j - 1});
    }
    found = tiles_.try_emplace(key).first;
    for (std::int64_t i = 1; i <= side; ++i) {
      for (std::int64_t j = 1; j <= side; ++j) {
        Eigen::Vector2d gradient(virgin(i + 1, j) - virgin(i - 1, j),
                                 virgin(i, j + 1) - virgin(i, j - 1));
        // Steeper than 60 degrees is the edge of a step, whose top and foot are level.
        gradient *= gradient.norm() > 2 * spacing_ * std::numbers::sqrt3 ? 0 : 0.5 / spacing_;
        found->second.top = std::max(found->second.top, virgin(i, j));
        found->second.nodes[place_in_tile({i - 1, j - 1})] = {
            .virgin = virgin(i, j),
            .rest = virgin(i, j),
            .gradient = gradient.cast<float>(),
            .cosine = static_cast<float>(1 / std::sqrt(1 + gradient.squaredNorm()))};
      }
    }
  }
  last_key_ = key;
  last_ = &found->second;
}

double HeightField::ceiling(const Square& low, const Square& high) {
  if (!heights_) return 0;
  double top = -HUGE_VAL;
  for (std::int64_t x = key_of(low).first; x <= high.x(); x += side) {
    for (std::int64_t y = key_of(low).second; y <= high.y(); y += side) {
      fetch({x, y});
      top = std::max(top, last_->top);
    }
  }
  return top;
}

Node HeightField::look(const Square& square) const {
  const auto found = tiles_.find(key_of(square));
  if (found != tiles_.end()) return found->second.nodes[place_in_tile(square)];
  const double virgin = virgin_at(square);
  return {.virgin = virgin, .rest = virgin};
}

std::vector<Square> HeightField::marked() const {
  std::vector<Square> squares;
  for (const auto& [key, tile] : tiles_) {
    for (std::int64_t k = 0; const Node& node : tile.nodes) {
      if (node.step >= 0) squares.emplace_back(key.first + k / side, key.second + k % side);
      ++k;
    }
  }
  std::ranges::sort(squares, {}, [](const Square& one) { return Key(one.x(), one.y()); });
  return squares;
}

}  // namespace chronofleet::detail::soil
