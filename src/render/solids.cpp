#include <numbers>

#include "render/scene.hpp"

namespace chronofleet::detail {
namespace {

using std::numbers::pi;

Solid stretched(const std::shared_ptr<const Mesh>& mesh, const Point3& by, const Colour& colour) {
  // Embree inverts it.
  return {mesh, Eigen::Affine3d(Eigen::Scaling(Point3(by.cwiseMax(1e-6)))), colour};
}

// A sphere whose eighths are drawn apart to the corners of a box. Each has `steps` each way.
std::shared_ptr<const Mesh> rounded_box(const Point3& half, double radius, unsigned steps) {
  const auto vertex = [&](unsigned i, unsigned j) {
    // The first and last rows close the flat ends.
    const unsigned row = std::clamp(i, 1U, 2 * steps + 2) - 1;
    const unsigned upper = row / (steps + 1), quarter = j / (steps + 1);
    const double rise = pi / 2 * (static_cast<double>(row - upper) / steps - 1);
    const double turn = pi / 2 * (j - quarter) / steps, middle = pi / 2 * (quarter + 0.5);
    const Point3 corner(std::copysign(1.0, std::cos(middle)), std::copysign(1.0, std::sin(middle)),
                        2.0 * upper - 1);
    const Point3 outward(std::cos(rise) * std::cos(turn), std::cos(rise) * std::sin(turn),
                         std::sin(rise));
    const Point3 point = corner.cwiseProduct(half) + radius * outward;
    return row + 1 == i ? point : Point3(0, 0, point.z());
  };
  return std::make_shared<const Mesh>(grid_of(2 * steps + 4, 4 * steps + 5, vertex));
}

}  // namespace

Solid block(const Point3& half, double radius, const Colour& colour) {
  static const auto cube = rounded_box(Point3::Ones(), 0, 1);
  if (radius == 0) return stretched(cube, half, colour);
  return {rounded_box(half, radius, 8), Eigen::Affine3d::Identity(), colour};
}

Solid cylinder(double radius, double length, const Colour& colour) {
  constexpr unsigned sides = 48;
  static const auto unit =
      std::make_shared<const Mesh>(grid_of(4, sides + 1, [](unsigned i, unsigned j) {
        const double across = i % 3 == 0 ? 0 : 1, turn = 2 * pi * j / sides;
        return Point3(across * std::cos(turn), across * std::sin(turn), i < 2 ? -0.5 : 0.5);
      }));
  return stretched(unit, {radius, radius, length}, colour);
}

Solid ball(const Point3& centre, double radius, const Colour& colour) {
  static const auto unit = rounded_box(Point3::Zero(), 1, 16);
  return stretched(unit, Point3::Constant(radius), colour)
      .moved(Eigen::Affine3d(Eigen::Translation3d(centre)));
}

Solid rod(const Point3& from, const Point3& to, double radius, const Colour& colour) {
  const Point3 along = (to - from).normalized();
  Eigen::Affine3d place(Eigen::Translation3d((from + to) / 2));
  place.linear() << along, along.unitOrthogonal(), along.cross(along.unitOrthogonal());
  return block({(to - from).norm() / 2, 0, 0}, radius, colour).moved(place);
}

}  // namespace chronofleet::detail
