#pragma once

#include <numbers>

#include "soil/sph/problem.hpp"

namespace chronofleet::detail::soil {

/// Problems that reference.hpp can solve too, with both rheologies.
inline std::vector<Problem> reference_problems() {
  const SoilMaterial sand{.rheology = Rheology::mu_i, .mu_s = 0.4, .mu_2 = 0.7, .cohesion = 20};
  const SoilOptions bed{.spacing = 0.01, .period = {0.08, 0.08}, .viscosity = 0.1};
  const SoilOptions open{.spacing = 0.01, .gravity = {0, 0, -200}, .period = {0.3, 0.3}};
  SoilOptions slope = bed, track = bed;
  slope.gravity = {5, 1, -8};
  SoilOptions sandy_slope = slope;
  sandy_slope.material = sand;
  track.period = {0.12, 0.12};
  SoilShape tyre = SoilShape::cylinder(0.04, 1);
  tyre.rotation = {std::numbers::sqrt2 / 2, std::numbers::sqrt2 / 2, 0, 0};
  const Solid wheel(
      {tyre},
      {.position = {0.04, 0, 0.08}, .velocity = {0.5, 0, -0.5}, .angular_velocity = {0, 30, 0}});
  // The slopes' tops cross a periodic side, and all but the bed are sorted several times.
  return {{"a bed", bed, sheared_bed(bed, 8, 6, 0)},
          {"a column", open, sheared_bed(open, 6, 12, 0.2)},
          {"a periodic slope of Cam-Clay", slope, sheared_bed(slope, 8, 6, 1.5)},
          {"a periodic slope of mu(I)", sandy_slope, sheared_bed(sandy_slope, 8, 6, 1.5)},
          {"a driven wheel", track, sheared_bed(track, 12, 5, 0), {wheel}}};
}

}  // namespace chronofleet::detail::soil
