#include "soil/sph/endless_soil.hpp"

#include <map>

namespace chronofleet::detail::soil {

EndlessSoil::EndlessSoil(const SoilOptions& options, double depth)
    : soil_(options),
      spacing_(options.spacing),
      depth_(std::max(2.0, std::round(depth / spacing_)) * spacing_),
      patch_(8 * spacing_),
      margin_(margin_of(options)) {
  soil_.add_wall(SoilShape::plane({0, 0, -depth_}));
}

std::size_t EndlessSoil::add_body(const std::vector<SoilShape>& shapes, const BodyState& state) {
  bodies_.push_back(Solid::body(shapes, state));
  return soil_.add_body(shapes, state);
}

void EndlessSoil::fill_around(const Solid::Part& part) {
  const double radius = part.shape.half().maxCoeff() + margin_;
  const auto patch_at = [this](double place) { return std::lround(place / patch_); };
  const double x = part.centre.x(), y = part.centre.y();
  for (long i = patch_at(x - radius); i <= patch_at(x + radius); ++i) {
    for (long j = patch_at(y - radius); j <= patch_at(y + radius); ++j) {
      if (!made_.insert({i, j}).second) continue;
      soil_.fill(SoilShape::box(
          {patch_, patch_, depth_},
          {static_cast<double>(i) * patch_, static_cast<double>(j) * patch_, -depth_ / 2}));
    }
  }
}

void EndlessSoil::advance(double seconds, std::span<const BodyState> bodies) {
  for (std::size_t i = 0; i < std::min(bodies.size(), bodies_.size()); ++i) {
    bodies_[i].set_state(bodies[i]);
    for (const Solid::Part& part : bodies_[i].parts()) fill_around(part);
  }
  soil_.advance(seconds, bodies);
}

std::function<double(double, double)> EndlessSoil::surface() const {
  std::map<std::pair<long, long>, double> tops;
  for (const SoilParticle& particle : soil_.particles()) {
    const auto& [x, y, z] = particle.position;
    const double top = z + spacing_ / 2;
    if (top > spacing_) continue;  // In flight.
    const std::pair square(std::lround(std::floor(x / spacing_)),
                           std::lround(std::floor(y / spacing_)));
    double& highest = tops.try_emplace(square, top).first->second;
    highest = std::max(highest, top);
  }
  return [tops = std::move(tops), spacing = spacing_](double x, double y) {
    const double u = x / spacing - 0.5, v = y / spacing - 0.5;
    const long i = std::lround(std::floor(u)), j = std::lround(std::floor(v));
    const auto at = [&](long di, long dj) {
      const auto found = tops.find({i + di, j + dj});
      return found != tops.end() ? found->second : 0.0;
    };
    return std::lerp(std::lerp(at(0, 0), at(1, 0), u - std::floor(u)),
                     std::lerp(at(0, 1), at(1, 1), u - std::floor(u)), v - std::floor(v));
  };
}

}  // namespace chronofleet::detail::soil
