#pragma once

#include "models/settings.hpp"
#include "soil/sph/device.hpp"

namespace chronofleet::detail {

[[nodiscard]] inline ParameterInfo device_parameter() {
  return {"device", "cpu", "", "where the SPH soil runs: cpu, cuda, or auto"};
}

/// If the soil is `used`, this throws for a missing GPU. Call it outside of whatever turns the
/// soil's errors into rejections, since the fault is the machine's and not the point's.
[[nodiscard]] Device read_device(const auto& parameters, bool used) {
  const auto device =
      static_cast<Device>(read_choice(parameters, "device", {"cpu", "cuda", "auto"}));
  return used && soil::gpu_for(device) != nullptr ? Device::cuda : Device::cpu;
}

}  // namespace chronofleet::detail
