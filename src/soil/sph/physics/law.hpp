#pragma once

#include "soil/sph/physics/particle.hpp"

namespace chronofleet::detail::soil {

struct Law {
  bool cam_clay;
  float rho;
  /// For Cam-Clay, the greatest.
  float bulk_modulus;
  float shear_over_bulk;
  /// The share of the bulk modulus that is left once the soil has flowed.
  float remoulded_bulk;
  /// Cam-Clay's M in triaxial compression, and the fourth power of its share in extension.
  float critical_slope, extension4;
  float kappa, lambda_less_kappa;
  float mu_s, mu_2, i_0, grain, cohesion;
};

/// Cam-Clay's least bulk modulus, as a share of the greatest.
inline constexpr float softest = 0.1F;
/// Pa. At 0 it could never harden again.
inline constexpr float least_hardness = 1;
/// A particle remembers no wider gap than this. Beyond it, its neighbours' places tell.
inline constexpr float widest_gap = 0.02F;
/// How much of a neighbourhood is empty, for each unit of its lopsidedness. It is exact for the top
/// layer of the first lattice.
inline constexpr float emptiness = 0.46F;
/// The gap across which a crack has lost all cohesion.
inline constexpr float open_crack = 0.3F;
/// Over this plastic shear strain, Poisson's ratio falls to 0.3 if it is higher. Or the noise in
/// the particles' volumes would shake their friction loose.
inline constexpr float remoulding_strain = 0.01F;
inline constexpr float remoulded_shear_over_bulk = 6.0F / 13;

struct Step {
  Law law;
  float seconds;
  float gravity[3];
  /// The kernel's gradient times a particle's volume is slope * (1 - r / support)^3 * offset.
  float spacing, support, slope;
  /// alpha * h * the speed of sound.
  float viscosity;
};

/// Of a step: the greatest bulk modulus that the next will use, and the greatest squared speed,
/// which is infinite if any is not finite.
struct Extremes {
  float stiffest = 0, fastest = 0;

  [[nodiscard]] CHRONOFLEET_HD Extremes with(const Extremes& other) const {
    return {stiffest < other.stiffest ? other.stiffest : stiffest,
            fastest < other.fastest ? other.fastest : fastest};
  }
};

}  // namespace chronofleet::detail::soil
