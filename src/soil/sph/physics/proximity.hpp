#pragma once

// How near a particle is to a solid, across periodic sides too.

#include <array>
#include <chronofleet/soil.hpp>

#include "soil/sph/physics/particle.hpp"
#include "soil/sph/smoothing.hpp"
#include "soil/surface.hpp"

namespace chronofleet::detail::soil {

using Period = std::array<double, 2>;

/// Three rows of a particle, from this one.
template <class State>
[[nodiscard]] CHRONOFLEET_HD Vector vector_at(const State& particle, Row row) {
  return {particle.get(row), particle.get(row + 1U), particle.get(row + 2U)};
}

/// From the image of `centre` that is nearest, where the soil is periodic.
[[nodiscard]] CHRONOFLEET_HD inline Vector nearest_image(Vector point, const Vector& centre,
                                                         const Period& period) {
  for (int axis = 0; axis < 2; ++axis) {
    if (const double length = period[static_cast<std::size_t>(axis)]; length > 0)
      point[axis] -= length * std::round((point[axis] - centre[axis]) / length);
  }
  return point;
}

/// From the surface of the solid's nearest image. Negative inside. Beyond `range`, it may be
/// infinite.
template <class Body>
[[nodiscard]] CHRONOFLEET_HD double distance_to(const Body& solid, const Vector& point,
                                                const Period& period, double range = HUGE_VAL) {
  return solid.surface_near(nearest_image(point, solid.motion().position, period), range).distance;
}

/// The rules by which soil that is far from all that moves is held still, and then left out.
struct Reach {
  /// `options.reach` is set.
  explicit Reach(const SoilOptions& options)
      : distance(*options.reach),
        rim((support_in_spacings + 0.5) * options.spacing),
        resting_speed2(0.04 * to_vector(options.gravity).norm() * options.spacing),
        period(options.period) {}

  /// Whether the point is within `margin` of the reach of a body that has these bounds.
  template <class Body>
  [[nodiscard]] CHRONOFLEET_HD bool covers(const Body& body, const Eigen::AlignedBox3d& bounds,
                                           const Vector& point, double margin) const {
    const double range = distance + margin;
    const Vector image = nearest_image(point, body.motion().position, period);
    return bounds.squaredExteriorDistance(image) < range * range &&
           body.surface_near(image, range).distance < range;
  }
  /// Such a grain goes on until it lands, wherever it is.
  [[nodiscard]] CHRONOFLEET_HD bool is_thrown(const Particle& particle) const {
    return vector_at(particle, velocity).squaredNorm() > resting_speed2;
  }

  double distance;
  /// How thick the soil is that holds what moves.
  double rim;
  double resting_speed2;
  Period period;
};

}  // namespace chronofleet::detail::soil
