#pragma once

#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// Coordinates that are turned and stretched about an origin. With no `map`, they are unchanged.
struct TurnedFrame {
  Vector origin{};
  /// Takes an offset from the origin into the frame.
  Matrix map{};

  [[nodiscard]] bool turns() const { return map.size() > 0; }
  /// A row for each point.
  [[nodiscard]] Matrix into(const Matrix& points) const {
    return turns() ? (points.rowwise() - origin.transpose()) * map.transpose() : points;
  }
};

}  // namespace chronofleet::detail
