#pragma once

#include <algorithm>
#include <array>

#include "core/host_device.hpp"

namespace chronofleet::detail::soil {

/// Twice the smoothing length. Soil starts as square layers, each lying in the hollows of the last:
/// under pressure that lattice is stable with this support, where a cubic one buckles.
inline constexpr double support_in_spacings = 2.6;

/// Wendland's C2 kernel, whose gradient needs no division and lets no particles pair up.
class Smoothing {
 public:
  explicit Smoothing(double spacing);

  [[nodiscard]] CHRONOFLEET_HD double support() const { return support_; }
  /// As in Step. It makes the divergence of an even expansion exact on the first lattice.
  [[nodiscard]] double slope() const { return slope_; }
  /// The length of the summed gradient over a lattice that fills a wall at this distance.
  [[nodiscard]] CHRONOFLEET_HD double of_wall(double distance) const {
    const double place = std::clamp(distance / support_, 0.0, 1.0) * samples;
    const auto below = static_cast<std::size_t>(place);
    return wall_[below] + (wall_[below + 1] - wall_[below]) * (place - static_cast<double>(below));
  }

 private:
  static constexpr std::size_t samples = 104;

  double support_;
  double slope_ = 0;
  std::array<double, samples + 2> wall_{};
};

}  // namespace chronofleet::detail::soil
