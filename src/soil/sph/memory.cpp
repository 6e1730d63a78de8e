#include "soil/sph/memory.hpp"

#include <fmt/format.h>

#include <chronofleet/error.hpp>
#include <cmath>
#include <fstream>

namespace chronofleet::detail::soil {
namespace {

// In flow, with the longest lists.
constexpr double bytes_a_particle = 600;
// For the copies that go to a device, and come back.
constexpr double bytes_beside_a_device = 250;
// So that every Place fits in 32 bits, even if clusters are half empty, and the GPU's indices too.
constexpr double most_particles = 1e8;

double free_bytes() {
  double least = HUGE_VAL;
  std::ifstream info("/proc/meminfo");
  for (std::string word; info >> word;) {
    if (double kilobytes = 0; word == "MemAvailable:" && info >> kilobytes)
      least = kilobytes * 1024;
  }
  // A container's or a job's limit, which may be on any group above ours.
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    for (std::string group = line.substr(line.find('/')) + "/"; !group.empty();) {
      group.erase(group.rfind('/'));
      std::ifstream file(unified ? "/sys/fs/cgroup" + group + "/memory.max"
                                 : "/sys/fs/cgroup/memory" + group + "/memory.limit_in_bytes");
      if (double limit = 0; file >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

void refuse_beyond(double room, double particles, double bytes, const char* where) {
  if (particles <= room) return;
  throw InputError(
      "spacing",
      fmt::format("it gives {:.3g} particles, which need {:.3g} GB, but there is room{} for "
                  "{:.3g}. Make it at least {:.2g} times larger, or use less soil.",
                  particles, particles * bytes / 1e9, where, std::max(room, 0.0),
                  std::cbrt(particles / std::max(room, 1.0)) + 0.05));
}

}  // namespace

void check_room(double particles, double already, const std::optional<Room>& device) {
  if (device) {
    refuse_beyond(device->bytes / device->bytes_a_particle - already, particles,
                  device->bytes_a_particle, " on the GPU");
  }
  if (particles < 1e5 && already + particles < most_particles) return;  // Not worth the look.
  const double bytes = device ? bytes_beside_a_device : bytes_a_particle;
  refuse_beyond(std::min(free_bytes() / bytes, most_particles - already), particles, bytes, "");
}

}  // namespace chronofleet::detail::soil
