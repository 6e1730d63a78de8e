#pragma once

#include "robot/relief.hpp"
#include "robot/settings.hpp"
#include "soil/surface.hpp"

namespace chronofleet::detail::robot {

using soil::Surface;

/// The shape of the ground, before anything has marked it.
class Terrain {
 public:
  Terrain(const Settings& settings, std::uint32_t seed)
      : relief_(seed, settings.terrain == TerrainKind::rough ? settings.roughness : 0),
        rise_(settings.terrain == TerrainKind::steps ? settings.step_height : 0),
        run_(settings.step_length) {}

  [[nodiscard]] double height(double x, double y) const {
    return relief_.at(x, y).height + rise_ * stair_at(x);
  }

  /// The most by which its slope at one place differs from that at another.
  [[nodiscard]] double bend() const { return rise_ != 0 ? 2 : relief_.steepest(); }

  [[nodiscard]] Surface surface_near(const Eigen::Vector3d& point) const {
    if (rise_ != 0) return stairs_near(point);
    const Relief::Patch patch = relief_.at(point.x(), point.y());
    if (patch.slope_x == 0 && patch.slope_y == 0)
      return {point.z() - patch.height, Vector::UnitZ()};
    const Vector normal = Vector(-patch.slope_x, -patch.slope_y, 1).normalized();
    return {(point.z() - patch.height) * normal.z(), normal};
  }

  /// Along a ray of length 1, and at most `range`.
  [[nodiscard]] double distance_along(const Vector& origin, const Vector& direction,
                                      double range) const {
    double distance = 0;
    for (int step = 0; step < 200 && distance < range; ++step) {
      const double gap = surface_near(origin + distance * direction).distance;
      if (gap < 1e-4) return distance;
      // Over a flight of stairs, only the nearest are known.
      distance += rise_ != 0 ? std::min(gap, run_) : gap;
    }
    return range;
  }

 private:
  static constexpr double first_stair = 1;  // m, along x.

  [[nodiscard]] double stair_at(double x) const {
    return rise_ == 0 ? 0 : std::max(0.0, std::floor((x - first_stair) / run_) + 1);
  }

  // The tread beneath it, or a riser or an edge on either side.
  [[nodiscard]] Surface stairs_near(const Vector& point) const {
    const double stair = stair_at(point.x());
    Surface nearest{point.z() - rise_ * stair, Vector::UnitZ()};
    for (const double side : {-1.0, 1.0}) {
      if (stair + side < 0) continue;
      const double across = std::abs(first_stair + (stair + (side - 1) / 2) * run_ - point.x());
      const double above = point.z() - rise_ * (stair + side);
      const Vector offset(-side * across, 0, std::max(above, 0.0));
      if (nearest.distance < 0 && above > 0 && across < -nearest.distance) {
        nearest = {-across, side * Vector::UnitX()};
      } else if (offset.norm() < nearest.distance) {
        nearest = soil::surface_at(offset, false);
      }
    }
    return nearest;
  }

  Relief relief_;
  double rise_, run_;
};

}  // namespace chronofleet::detail::robot
