#include "soil/solid.hpp"

#include <algorithm>

namespace chronofleet::detail::soil {
namespace {

Eigen::Quaterniond to_rotation(const Rotation& q) {
  const Eigen::Quaterniond rotation(q[0], q[1], q[2], q[3]);
  if (!(std::abs(rotation.norm() - 1) < 0.01))
    throw InputError("rotation", "it must be a unit quaternion: w, x, y, z.");
  return rotation.normalized();
}

}  // namespace

Solid::Solid(const std::vector<SoilShape>& shapes, const BodyState& state) {
  if (shapes.empty()) throw InputError("shapes", "a body needs at least one.");
  for (const SoilShape& given : shapes) {
    const Shape shape(given);
    const Eigen::Quaterniond rotation = to_rotation(given.rotation);
    parts_.push_back({shape, to_vector(given.position) + rotation * shape.centre(), rotation});
    radius_ = std::max(radius_, parts_.back().own_position.norm() + shape.radius());
  }
  set_state(state);
}

Solid Solid::body(const std::vector<SoilShape>& shapes, const BodyState& state) {
  if (std::ranges::count(shapes, SoilShape::Kind::plane, &SoilShape::kind) > 0)
    throw InputError("shapes", "a plane can only be a wall. Use a box.");
  return {shapes, state};
}

void Solid::set_state(const BodyState& state) {
  motion_.position = to_vector(state.position);
  motion_.velocity = to_vector(state.velocity);
  motion_.spin = to_vector(state.angular_velocity);
  if (!(motion_.position + motion_.velocity + motion_.spin).allFinite())
    throw std::runtime_error("a body on the soil went unstable: its state is not finite.");
  rotation_ = to_rotation(state.rotation);
  place_parts();
}

void Solid::move(double seconds) {
  motion_.position += motion_.velocity * seconds;
  if (const double rate = motion_.spin.norm(); rate > 0)
    rotation_ = Eigen::AngleAxisd(rate * seconds, motion_.spin / rate) * rotation_;
  place_parts();
}

void Solid::place_parts() {
  for (Part& part : parts_) {
    part.centre = motion_.position + rotation_ * part.own_position;
    part.axes = (rotation_ * part.own_rotation).toRotationMatrix();
  }
}

Surface Solid::surface_near(const Vector& point, double range) const {
  return nearest_surface(parts_, point, range);
}

double Solid::travel_since(const Solid& earlier) const {
  const double turn = rotation_.angularDistance(earlier.rotation_);
  double furthest = 0;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const Part& part = parts_[i];
    const SoilShape::Kind kind = part.shape.kind();
    if (kind == SoilShape::Kind::plane && turn > 1e-9) return HUGE_VAL;
    const double sweep = kind == SoilShape::Kind::sphere ? 0 : turn * part.shape.radius();
    furthest = std::max(furthest, (part.centre - earlier.parts_[i].centre).norm() + sweep);
  }
  return furthest;
}

Eigen::AlignedBox3d Solid::bounds() const {
  Eigen::AlignedBox3d box;
  for (const Part& part : parts_) box.extend(part.bounds());
  return box;
}

}  // namespace chronofleet::detail::soil
