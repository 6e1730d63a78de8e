#include "exec/gpus.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>

namespace chronofleet::detail {
namespace {

unsigned count_nvidia_gpus() {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return 0;
  const auto open = reinterpret_cast<int (*)()>(dlsym(library, "nvmlInit_v2"));
  const auto count = reinterpret_cast<int (*)(unsigned*)>(dlsym(library, "nvmlDeviceGetCount_v2"));
  const auto close = reinterpret_cast<int (*)()>(dlsym(library, "nvmlShutdown"));
  unsigned found = 0;
  if (open != nullptr && count != nullptr && close != nullptr && open() == 0) {
    if (count(&found) != 0) found = 0;
    close();
  }
  return found;
}

// AMD's driver lists processors too, which have no SIMD units.
std::size_t count_amd_gpus() {
  std::size_t count = 0;
  std::error_code no_driver;
  for (const std::filesystem::path& node :
       std::filesystem::directory_iterator("/sys/class/kfd/kfd/topology/nodes", no_driver)) {
    std::ifstream properties(node / "properties");
    for (std::string name, value; properties >> name >> value;)
      count += name == "simd_count" && value != "0" ? 1U : 0U;
  }
  return count;
}

std::vector<std::string> numbered(std::size_t count) {
  std::vector<std::string> devices;
  while (devices.size() < count) devices.push_back(std::to_string(devices.size()));
  return devices;
}

std::vector<std::string> listed_in(const char* visible) {
  std::vector<std::string> devices;
  std::istringstream list(visible);
  for (std::string name; std::getline(list, name, ',');) {
    std::erase(name, ' ');
    // As CUDA does, stop at the first that is neither an index nor an identifier: "-1", say.
    const bool index = !name.empty() && name.find_first_not_of("0123456789") == std::string::npos;
    if (!index && !name.starts_with("GPU-") && !name.starts_with("MIG-")) break;
    devices.push_back(name);
  }
  return devices;
}

}  // namespace

std::vector<std::string> usable_gpus() {
  const char* cuda = std::getenv("CUDA_VISIBLE_DEVICES");
  if (const std::size_t count = count_nvidia_gpus(); count > 0)
    return cuda != nullptr ? listed_in(cuda) : numbered(count);
  const char* hip = std::getenv("HIP_VISIBLE_DEVICES");
  const char* visible = hip != nullptr ? hip : cuda;
  // HIP numbers afresh the devices that this leaves it. Slurm may copy it to the others.
  if (const char* rocr = std::getenv("ROCR_VISIBLE_DEVICES");
      rocr != nullptr && (visible == nullptr || std::string_view(visible) == rocr))
    return numbered(listed_in(rocr).size());
  return visible != nullptr ? listed_in(visible) : numbered(count_amd_gpus());
}

std::vector<std::string> share_gpus(const std::vector<std::string>& devices, double share) {
  std::vector<std::string> shares;
  if (share <= 1) {
    for (auto rounds = static_cast<int>(1 / share + 1e-9); rounds > 0; --rounds)
      shares.insert(shares.end(), devices.begin(), devices.end());
    return shares;
  }
  const auto each = static_cast<std::size_t>(share);
  for (std::span left(devices); left.size() >= each; left = left.subspan(each))
    shares.push_back(fmt::format("{}", fmt::join(left.first(each), ",")));
  return shares;
}

}  // namespace chronofleet::detail
