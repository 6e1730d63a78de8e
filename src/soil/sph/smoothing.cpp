#include "soil/sph/smoothing.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace chronofleet::detail::soil {
namespace {

struct LayerSums {
  double weight = 0;
  double moment = 0;
};

// Of (1 - r / support)^3, and of that times r^2, over the layer at this height. In spacings.
LayerSums sum_layer(double height, bool staggered) {
  constexpr int most = static_cast<int>(support_in_spacings) + 1;
  const double offset = staggered ? 0.5 : 0;
  LayerSums sums;
  for (int x = -most; x <= most; ++x) {
    for (int y = -most; y <= most; ++y) {
      const double r = std::hypot(x + offset, y + offset, height);
      const double weight = std::pow(std::max(0.0, 1 - r / support_in_spacings), 3);
      sums.weight += weight;
      sums.moment += weight * r * r;
    }
  }
  return sums;
}

}  // namespace

Smoothing::Smoothing(double spacing) : support_(support_in_spacings * spacing) {
  double moment = 0;
  for (int z = 0; z < support_in_spacings; ++z)
    moment += (z == 0 ? 1 : 2) * sum_layer(z, z % 2 == 1).moment;
  slope_ = 3 / (moment * spacing * spacing);
  for (std::size_t sample = 0; sample <= samples; ++sample) {
    const double distance = support_in_spacings * static_cast<double>(sample) / samples;
    for (int layer = 0; distance + 0.5 + layer < support_in_spacings; ++layer) {
      const double height = distance + 0.5 + layer;
      const double stagger = std::pow(std::sin(height * std::numbers::pi / 2), 2);
      wall_[sample] +=
          slope_ * spacing * height *
          std::lerp(sum_layer(height, false).weight, sum_layer(height, true).weight, stagger);
    }
  }
}

}  // namespace chronofleet::detail::soil
