#include "models/soil_bed.hpp"

#include <cmath>

namespace chronofleet::detail {

SoilBed::SoilBed(const SoilOptions& options, double depth)
    : ground_(std::make_unique<Soil>(options)),
      depth_(std::max(2.0, std::round(depth / options.spacing)) * options.spacing),
      patch_(8 * options.spacing),
      // Beyond the soil that moves there must be some that holds it.
      margin_(*options.reach + 4 * options.spacing) {
  dynamic_cast<Soil&>(*ground_).add_wall(SoilShape::plane({0, 0, -depth_}));
}

SoilBed::SoilBed(const ScmOptions& options) : ground_(std::make_unique<ScmTerrain>(options)) {}

void SoilBed::add_body(chrono::ChBody& body, const SoilShape& shape) {
  coupling_.add_body(body, {shape});
  bodies_.emplace_back(&body, shape);
}

void SoilBed::fill_near_bodies(Soil& soil) {
  for (const auto& [body, shape] : bodies_) {
    const auto& [x, y, z] = shape.position;
    const chrono::ChVector3d centre =
        body->GetFrameRefToAbs().TransformPointLocalToParent({x, y, z});
    if (!std::isfinite(centre.Length())) break;  // The soil says so.
    const double radius = shape.size[0] / 2 + margin_;
    const auto patch_at = [this](double place) { return std::lround(place / patch_); };
    for (long i = patch_at(centre.x() - radius); i <= patch_at(centre.x() + radius); ++i) {
      for (long j = patch_at(centre.y() - radius); j <= patch_at(centre.y() + radius); ++j) {
        if (!made_.insert({i, j}).second) continue;
        soil.fill(SoilShape::box(
            {patch_, patch_, depth_},
            {static_cast<double>(i) * patch_, static_cast<double>(j) * patch_, -depth_ / 2}));
      }
    }
  }
}

void SoilBed::advance(double seconds) {
  if (auto* soil = dynamic_cast<Soil*>(ground_.get())) fill_near_bodies(*soil);
  coupling_.advance(seconds);
}

chrono::ChVector3d SoilBed::force(std::size_t body) const {
  const Vector3& force = ground_->body_loads()[body].force;
  return {force[0], force[1], force[2]};
}

}  // namespace chronofleet::detail
