#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <utility>
#include <vector>

namespace chronofleet::detail::soil {

/// A cloud or a surface, with values at its points.
struct Points {
  std::vector<std::array<float, 3>> positions{};
  /// May be empty.
  std::vector<std::array<float, 3>> velocities{};
  std::vector<std::pair<const char*, std::vector<float>>> scalars{};
  /// Empty for a cloud.
  std::vector<std::array<std::uint32_t, 4>> quads{};
};

/// These throw std::runtime_error.
void write_ply(const Points& points, const std::filesystem::path& file);
void write_vtk(const Points& points, const std::filesystem::path& file);

}  // namespace chronofleet::detail::soil
