#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "soil/contacts.hpp"
#include "soil/material.hpp"

namespace chronofleet::detail::soil {

[[nodiscard]] inline double fastest_sound(const SoilOptions& options) {
  const Law law = law_of(options.material);
  return wave_speed(law, law.bulk_modulus);
}

/// The body swings on the first layer of particles, whose stiffness is rho c^2 area / spacing.
[[nodiscard]] inline double longest_coupling(const SoilOptions& options, double mass, double area) {
  return 0.5 * std::sqrt(mass * options.spacing / (options.material.rho * area)) /
         fastest_sound(options);
}

inline void check_gravity(const SoilOptions& options, const BodyState& body) {
  const Vector own = to_vector(options.gravity);
  if (!body.gravity || (to_vector(*body.gravity) - own).norm() <= 0.01 * own.norm()) return;
  throw InputError(
      "gravity",
      fmt::format(
          "the soil's is ({:g}), but the system's is ({:g}). Give both the same, with z up.",
          fmt::join(options.gravity, ", "), fmt::join(*body.gravity, ", ")));
}

/// Throws if one long coupling step sent a body off faster than soil would. Length alone proves
/// nothing, since a joint or a motor may hold a light body.
inline void check_rebound(const SoilOptions& options, double seconds, const Wrench& impulse,
                          const BodyState& before, const BodyState& after) {
  const double size = impulse.force.norm();
  if (!before.mass || size == 0) return;
  const double longest = longest_coupling(options, *before.mass, impulse.area);
  // The swing grows from about 4 times that. Below, the soil may truly throw a body.
  if (seconds <= 3 * longest) return;
  const Vector outward = impulse.force / size;
  const double came = to_vector(before.velocity).dot(outward);
  // Only as much of the change as the soil can have caused.
  const double left = std::min(to_vector(after.velocity).dot(outward), came + size / *before.mass);
  const double jitter =
      std::max(0.2 * std::sqrt(to_vector(options.gravity).norm() * options.spacing),
               1e-3 * fastest_sound(options));
  if (left <= std::max(-came / 2, 3 * came) + jitter) return;
  throw std::runtime_error(fmt::format(
      "the soil went unstable: one step of {:.3g} s threw a body of {:.3g} kg off at {:.3g} m/s. "
      "Shorten the step to {:.2g} s or less: see stable_coupling.",
      seconds, *before.mass, left, longest));
}

}  // namespace chronofleet::detail::soil
