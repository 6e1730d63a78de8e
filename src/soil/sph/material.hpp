#pragma once

#include <chronofleet/soil.hpp>

#include "soil/sph/physics/law.hpp"

namespace chronofleet::detail::soil {

/// Throws InputError, with the option's name as its key.
void check(const SoilOptions& options);
/// The same, if soil of this depth could not bear its own weight.
void check_depth(const SoilOptions& options, double depth);
/// The same, if the body falls otherwise than the soil.
void check_gravity(const SoilOptions& options, const BodyState& body);

[[nodiscard]] Law law_of(const SoilMaterial& material);

/// Of compression waves.
[[nodiscard]] double wave_speed(const Law& law, double bulk_modulus);
/// The share of that speed that is left once the soil has flowed.
[[nodiscard]] double remoulded_wave_share(const Law& law);
[[nodiscard]] double bulk_modulus(const Law& law, const Particle& particle);

/// At rest, `depth` below a level surface.
[[nodiscard]] Particle resting_particle(const SoilOptions& options, double depth);

}  // namespace chronofleet::detail::soil
