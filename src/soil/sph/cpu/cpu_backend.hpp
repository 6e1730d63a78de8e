#pragma once

#include "soil/sph/backend.hpp"
#include "soil/sph/cpu/kernels.hpp"

namespace chronofleet::detail::soil {

[[nodiscard]] std::unique_ptr<Backend> cpu_backend(const SoilOptions& options,
                                                   const Kernels& kernels = best_kernels());

}  // namespace chronofleet::detail::soil
