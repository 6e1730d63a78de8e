#include <fmt/format.h>

#include <bit>
#include <chronofleet/soil.hpp>
#include <cmath>
#include <cstring>
#include <fstream>

namespace chronofleet {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class T>
void put(std::ofstream& out, const T& value) {
  out.write(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class T>
void put_big_endian(std::ofstream& out, T value) {
  put(out, __builtin_bswap32(std::bit_cast<std::uint32_t>(value)));
}

float pressure_of(const SoilParticle& particle) {
  return -(particle.stress[0] + particle.stress[1] + particle.stress[2]) / 3;
}

void finish(std::ofstream& out, const std::filesystem::path& file) {
  if (!out.flush())
    throw std::runtime_error(
        fmt::format("cannot write {}: {}", file.string(), std::strerror(errno)));
}

}  // namespace

void Soil::write_ply(const std::filesystem::path& file) const {
  const std::vector<SoilParticle> all = particles();
  std::ofstream out(file, std::ios::binary);
  out << "ply\nformat binary_little_endian 1.0\nelement vertex " << all.size() << '\n';
  for (const char* name : {"x", "y", "z", "vx", "vy", "vz", "speed", "pressure"})
    out << "property float " << name << '\n';
  out << "element face 0\nproperty list uchar int vertex_indices\nend_header\n";
  for (const SoilParticle& particle : all) {
    const auto& [x, u, stress] = particle;
    put(out, std::array{x[0], x[1], x[2], u[0], u[1], u[2], std::hypot(u[0], u[1], u[2]),
                        pressure_of(particle)});
  }
  finish(out, file);
}

// The legacy format, since some builds of ParaView cannot read the raw data of VTK's XML files.
void Soil::write_vtk(const std::filesystem::path& file) const {
  const std::vector<SoilParticle> all = particles();
  std::ofstream out(file, std::ios::binary);
  out << "# vtk DataFile Version 3.0\nsoil\nBINARY\nDATASET POLYDATA\n";
  out << "POINTS " << all.size() << " float\n";
  for (const SoilParticle& particle : all) {
    for (const float x : particle.position) put_big_endian(out, x);
  }
  // One cell holds all the points, since ParaView draws no point that is in no cell.
  out << "\nVERTICES 1 " << all.size() + 1 << '\n';
  put_big_endian(out, static_cast<std::uint32_t>(all.size()));
  for (std::uint32_t index = 0; index < all.size(); ++index) put_big_endian(out, index);
  out << "\nPOINT_DATA " << all.size() << "\nVECTORS velocity float\n";
  for (const SoilParticle& particle : all) {
    for (const float u : particle.velocity) put_big_endian(out, u);
  }
  out << "\nSCALARS pressure float\nLOOKUP_TABLE default\n";
  for (const SoilParticle& particle : all) put_big_endian(out, pressure_of(particle));
  out << '\n';
  finish(out, file);
}

}  // namespace chronofleet
