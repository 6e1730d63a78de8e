#include "soil/sph/contacts.hpp"

#include <bit>

#include "soil/sph/dormant.hpp"

namespace chronofleet::detail::soil {

namespace {

// A solid's part of a particle's density over its part of the kernel's gradient, in spacings.
constexpr double density_over_slope = 0.667;
// Of the soil's impedance.
constexpr double contact_damping = 0.4;

Vector traction(const Cluster& cluster, std::size_t lane, const Vector& n) {
  const auto s = [&](int i) -> double { return cluster.row[stress + i][lane]; };
  return {s(0) * n.x() + s(3) * n.y() + s(5) * n.z(), s(3) * n.x() + s(1) * n.y() + s(4) * n.z(),
          s(5) * n.x() + s(4) * n.y() + s(2) * n.z()};
}

}  // namespace

void Contacts::touch(const Cluster& cluster, unsigned candidates, const Solid& solid, bool is_body,
                     Wrench& load, Gradient& gradient) {
  const double spacing = options_.spacing;
  const double range = is_body ? body_range * spacing : smoothing_.support();
  for (; candidates != 0; candidates &= candidates - 1) {
    const auto lane = static_cast<std::size_t>(std::countr_zero(candidates));
    const Vector point =
        nearest_image(vector_at(cluster, position, lane), solid.position(), options_.period);
    const auto [distance, normal, fullness] = solid.surface_near(point, range);
    if (distance >= range) continue;
    const double share =
        is_body ? std::min((body_range - distance / spacing) / (body_range - arrived), 1.0) : 1;
    const double slope = share * fullness * smoothing_.of_wall(distance);
    gradient.density[lane] += static_cast<float>(density_over_slope * slope * spacing);
    for (int k = 0; k < 3; ++k)
      gradient.lopsided[k][lane] -= static_cast<float>(slope * spacing * normal[k]);
    gradient.touch[lane] =
        std::max(gradient.touch[lane], static_cast<float>(1.5 - distance / spacing));
    // Soil does not stick to a body.
    if (is_body && distance > 0 && traction(cluster, lane, normal).dot(normal) > 0) continue;
    // They meet on the solid's surface. At the particle, a wheel would roll on a larger radius.
    const Vector meeting = point - distance * normal;
    // The strain and the push share one weight. If they did not, the contact would make energy.
    const double weight = 2 * slope;
    const Vector slip = vector_at(cluster, velocity, lane) - solid.velocity_at(meeting);
    for (int k = 0; k < 9; ++k)
      gradient.row[k][lane] += static_cast<float>(weight * slip[k / 3] * normal[k % 3]);
    contacts_.push_back({lane, &load, meeting - solid.position(), normal, slip, distance, weight});
  }
}

void Contacts::push(Cluster& cluster, double sound) {
  const double spacing = options_.spacing;
  const double mass = options_.material.rho * spacing * spacing * spacing;
  for (const Contact& contact : contacts_) {
    const Vector& n = contact.normal;
    Vector push = -contact.weight * traction(cluster, contact.lane, n);
    // Or a lone grain, which has no neighbour's viscosity, would bounce for ever.
    if (const double closing = -contact.slip.dot(n);
        closing > 0 && contact.distance < spacing / 2) {
      const Vector sliding = contact.slip + closing * n;
      const double held = std::min(options_.material.mu_s * closing / sliding.norm(), 1.0);
      push += contact_damping * sound / spacing *
              std::min(2.5 - 5 * contact.distance / spacing, 1.0) * (closing * n - held * sliding);
    }
    // Flow along the surface can bring a particle up to it without any compression.
    if (contact.distance < 0)
      push -=
          n * (0.25 * sound * sound / (spacing * spacing) * std::max(contact.distance, -spacing));
    for (int i = 0; i < 3; ++i)
      cluster.row[acceleration + i][contact.lane] += static_cast<float>(push[i]);
    contact.load->add(-mass * push, contact.arm);
    contact.load->area += contact.weight * spacing * spacing * spacing;
  }
  contacts_.clear();
}

}  // namespace chronofleet::detail::soil
