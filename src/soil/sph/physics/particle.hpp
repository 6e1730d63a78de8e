#pragma once

#include <cstddef>
#include <cstdint>

#include "core/host_device.hpp"

namespace chronofleet::detail::soil {

/// What is known of a particle.
enum Row : std::uint8_t {
  position = 0,
  velocity = 3,
  /// Times volume_ratio^2 / rho, as the momentum sum wants it: xx, yy, zz, xy, yz, xz.
  stress = 6,
  /// Cam-Clay's preconsolidation pressure and specific volume.
  hardness = 12,
  specific_volume,
  /// Volume over first volume, while the grains touch.
  volume_ratio,
  /// The expansion that has parted the grains. They bear nothing until it has closed.
  gap,
  /// The plastic shear strain so far.
  flow,
  /// The bits of a std::uint32_t.
  identity,
  /// These last rows do not outlive a step.
  acceleration,
  rows = acceleration + 3
};

struct Particle {
  float row[acceleration];

  [[nodiscard]] CHRONOFLEET_HD float get(std::size_t which) const { return row[which]; }
};

/// The sums over a particle's neighbours, and over the solids that stand for more.
enum Sum : std::uint8_t {
  /// Entry 3 i + j is the derivative of velocity i along j.
  velocity_gradient = 0,
  /// Of the kernel's gradient, in 1 / spacing: it points away from where neighbours are missing.
  lopsided = 9,
  /// A third of the divergence of position: the density over the first, far from any surface.
  density = 12,
  /// 1 if it touches a solid, and less by 1 for each spacing that it lacks.
  touching,
  sum_rows
};

}  // namespace chronofleet::detail::soil
