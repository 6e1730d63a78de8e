#include "exec/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

// No limit reads "max" in v2 and -1 in v1.
std::optional<double> quota_of(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

std::optional<double> cgroup_quota(const fs::path& membership, const fs::path& mount) {
  std::optional<double> tightest;
  std::ifstream groups(membership);
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    const fs::path root = controllers.empty() ? mount : mount / "cpu";
    // A container sees its own group as the root, so the folders further down may not exist.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of(root / group))
        tightest = std::min(*quota, tightest.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return tightest;
}

double usable_cores() {
  std::array<cpu_set_t, 8> sets{};
  sched_getaffinity(0, sizeof sets, sets.data());
  const double allowed = CPU_COUNT_S(sizeof sets, sets.data());
  return std::max(1.0, std::min(allowed, cgroup_quota().value_or(allowed)));
}

}  // namespace chronofleet::detail
