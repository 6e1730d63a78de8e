#pragma once

#include <chronofleet/soil.hpp>

namespace chronofleet::detail::soil {

class Gpu;

/// Null for the CPU. It loads and checks the GPU's library once in a process, and throws as Soil's
/// constructor says.
[[nodiscard]] const Gpu* gpu_for(Device device);

}  // namespace chronofleet::detail::soil
