#include "soil/sph/wall_contact.hpp"

#include <algorithm>

#include "soil/sph/physics/proximity.hpp"

namespace chronofleet::detail::soil {
namespace {

// The shares of an overlap, and of the speeds into and along a wall, that one step takes away.
constexpr double wall_spring = 0.5, wall_damper = 0.7, wall_grip = 0.3;

}  // namespace

WallContact::WallContact(const Solid& body, const SoilOptions& options) : options_(options) {
  for (const Solid::Part& part : body.parts())
    probes_.push_back(part.shape.probes(options.spacing));
}

std::vector<WallContact::Overlap> WallContact::overlaps(const Solid& body,
                                                        const Solid& wall) const {
  std::vector<Overlap> found;
  for (auto probes = probes_.begin(); const Solid::Part& part : body.parts()) {
    const std::vector<Probe>& own = *probes++;
    if (distance_to(wall, part.centre, options_.period) > part.shape.radius()) continue;
    for (const auto& [centre, radius] : own) {
      const Vector point = part.centre + part.axes * centre;
      const Surface surface =
          wall.surface_near(nearest_image(point, wall.position(), options_.period));
      if (surface.distance < radius)
        found.push_back(
            {point - radius * surface.normal, surface.normal, radius - surface.distance});
    }
  }
  return found;
}

Wrench WallContact::push(const Solid& body, const Mobility& mobility, double seconds,
                         std::span<const Solid> walls, std::span<Wrench> impulses) {
  Wrench total;
  for (std::size_t w = 0; mobility.is_free() && w < walls.size(); ++w) {
    const std::vector<Overlap> found = overlaps(body, walls[w]);
    const auto is_deep = [this](const Overlap& one) { return one.depth > 0.1 * options_.spacing; };
    if (w == pairs_.size()) pairs_.push_back({std::ranges::any_of(found, is_deep)});
    Pair& pair = pairs_[w];
    pair.exempt = pair.exempt && !found.empty();
    if (found.empty() || pair.exempt) {
      pair.grip.setZero();
      continue;
    }
    const auto apply = [&](const Vector& impulse, const Vector& point) {
      total.add(impulse, point - body.position());
      impulses[w].add(-impulse, point - walls[w].position());
    };
    double depths = 0, pressed = 0;
    for (const Overlap& overlap : found) depths += overlap.depth;
    Vector middle = Vector::Zero(), facing = Vector::Zero();
    for (const auto& [point, normal, depth] : found) {
      const double share = depth / depths;
      const double wanted =
          wall_spring * depth / seconds - wall_damper * body.velocity_at(point).dot(normal);
      const double impulse =
          share * std::max(wanted, 0.0) / mobility.at(point - body.position(), normal);
      apply(impulse * normal, point);
      pressed += impulse;
      middle += share * point;
      facing += share * normal;
    }
    facing.normalize();
    const auto along_wall = [&facing](const Vector& v) -> Vector {
      return v - v.dot(facing) * facing;
    };
    const double most = options_.material.mu_s * pressed / seconds;
    const auto limited = [most](const Vector& force) -> Vector {
      return force.norm() > most ? Vector(force * (most / force.norm())) : force;
    };
    const Vector change = -wall_grip * along_wall(body.velocity_at(middle)) /
                          (mobility.at(middle - body.position()) * seconds);
    pair.grip = limited(along_wall(pair.grip) + change);
    apply(limited(pair.grip + change) * seconds, middle);
  }
  return total;
}

}  // namespace chronofleet::detail::soil
