#include "models/column/pile.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace chronofleet::detail {
namespace {

using std::numbers::pi;

double radius_of(const SoilParticle& particle) {
  return std::hypot(particle.position[0], particle.position[1]);
}

// As in the laboratory: the edge in several directions, without grains that have rolled clear.
double mean_edge(std::span<const SoilParticle> particles, double spacing) {
  constexpr std::size_t directions = 8;
  std::array<std::vector<double>, directions> sectors;
  for (const SoilParticle& particle : particles) {
    const double turn = std::atan2(particle.position[1], particle.position[0]) / (2 * pi) + 1;
    sectors[static_cast<std::size_t>(turn * directions) % directions].push_back(
        radius_of(particle));
  }
  double sum = 0, edges = 0;
  for (std::vector<double>& radii : sectors) {
    if (radii.empty()) continue;
    std::ranges::sort(radii);
    const auto edge = std::adjacent_find(
        radii.begin() + std::ssize(radii) / 2, radii.end(),
        [spacing](double inner, double outer) { return outer - inner > 2 * spacing; });
    sum += (edge == radii.end() ? radii.back() : *edge) + spacing / 2;
    ++edges;
  }
  return sum / edges;
}

// Twice the mean height of the particles in a ring, which is less noisy than the highest of them.
double surface_at(std::span<const SoilParticle> particles, double radius, double spacing) {
  const double width = 1.5 * spacing;
  double weights = 0, heights = 0;
  for (const SoilParticle& particle : particles) {
    const double weight = std::max(0.0, 1 - std::abs(radius_of(particle) - radius) / width);
    weights += weight;
    heights += weight * particle.position[2];
  }
  // At the rim, a single layer covers only part of the floor.
  const double area =
      2 * pi * (radius * width + std::pow(std::max(0.0, width - radius), 3) / (6 * width));
  return weights > 0 ? 2 * heights / std::max(weights, area / (spacing * spacing)) : 0;
}

}  // namespace

Pile measure_pile(std::span<const SoilParticle> particles, double spacing,
                  std::span<const double> radii) {
  Pile pile{.runout = mean_edge(particles, spacing)};
  for (const SoilParticle& particle : particles)
    pile.height = std::max(pile.height, particle.position[2] + spacing / 2);
  for (const double radius : radii)
    pile.profile.push_back(radius < pile.runout ? surface_at(particles, radius, spacing) : 0);
  // The slope of the flank, clear of the peak and the thin rim.
  const double inner = 0.2 * pile.runout, outer = 0.8 * pile.runout;
  pile.repose_angle = std::atan2(
      surface_at(particles, inner, spacing) - surface_at(particles, outer, spacing), outer - inner);
  return pile;
}

}  // namespace chronofleet::detail
