#pragma once

#include <array>
#include <string>
#include <vector>

namespace chronofleet::detail {

/// What gives a process its GPUs. HIP ignores the first if the second is set.
inline constexpr std::array gpu_variables{"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"};

/// The GPUs that this process may use, as those variables name them: what they or
/// ROCR_VISIBLE_DEVICES allow, or else all that NVIDIA's or AMD's driver has.
[[nodiscard]] std::vector<std::string> usable_gpus();

/// The list of GPUs for each worker that fits on `devices` if it needs `share` of them.
/// A share below 1 is of one device; those workers are dealt out in turn.
[[nodiscard]] std::vector<std::string> share_gpus(const std::vector<std::string>& devices,
                                                  double share);

}  // namespace chronofleet::detail
