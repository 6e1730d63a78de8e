#pragma once

#include <filesystem>
#include <optional>

namespace chronofleet::detail {

/// The cores that this process may use, by its affinity and its control groups. At least 1.
[[nodiscard]] double usable_cores();

/// The tightest CPU quota, in cores, among the groups in `membership` and their ancestors.
/// Reads cgroup v1 and v2 under `mount`.
[[nodiscard]] std::optional<double> cgroup_quota(
    const std::filesystem::path& membership = "/proc/self/cgroup",
    const std::filesystem::path& mount = "/sys/fs/cgroup");

}  // namespace chronofleet::detail
