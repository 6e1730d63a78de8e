#include "robot/colliders.hpp"

#include "render/mesh.hpp"

namespace chronofleet::detail::robot {
namespace {

// More would hold a shape no better, and each costs the solver three rows.
constexpr std::size_t most_contacts = 4;
// A probe that is higher by 1 mm counts as nearer to those already chosen by so many.
constexpr double lowness = 10;

void thin_out(std::vector<Nearing>& found) {
  for (auto next = found.begin(); next != found.begin() + most_contacts; ++next) {
    const auto worth = [&](const Nearing& one) {
      double apart = next == found.begin() ? 0 : HUGE_VAL;
      for (auto chosen = found.begin(); chosen != next; ++chosen)
        apart = std::min(apart, (one.point - chosen->point).norm());
      return apart - lowness * one.surface.distance;
    };
    std::iter_swap(next, std::ranges::max_element(next, found.end(), {}, worth));
  }
  found.resize(most_contacts);
  std::ranges::sort(found, {}, &Nearing::probe);
}

}  // namespace

Collider::Collider(std::size_t body_index, const Geometry& geometry)
    : body(body_index),
      link(geometry.link),
      centre(geometry.frame.translation()),
      is_round_(geometry.kind == SoilShape::Kind::cylinder),
      frame_(geometry.frame) {
  using Kind = SoilShape::Kind;
  const Eigen::Quaterniond q(frame_.linear());
  Vector size = geometry.size;
  shape = {geometry.kind, {}, {centre.x(), centre.y(), centre.z()}, {q.w(), q.x(), q.y(), q.z()}};
  if (geometry.kind == Kind::mesh) {
    shape.triangles = mesh_of(geometry);
    size = shape.triangles->bounds().sizes();
    centre = frame_ * shape.triangles->bounds().center();
    points_ = outermost_vertices(*shape.triangles);
  } else if (geometry.kind == Kind::box) {
    const Eigen::AlignedBox3d box(-size / 2, size / 2);
    for (int i = 0; i < 8; ++i) points_.push_back(box.corner(Eigen::AlignedBox3d::CornerType(i)));
  } else if (geometry.kind == Kind::sphere) {
    points_ = {Vector::Zero()};
    padding_ = size.x() / 2;
  }
  shape.size = {size.x(), size.y(), size.z()};
  radius = is_round_ ? size.tail<2>().norm() / 2 : padding_;
  for (Vector& point : points_) {
    point = frame_ * point;
    radius = std::max(radius, (point - centre).norm());
  }
}

double Collider::meet(const Frame& frame, const Terrain& terrain, double range, double reach,
                      std::vector<Nearing>& found) const {
  found.clear();
  const Surface below = terrain.surface_near(frame * centre);
  if (below.distance - radius > range) return below.distance - radius;
  const Vector down = frame.linear().transpose() * -below.normal;
  // Only a mesh's lowest points can matter, and the ground's bend says how many those are.
  double floor = -HUGE_VAL;
  for (const Vector& point : points_) floor = std::max(floor, point.dot(down));
  floor -= std::max(reach, 0.0) + terrain.bend() * radius;
  double least = HUGE_VAL;
  for (std::size_t probe = 0; probe < probes(); ++probe) {
    if (!is_round_ && points_[probe].dot(down) < floor) continue;
    const Vector point = frame * (is_round_ ? rim_point(probe, down) : points_[probe]);
    Surface surface = terrain.surface_near(point);
    surface.distance -= padding_;
    least = std::min(least, surface.distance);
    if (surface.distance < reach)
      found.push_back({probe, point - padding_ * surface.normal, surface});
  }
  if (found.size() > most_contacts) thin_out(found);
  return least;
}

Vector Collider::rim_point(std::size_t probe, const Vector& down) const {
  Eigen::Vector2d along = (frame_.linear().transpose() * down).head<2>();
  // On its end, any direction is as low as another.
  along = along.norm() > 1e-3 ? along.normalized() : Eigen::Vector2d::UnitX();
  for (std::size_t turns = probe % rim_probes; turns > 0; --turns)
    along = along.unitOrthogonal().eval();
  along *= shape.size[0] / 2;
  return frame_ * Vector(along.x(), along.y(), (probe < rim_probes ? -0.5 : 0.5) * shape.size[2]);
}

}  // namespace chronofleet::detail::robot
