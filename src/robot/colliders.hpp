#pragma once

#include "robot/articulation.hpp"
#include "robot/terrain.hpp"

namespace chronofleet::detail::robot {

/// Where a probe is nearest to the ground.
struct Nearing {
  std::size_t probe;
  Vector point;
  Surface surface;
};

/// A collision shape, as the points and balls of it that can meet rigid ground first.
class Collider {
 public:
  /// Throws InputError for a mesh that cannot be read.
  Collider(std::size_t body_index, const Geometry& geometry);

  [[nodiscard]] std::size_t probes() const { return is_round_ ? 2 * rim_probes : points_.size(); }

  /// The least distance from the ground, or a bound on it if that is beyond `range`. `found` gets
  /// the nearest probe and up to three that are spread around it, of those within `reach`.
  double meet(const Frame& frame, const Terrain& terrain, double range, double reach,
              std::vector<Nearing>& found) const;

  std::size_t body;
  std::string link;
  /// In its body's frame, as are the centre and the radius of a ball around it.
  SoilShape shape;
  Vector centre;
  double radius = 0;
  /// Which of the robot's feet it is part of.
  std::optional<std::size_t> foot{};
  /// The episode ends if it touches the ground.
  bool is_fatal = false;

 private:
  static constexpr std::size_t rim_probes = 4;

  // The lowest point of one of a cylinder's rims, or a point a quarter of a turn on from there.
  [[nodiscard]] Vector rim_point(std::size_t probe, const Vector& down) const;

  bool is_round_;
  Frame frame_;
  std::vector<Vector> points_;
  double padding_ = 0;
};

}  // namespace chronofleet::detail::robot
