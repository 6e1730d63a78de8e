#pragma once

#include "soil/coupled_body.hpp"
#include "soil/sph/physics/proximity.hpp"

namespace chronofleet::detail::soil {

struct Contact {
  Vector arm, normal, slip;
  double distance, weight;
};

/// A solid stands for the soil that would fill it, with each particle's own stress, and with its
/// velocity mirrored so that it does not slip. Its load is the reaction, so momentum is conserved.
class BoundaryLaw {
 public:
  explicit BoundaryLaw(const SoilOptions& options)
      : smoothing_(options.spacing),
        spacing_(options.spacing),
        mass_(options.material.rho * spacing_ * spacing_ * spacing_),
        friction_(options.material.mu_s),
        period_(options.period) {}

  [[nodiscard]] CHRONOFLEET_HD const Period& period() const { return period_; }

  /// A particle that is further from a solid cannot touch it before the next sorting, by when it
  /// may have gone `travel`.
  [[nodiscard]] CHRONOFLEET_HD double listed_range(bool is_body, double travel) const {
    // A wall is felt half a spacing short of the support, and a body may move a spacing.
    return travel + (is_body ? body_range + 1 : support_in_spacings - 0.5) * spacing_;
  }

  /// Adds the solid's part to the particle's sums, to each of which `sums(row)` is a reference.
  /// Returns false, and no contact, if it does not push.
  template <class State, class Body, class Sums>
  [[nodiscard]] CHRONOFLEET_HD bool touch(const State& own, const Body& solid, bool is_body,
                                          const Sums& sums, Contact& contact) const {
    const Motion& motion = solid.motion();
    const double range = is_body ? body_range * spacing_ : smoothing_.support();
    const Vector point = nearest_image(vector_at(own, position), motion.position, period_);
    const auto [distance, normal, fullness] = solid.surface_near(point, range);
    if (distance >= range) return false;
    const double share =
        is_body ? std::min((body_range - distance / spacing_) / (body_range - arrived), 1.0) : 1;
    const double slope = share * fullness * smoothing_.of_wall(distance);
    sums(density) += static_cast<float>(density_over_slope * slope * spacing_);
    for (unsigned k = 0; k < 3; ++k)
      sums(lopsided + k) -= static_cast<float>(slope * spacing_ * normal[k]);
    sums(touching) = std::max(sums(touching), static_cast<float>(1.5 - distance / spacing_));
    // Soil does not stick to a body.
    if (is_body && distance > 0 && traction(own, normal).dot(normal) > 0) return false;
    // They meet on the solid's surface. At the particle, a wheel would roll on a larger radius.
    const Vector meeting = point - distance * normal;
    // The strain and the push share one weight. If they did not, the contact would make energy.
    const double weight = 2 * slope;
    const Vector slip = vector_at(own, velocity) - motion.velocity_at(meeting);
    for (unsigned k = 0; k < 9; ++k)
      sums(velocity_gradient + k) += static_cast<float>(weight * slip[k / 3] * normal[k % 3]);
    contact = {meeting - motion.position, normal, slip, distance, weight};
    return true;
  }

  /// Once the particle's stress is updated: returns its acceleration, and adds the reaction to
  /// `load`. `sound` is the wave speed.
  template <class State>
  [[nodiscard]] CHRONOFLEET_HD Vector push(const State& own, const Contact& contact, double sound,
                                           Wrench& load) const {
    const Vector& n = contact.normal;
    Vector pushed = -contact.weight * traction(own, n);
    // Or a lone grain, which has no neighbour's viscosity, would bounce for ever.
    if (const double closing = -contact.slip.dot(n);
        closing > 0 && contact.distance < spacing_ / 2) {
      const Vector sliding = contact.slip + closing * n;
      const double held = std::min(friction_ * closing / sliding.norm(), 1.0);
      pushed += damping * sound / spacing_ * std::min(2.5 - 5 * contact.distance / spacing_, 1.0) *
                (closing * n - held * sliding);
    }
    // Flow along the surface can bring a particle up to it without any compression.
    if (contact.distance < 0) {
      pushed -= n * (0.25 * sound * sound / (spacing_ * spacing_) *
                     std::max(contact.distance, -spacing_));
    }
    load.add(-mass_ * pushed, contact.arm);
    load.area += contact.weight * spacing_ * spacing_ * spacing_;
    return pushed;
  }

 private:
  // In spacings from a particle's centre. A body acts on none that is further, or it would squeeze
  // the soil before it arrived, and acts fully from `arrived`.
  static constexpr double body_range = 0.6, arrived = 0.45;
  // A solid's part of a particle's density over its part of the kernel's gradient, in spacings.
  static constexpr double density_over_slope = 0.667;
  // Of the soil's impedance.
  static constexpr double damping = 0.4;

  template <class State>
  [[nodiscard]] CHRONOFLEET_HD static Vector traction(const State& own, const Vector& n) {
    const auto s = [&](unsigned i) -> double { return own.get(stress + i); };
    return {s(0) * n.x() + s(3) * n.y() + s(5) * n.z(), s(3) * n.x() + s(1) * n.y() + s(4) * n.z(),
            s(5) * n.x() + s(4) * n.y() + s(2) * n.z()};
  }

  Smoothing smoothing_;
  double spacing_, mass_, friction_;
  Period period_;
};

}  // namespace chronofleet::detail::soil
