#pragma once

// Small problems with given motions, on which solvers are compared.

#include "soil/sph/backend.hpp"

namespace chronofleet::detail::soil {

struct Problem {
  const char* name;
  SoilOptions options;
  /// Those that lie in a body are left out.
  std::vector<Particle> particles;
  /// Each keeps its velocity. There is also a floor at z = 0.
  std::vector<Solid> bodies{};
  int steps = 100;
  /// Of a step. It must be stable.
  double seconds = 1e-4;
};

struct Solution {
  /// In the order in which they were made.
  std::vector<Particle> particles{};
  /// On the floor, and then on each body.
  std::vector<Wrench> impulses{};
  /// At the start of each step.
  std::vector<double> sound_speeds{};
};

/// Root mean squares over the particles, and the most of any solid. Positions are in spacings, and
/// the rest are relative.
struct Difference {
  double position, velocity, stress, load;

  /// NaN if any is.
  [[nodiscard]] double greatest() const {
    return Eigen::Vector4d(position, velocity, stress, load).maxCoeff<Eigen::PropagateNaN>();
  }
};

/// A jumbled bed on z = 0, `across` particles each way, whose top moves at `speed` along x.
[[nodiscard]] std::vector<Particle> sheared_bed(const SoilOptions& options, int across, int layers,
                                                double speed);

/// At the start.
[[nodiscard]] std::vector<Particle> free_particles(const Problem& problem);
[[nodiscard]] Solution solve(const Problem& problem, std::unique_ptr<Backend> backend);
[[nodiscard]] Difference difference(const Problem& problem, const Solution& ours,
                                    const Solution& theirs);

}  // namespace chronofleet::detail::soil
