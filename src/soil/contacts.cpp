#include "soil/contacts.hpp"

#include <bit>

#include "soil/dormant.hpp"

namespace chronofleet::detail::soil {

void Contacts::touch(const Cluster& cluster, unsigned candidates, const Solid& solid, bool is_body,
                     Wrench& load, Gradient& gradient) {
  for (; candidates != 0; candidates &= candidates - 1) {
    const auto lane = static_cast<std::size_t>(std::countr_zero(candidates));
    const Vector point =
        nearest_image(vector_at(cluster, position, lane), solid.position(), options_.period);
    const Surface surface = solid.surface_near(point);
    // A body that is on its way must not squeeze the soil before it arrives.
    const double arrived =
        is_body ? std::clamp((0.8 - surface.distance / options_.spacing) / 0.3, 0.0, 1.0) : 1;
    // The strain and the push share one weight. If they did not, the contact would make energy.
    const double weight = 2 * arrived * surface.fullness * smoothing_.of_wall(surface.distance);
    if (weight == 0) continue;
    const Vector slip = (vector_at(cluster, velocity, lane) - solid.velocity_at(point)) * weight;
    for (int k = 0; k < 9; ++k)
      gradient.row[k][lane] += static_cast<float>(slip[k / 3] * surface.normal[k % 3]);
    contacts_.push_back(
        {lane, &load, point - solid.position(), surface.normal, surface.distance, weight});
  }
}

void Contacts::push(Cluster& cluster, double sound) {
  const double spacing = options_.spacing;
  const double mass = options_.material.rho * spacing * spacing * spacing;
  for (const Contact& contact : contacts_) {
    const auto s = [&](int i) -> double { return cluster.row[stress + i][contact.lane]; };
    const Vector& n = contact.normal;
    Vector push = -contact.weight * Vector(s(0) * n.x() + s(3) * n.y() + s(5) * n.z(),
                                           s(3) * n.x() + s(1) * n.y() + s(4) * n.z(),
                                           s(5) * n.x() + s(4) * n.y() + s(2) * n.z());
    // Flow along the surface can bring a particle up to it without any compression.
    if (contact.distance < 0)
      push -=
          n * (0.25 * sound * sound / (spacing * spacing) * std::max(contact.distance, -spacing));
    for (int i = 0; i < 3; ++i)
      cluster.row[acceleration + i][contact.lane] += static_cast<float>(push[i]);
    contact.load->force -= mass * push;
    contact.load->torque -= mass * contact.arm.cross(push);
    contact.load->area += contact.weight * spacing * spacing * spacing;
  }
  contacts_.clear();
}

}  // namespace chronofleet::detail::soil
