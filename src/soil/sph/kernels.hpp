#pragma once

#include "soil/sph/cluster.hpp"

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

struct Neighbours {
  const Cluster* clusters;
  const Place* places;
  const NeighbourRun* runs;
  const NeighbourRun* end;
};

/// The sums over a particle's neighbours, and over the solids that stand for more.
struct alignas(32) Gradient {
  /// Row 3 i + j is the derivative of velocity i along j.
  float row[9][lanes];
  /// Of the kernel's gradient, in 1 / spacing: it points away from where neighbours are missing.
  float lopsided[3][lanes];
  /// A third of the divergence of position: the density over the first, far from any surface.
  float density[lanes];
  /// 1 if it touches a solid, and less by 1 for each spacing that it lacks.
  float touch[lanes];
};

/// The hot loops, compiled once for each instruction set. They take plain pointers, since a
/// template of the standard library's that was compiled for one could be linked into the code for
/// another.
struct Kernels {
  const char* name;
  /// Adds the neighbours' part of the velocity gradient.
  void (*add_gradient)(const Cluster&, const Neighbours&, const Step&, Gradient&);
  /// Returns the greatest bulk modulus that the next step will use.
  float (*update_stress)(Cluster&, const Gradient&, const Step&);
  void (*add_acceleration)(Cluster&, const Neighbours&, const Step&);
  /// Returns the greatest squared speed, or infinity if any is not finite.
  float (*move)(Cluster&, const Step&);
  /// Writes the places of those in `clusters[first]` to `clusters[last - 1]` that are within
  /// `range` of one of the first `count` particles of `around`, and returns the end of what it
  /// wrote.
  Place* (*find_near)(const Cluster& around, std::size_t count, const float* shift, float range,
                      const Cluster* clusters, std::size_t first, std::size_t last, Place* out);
};

/// The best that this processor runs.
[[nodiscard]] const Kernels& best_kernels();
[[nodiscard]] const Kernels& portable_kernels();
[[nodiscard]] const Kernels& avx2_kernels();

}  // namespace chronofleet::detail::soil
