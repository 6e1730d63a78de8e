#include "soil/sph/device.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

#include "core/helper_file.hpp"
#include "core/spoiling.hpp"
#include "soil/sph/self_check.hpp"

namespace chronofleet::detail::soil {
namespace {

struct FoundGpu {
  const Gpu* gpu = nullptr;
  // Why there is none, or why it cannot be trusted.
  std::string fault{};
};

FoundGpu find_gpu() {
  const char* chosen = std::getenv("CHRONOFLEET_CUDA_LIBRARY");
  const bool is_chosen = chosen != nullptr && *chosen != 0;
  const std::filesystem::path file = is_chosen ? chosen : helper_file("soil_cuda.so");
  if (!is_chosen && !std::filesystem::exists(file)) {
    return {.fault =
                "this chronofleet was built without CUDA. For a GPU, build it with "
                "CHRONOFLEET_CUDA=ON and the CUDA toolkit"};
  }
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "chronofleet_soil_gpu") : nullptr;
  if (entry == nullptr)
    return {.fault = fmt::format("the CUDA library does not load ({}). Rebuild it", dlerror())};
  const Gpu* gpu = reinterpret_cast<decltype(&chronofleet_soil_gpu)>(entry)();
  if (std::string absence = gpu->absence(); !absence.empty()) return {.fault = std::move(absence)};
  return {gpu, self_check(*gpu)};
}

}  // namespace

const Gpu* gpu_for(Device device) {
  if (device == Device::cpu) return nullptr;
  if (process_is_spoilt())
    throw std::runtime_error("the GPU has failed in this process. Start a new one.");
  static const FoundGpu found = find_gpu();
  if (found.fault.empty()) return found.gpu;
  if (found.gpu != nullptr) {
    throw std::runtime_error(fmt::format(
        R"(the GPU, {}, is refused, since {}. Use device = "cpu", and please report this.)",
        found.gpu->name(), found.fault));
  }
  if (device == Device::automatic) return nullptr;
  throw InputError("device", fmt::format(R"({}, or use "cpu" or "auto".)", found.fault));
}

}  // namespace chronofleet::detail::soil
