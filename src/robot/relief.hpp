#pragma once

#include <cmath>
#include <cstdint>

#include "core/random.hpp"

namespace chronofleet::detail::robot {

/// Endless ground: random heights on a square grid, joined smoothly.
class Relief {
 public:
  struct Patch {
    double height, slope_x, slope_y;
  };

  /// Heights are within `roughness` of 0.
  Relief(std::uint32_t seed, double roughness) : seed_(mix(seed + 1ULL)), roughness_(roughness) {}

  [[nodiscard]] double steepest() const { return 3 * roughness_ / spacing; }

  [[nodiscard]] Patch at(double x, double y) const {
    if (roughness_ == 0) return {};
    const Blend u(x), v(y);
    const double corner = node(u.cell, v.cell);
    const double along_x = node(u.cell + 1, v.cell) - corner;
    const double along_y = node(u.cell, v.cell + 1) - corner;
    const double twist = node(u.cell + 1, v.cell + 1) - corner - along_x - along_y;
    return {corner + along_x * u.weight + (along_y + twist * u.weight) * v.weight,
            (along_x + twist * v.weight) * u.rate, (along_y + twist * u.weight) * v.rate};
  }

 private:
  static constexpr double spacing = 0.25;  // m

  // A cubic from 0 to 1 across a cell, flat at both ends.
  struct Blend {
    explicit Blend(double position) {
      const double edge = std::floor(position / spacing);
      const double part = position / spacing - edge;
      cell = static_cast<std::uint64_t>(std::llround(edge));
      weight = part * part * (3 - 2 * part);
      rate = 6 * part * (1 - part) / spacing;
    }
    std::uint64_t cell;
    double weight, rate;
  };

  [[nodiscard]] double node(std::uint64_t column, std::uint64_t row) const {
    const std::uint64_t bits = mix(mix(seed_ + column) + row);
    return roughness_ * (static_cast<double>(bits >> 11U) * 0x1p-52 - 1);
  }

  std::uint64_t seed_;
  double roughness_;
};

}  // namespace chronofleet::detail::robot
