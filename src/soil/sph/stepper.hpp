#pragma once

#include <optional>
#include <span>
#include <vector>

#include "soil/sph/contacts.hpp"
#include "soil/sph/dormant.hpp"
#include "soil/sph/grid.hpp"

namespace chronofleet::detail::soil {

/// Moves the particles by leapfrog: stress from the velocities, and then velocities from the
/// stress.
class Stepper {
 public:
  Stepper(const SoilOptions& options, const Kernels& kernels);

  void add(std::vector<Particle> particles);
  /// The neighbours must be found anew, as after a solid has been added.
  void invalidate() { stale_ = true; }

  /// One stable step, such that a whole number of them would make `seconds`. `solids` are the walls
  /// and then, from `first_body`, the bodies. Adds to their impulses, and returns the step's
  /// length.
  double step(double seconds, std::span<const Solid> solids, std::size_t first_body,
              std::span<Wrench> impulses);

  [[nodiscard]] std::vector<Particle> particles() const;
  [[nodiscard]] double sound_speed() const { return sound_; }
  [[nodiscard]] std::uint64_t particle_steps() const { return particle_steps_; }

 private:
  /// A solid, and a bit for each lane of a cluster that it may touch before the next sorting.
  struct Near {
    std::uint32_t cluster, solid, candidates;
  };
  /// The share of work that a thread takes. Sums are made for each, and then in order, so that they
  /// do not depend on the threads.
  struct Chunk {
    /// Soil that is held still takes up stress, or the edge of what moves would be soft.
    std::size_t first = 0, moving_end = 0, end = 0;
    std::vector<Place> places;
    std::vector<NeighbourRun> runs;
    /// For each cluster and one more.
    std::vector<std::uint32_t> first_run;
    /// In the clusters' order.
    std::vector<Near> near;
    std::vector<Wrench> loads;
    float stiffest = 0, fastest = 0;
  };

  [[nodiscard]] double stable_step(std::span<const Solid> solids) const;
  /// Chunks that a thread takes at once: neighbours, which share its cache.
  [[nodiscard]] std::size_t grain() const {
    return chunks_.size() / (32 * static_cast<std::size_t>(threads_)) + 1;
  }
  [[nodiscard]] bool needs_sorting(std::span<const Solid> solids) const;
  void sort(std::span<const Solid> solids, std::size_t first_body);
  void list_neighbours(Chunk& chunk);
  void list_solids(Chunk& chunk, std::span<const Solid> solids, std::size_t first_body);
  [[nodiscard]] Neighbours neighbours_of(const Chunk& chunk, std::size_t cluster);
  void update_stress(Chunk& chunk, const Step& step, std::span<const Solid> solids,
                     std::size_t first_body, Contacts& contacts);

  SoilOptions options_;
  const Kernels& kernels_;
  int threads_;
  Law law_;
  Smoothing smoothing_;
  Grid grid_;
  std::optional<Dormant> dormant_;
  std::vector<Particle> added_, sorting_;
  std::vector<Chunk> chunks_;

  bool stale_ = true;

  /// How much further than the kernel the lists reach, and how far a particle may have moved since.
  double skin_ = 0, travel_ = 0;
  std::vector<Solid> solids_when_sorted_;
  double sound_ = 0, fastest_ = 0;
  std::uint64_t particle_steps_ = 0;
};

}  // namespace chronofleet::detail::soil
