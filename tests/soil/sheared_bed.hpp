#pragma once

#include <bit>
#include <random>
#include <vector>

#include "soil/sph/material.hpp"

namespace chronofleet::detail::soil {

/// A jumbled bed on z = 0 that fills the periods, whose top moves at `speed` along x.
inline std::vector<Particle> sheared_bed(const SoilOptions& options, int layers, double speed) {
  const double spacing = options.spacing;
  const auto across = static_cast<int>(std::lround(options.period[0] / spacing));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same bed each time.
  std::uniform_real_distribution noise(-1.0, 1.0);
  std::vector<Particle> particles;
  for (int index = 0; index < across * across * layers; ++index) {
    const int x = index / layers / across, y = index / layers % across, z = index % layers;
    Particle& particle =
        particles.emplace_back(resting_particle(options, (layers - z - 0.5) * spacing));
    const double stagger = 0.25 + 0.5 * (z % 2) - across / 2.0;
    const std::array place{x + stagger, y + stagger, z + 0.5};
    for (std::size_t i = 0; i < 3; ++i) {
      particle.row[position + i] = static_cast<float>(spacing * (place[i] + 0.1 * noise(random)));
      particle.row[velocity + i] =
          static_cast<float>(speed * ((i == 0 ? (z + 0.5) / layers : 0) + 0.02 * noise(random)));
    }
    particle.row[identity] = std::bit_cast<float>(index);
  }
  return particles;
}

}  // namespace chronofleet::detail::soil
