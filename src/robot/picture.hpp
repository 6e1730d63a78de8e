#pragma once

#include "render/scene.hpp"
#include "robot/rig.hpp"

namespace chronofleet::detail::robot {

/// Draws a robot as its URDF's visuals have it, from a camera that follows the base.
class Portrait {
 public:
  /// Throws InputError for a mesh that cannot be read.
  explicit Portrait(const RobotFile& file);

  [[nodiscard]] Image draw(const Rig& rig, const Settings& settings) const;

 private:
  // Each with its body, and in that body's frame.
  std::vector<std::pair<std::size_t, Solid>> parts_;
  // In its stance: its diagonal, and the height of its middle.
  double size_ = 0, rise_ = 0;
};

}  // namespace chronofleet::detail::robot
