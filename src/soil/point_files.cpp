#include "soil/point_files.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <fstream>

namespace chronofleet::detail::soil {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class T>
void put(std::ofstream& out, const T& value) {
  out.write(reinterpret_cast<const char*>(&value), sizeof value);
}

void put_big_endian(std::ofstream& out, const auto& values) {
  for (const auto value : values) put(out, __builtin_bswap32(std::bit_cast<std::uint32_t>(value)));
}

void finish(std::ofstream& out, const std::filesystem::path& file) {
  if (!out.flush())
    throw std::runtime_error(
        fmt::format("cannot write {}: {}", file.string(), std::strerror(errno)));
}

}  // namespace

void write_ply(const Points& points, const std::filesystem::path& file) {
  std::ofstream out(file, std::ios::binary);
  out << "ply\nformat binary_little_endian 1.0\nelement vertex " << points.positions.size() << '\n';
  std::vector<const char*> names{"x", "y", "z"};
  if (!points.velocities.empty()) names.insert(names.end(), {"vx", "vy", "vz"});
  for (const auto& [name, values] : points.scalars) names.push_back(name);
  for (const char* name : names) out << "property float " << name << '\n';
  out << "element face " << points.quads.size()
      << "\nproperty list uchar int vertex_indices\nend_header\n";
  for (std::size_t i = 0; i < points.positions.size(); ++i) {
    put(out, points.positions[i]);
    if (!points.velocities.empty()) put(out, points.velocities[i]);
    for (const auto& [name, values] : points.scalars) put(out, values[i]);
  }
  for (const auto& quad : points.quads) {
    put(out, std::uint8_t{4});
    put(out, quad);
  }
  finish(out, file);
}

// The legacy format, since some builds of ParaView cannot read the raw data of VTK's XML files.
void write_vtk(const Points& points, const std::filesystem::path& file) {
  const auto count = static_cast<std::uint32_t>(points.positions.size());
  std::ofstream out(file, std::ios::binary);
  out << "# vtk DataFile Version 3.0\nsoil\nBINARY\nDATASET POLYDATA\n";
  out << "POINTS " << count << " float\n";
  for (const auto& position : points.positions) put_big_endian(out, position);
  if (points.quads.empty()) {
    // One cell holds all the points, since ParaView draws no point that is in no cell.
    out << "\nVERTICES 1 " << count + 1 << '\n';
    put_big_endian(out, std::array{count});
    for (std::uint32_t index = 0; index < count; ++index) put_big_endian(out, std::array{index});
  } else {
    out << "\nPOLYGONS " << points.quads.size() << ' ' << 5 * points.quads.size() << '\n';
    for (const auto& [a, b, c, d] : points.quads) put_big_endian(out, std::array{4U, a, b, c, d});
  }
  out << "\nPOINT_DATA " << count;
  if (!points.velocities.empty()) out << "\nVECTORS velocity float\n";
  for (const auto& velocity : points.velocities) put_big_endian(out, velocity);
  for (const auto& [name, values] : points.scalars) {
    out << "\nSCALARS " << name << " float\nLOOKUP_TABLE default\n";
    put_big_endian(out, values);
  }
  out << '\n';
  finish(out, file);
}

}  // namespace chronofleet::detail::soil
