#pragma once

#include "robot/signals.hpp"

namespace chronofleet::detail::robot {

/// Writes one observation, with no noise or scale.
void sense(const Observation& seen, const RobotFile& file, const Settings& settings, const Rig& rig,
           const Memory& memory, std::span<float> out);

}  // namespace chronofleet::detail::robot
