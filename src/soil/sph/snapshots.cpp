#include <chronofleet/soil.hpp>
#include <cmath>

#include "soil/point_files.hpp"

namespace chronofleet {
namespace {

detail::soil::Points points_of(const std::vector<SoilParticle>& particles, bool with_speed) {
  detail::soil::Points points;
  std::vector<float> speeds, pressures;
  for (const auto& [x, u, stress] : particles) {
    points.positions.push_back(x);
    points.velocities.push_back(u);
    speeds.push_back(std::hypot(u[0], u[1], u[2]));
    pressures.push_back(-(stress[0] + stress[1] + stress[2]) / 3);
  }
  if (with_speed) points.scalars.emplace_back("speed", std::move(speeds));
  points.scalars.emplace_back("pressure", std::move(pressures));
  return points;
}

}  // namespace

void Soil::write_ply(const std::filesystem::path& file) const {
  detail::soil::write_ply(points_of(particles(), true), file);
}

void Soil::write_vtk(const std::filesystem::path& file) const {
  detail::soil::write_vtk(points_of(particles(), false), file);
}

}  // namespace chronofleet
