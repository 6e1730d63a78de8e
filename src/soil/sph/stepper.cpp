#include "soil/sph/stepper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "soil/sph/material.hpp"
#include "soil/sph/physics/proximity.hpp"

namespace chronofleet::detail::soil {
namespace {

// Of the time in which sound crosses a spacing.
constexpr double courant = 0.8;

}  // namespace

Stepper::Stepper(const SoilOptions& options, std::unique_ptr<Backend> backend)
    : options_(options),
      backend_(std::move(backend)),
      law_(law_of(options.material)),
      smoothing_(options.spacing),
      sound_(wave_speed(law_, bulk_modulus(law_, resting_particle(options, 0)))) {}

void Stepper::add(std::vector<Particle> particles) {
  stale_ = true;
  for (const Particle& particle : particles) {
    sound_ = std::max(sound_, wave_speed(law_, bulk_modulus(law_, particle)));
    fastest_ = std::max(fastest_, vector_at(particle, velocity).norm());
  }
  backend_->add(std::move(particles));
}

double Stepper::stable_step(std::span<const Solid> solids) const {
  double speed = fastest_;
  for (const Solid& solid : solids) speed = std::max(speed, solid.top_speed());
  // Soil cannot outrun its own sound by much unless something drives it to.
  const double limit = 10 * wave_speed(law_, law_.bulk_modulus);
  if (!(speed < limit)) {
    throw std::runtime_error(fmt::format(
        "the soil went unstable: something in it moves at {:.3g} m/s, over ten times its speed of "
        "sound. Raise E, or couple light bodies to it more often.",
        speed));
  }
  return courant * options_.spacing / (sound_ + 2 * speed);
}

bool Stepper::needs_sorting(std::span<const Solid> solids) const {
  if (stale_ || 2 * travel_ > skin_) return true;
  for (std::size_t i = 0; i < solids.size(); ++i) {
    if (solids[i].travel_since(solids_when_sorted_[i]) > options_.spacing) return true;
  }
  return false;
}

void Stepper::sort(const Solids& solids) {
  // Sorting costs about a step, or two with tiles, and each step costs more with a thicker skin.
  // This balances them.
  const double spacings_a_step = fastest_ * stable_step(solids.all) / options_.spacing;
  skin_ = options_.spacing *
          std::clamp(1.8 * std::sqrt((options_.reach ? 2 : 1) * spacings_a_step), 0.05, 0.8);
  // It stays so if there is no room.
  stale_ = true;
  moving_ = backend_->sort(solids, skin_);
  travel_ = 0;
  stale_ = false;
  solids_when_sorted_.assign(solids.all.begin(), solids.all.end());
}

double Stepper::step(double seconds, const Solids& solids, std::span<Wrench> impulses) {
  seconds /= std::ceil(seconds / stable_step(solids.all));
  if (needs_sorting(solids.all)) sort(solids);
  const auto single = [](double value) { return static_cast<float>(value); };
  const Step step{.law = law_,
                  .seconds = single(seconds),
                  .gravity = {single(options_.gravity[0]), single(options_.gravity[1]),
                              single(options_.gravity[2])},
                  .spacing = single(options_.spacing),
                  .support = single(smoothing_.support()),
                  .slope = single(smoothing_.slope()),
                  .viscosity = single(options_.viscosity * smoothing_.support() / 2 * sound_ *
                                      remoulded_wave_share(law_))};
  const Extremes extremes = backend_->advance(step, seconds, sound_, solids, impulses);
  const float stiffest = std::max(softest * law_.bulk_modulus, extremes.stiffest);
  // It falls slowly, since a step that varies with the waves would pump them.
  sound_ = std::max(wave_speed(law_, law_.cam_clay ? stiffest : law_.bulk_modulus), 0.995 * sound_);
  fastest_ = std::sqrt(extremes.fastest);
  travel_ += fastest_ * seconds;
  particle_steps_ += moving_;
  (void)stable_step(solids.all);  // So that no caller sees an unstable state.
  return seconds;
}

}  // namespace chronofleet::detail::soil
