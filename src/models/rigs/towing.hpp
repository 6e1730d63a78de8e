#pragma once

#include "models/rigs/rig_soil.hpp"

namespace chronofleet::detail {

/// wheel.cpp describes each.
struct WheelSettings {
  double slip, load, radius, width, grousers, grouser_height, grouser_thickness;
};

struct SteadyWheel {
  double drawbar = 0, torque = 0, sinkage = 0;
  /// Upward.
  double support = 0;
};

/// Tows the wheel along x until it is steady. Throws Reject if the soil cannot bear it.
[[nodiscard]] SteadyWheel tow(const WheelSettings& wheel, const RigSoil& soil);

}  // namespace chronofleet::detail
