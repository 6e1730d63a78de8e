#pragma once

#include "soil/sph/backend.hpp"
#include "soil/sph/smoothing.hpp"

namespace chronofleet::detail::soil {

/// Moves the particles by leapfrog: stress from the velocities, and then velocities from the
/// stress.
class Stepper {
 public:
  Stepper(const SoilOptions& options, std::unique_ptr<Backend> backend);

  void add(std::vector<Particle> particles);
  /// The neighbours must be found anew, as after a solid has been added.
  void invalidate() { stale_ = true; }

  /// One stable step, such that a whole number of them would make `seconds`. Adds to the solids'
  /// impulses, and returns the step's length.
  double step(double seconds, const Solids& solids, std::span<Wrench> impulses);

  [[nodiscard]] std::vector<Particle> particles() const { return backend_->particles(); }
  [[nodiscard]] std::optional<Room> room() const { return backend_->room(); }
  [[nodiscard]] double sound_speed() const { return sound_; }
  [[nodiscard]] std::uint64_t particle_steps() const { return particle_steps_; }

 private:
  [[nodiscard]] double stable_step(std::span<const Solid> solids) const;
  [[nodiscard]] bool needs_sorting(std::span<const Solid> solids) const;
  void sort(const Solids& solids);

  SoilOptions options_;
  std::unique_ptr<Backend> backend_;
  Law law_;
  Smoothing smoothing_;

  bool stale_ = true;
  /// How much further than the kernel the lists reach, and how far a particle may have moved since.
  double skin_ = 0, travel_ = 0;
  std::vector<Solid> solids_when_sorted_;
  double sound_ = 0, fastest_ = 0;
  std::size_t moving_ = 0;
  std::uint64_t particle_steps_ = 0;
};

}  // namespace chronofleet::detail::soil
