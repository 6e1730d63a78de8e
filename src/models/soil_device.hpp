#pragma once

#include "models/settings.hpp"
#include "soil/sph/device.hpp"

namespace chronofleet::detail {

[[nodiscard]] inline ParameterInfo device_parameter() {
  return {"device", "cpu", "", "where the SPH soil runs: cpu, cuda, or auto"};
}

/// If the soil is `used`, it throws at once for a GPU that is missing. No other point would do
/// better, so that is no cause to reject this one.
[[nodiscard]] Device read_device(const auto& parameters, bool used) {
  const auto device =
      static_cast<Device>(read_choice(parameters, "device", {"cpu", "cuda", "auto"}));
  return used && soil::gpu_for(device) != nullptr ? Device::cuda : Device::cpu;
}

}  // namespace chronofleet::detail
