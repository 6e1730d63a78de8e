#include "render/scene.hpp"

#include <algorithm>
#include <cmath>

namespace chronofleet::detail {
namespace {

// NOLINTBEGIN(bugprone-throwing-static-initialization): three doubles cannot throw.
const Colour haze{0.74, 0.81, 0.90}, sand{0.52, 0.36, 0.19};
const Colour light_tile{0.56, 0.55, 0.50}, dark_tile{0.40, 0.40, 0.38};
// NOLINTEND(bugprone-throwing-static-initialization)

// Its cells are finest at the focus, and grow towards the horizon.
Solid ground_of(const Scene& scene) {
  const unsigned cells = scene.is_level ? 1 : 260;
  const double range = (scene.focus - scene.eye).norm();
  const auto along = [&](unsigned i) {
    const double u = 2.0 * i / cells - 1;
    return range * (0.7 * u + 2 * std::pow(u, 5) + 100 * std::pow(u, 31));
  };
  const auto vertex = [&](unsigned i, unsigned j) {
    const double x = along(i), y = along(j);
    return Point3(x, y, scene.ground(scene.focus.x() + x, scene.focus.y() + y));
  };
  return {std::make_shared<const Mesh>(grid_of(cells + 1, cells + 1, vertex)),
          Eigen::Affine3d(Eigen::Translation3d(scene.focus.x(), scene.focus.y(), 0)), sand};
}

class Painter {
 public:
  explicit Painter(const Scene& scene)
      : scene_(scene),
        range_((scene.focus - scene.eye).norm()),
        forward_((scene.focus - scene.eye) / range_),
        right_(forward_.cross(scene.up).norm() > 1e-9 ? forward_.cross(scene.up).normalized()
                                                      : forward_.unitOrthogonal()),
        down_(forward_.cross(right_)),
        sun_((0.2 * right_ - 0.5 * forward_ + 0.6 * scene.up).normalized()),
        rays_(placed_meshes(scene)) {}

  /// In pixels from the top left corner.
  [[nodiscard]] Colour sample(double x, double y) const {
    const double half_width = static_cast<double>(scene_.width) / 2;
    const Point3 aim =
        (half_width / std::tan(scene_.field_of_view / 2) * forward_ + (x - half_width) * right_ +
         (y - static_cast<double>(scene_.height) / 2) * down_)
            .normalized();
    const auto hit = rays_.first_hit(scene_.eye, aim);
    if (!hit) return haze;
    const Point3 point = scene_.eye + hit->distance * aim;
    if (hit->part < scene_.solids.size())
      return shade(aim, point, hit->normal, scene_.solids[hit->part].colour, 0.3);
    const double square = std::floor(point.x() / scene_.tile) + std::floor(point.y() / scene_.tile);
    // Sunlight alone hardly shows a rut.
    const Colour colour = scene_.soil ? Colour(sand * std::clamp(1 + 20 * point.z(), 0.4, 1.3))
                          : std::fmod(square, 2) == 0 ? light_tile
                                                      : dark_tile;
    const double clarity = 1 / (1 + std::pow(hit->distance / (4 * range_), 3));
    return clarity * shade(aim, point, hit->normal, colour, 0) + (1 - clarity) * haze;
  }

 private:
  static std::vector<Assembly::Part> placed_meshes(const Scene& scene) {
    std::vector<Solid> solids = scene.solids;
    if (scene.ground) solids.push_back(ground_of(scene));
    std::vector<Assembly::Part> parts;
    parts.reserve(solids.size());
    for (const Solid& solid : solids) parts.push_back({solid.mesh, solid.place});
    return parts;
  }

  [[nodiscard]] Colour shade(const Point3& aim, const Point3& point, const Point3& normal,
                             const Colour& colour, double gloss) const {
    double sunlight = std::max(0.0, normal.dot(sun_));
    if (sunlight > 0 && rays_.first_hit(point + 1e-3 * range_ * normal, sun_)) sunlight = 0;
    const double skylight = 0.28 + 0.12 * normal.dot(scene_.up);
    Colour light = colour * (skylight * Colour(0.9, 1, 1.2) + sunlight * Colour(0.95, 0.9, 0.8));
    if (gloss > 0 && sunlight > 0)
      light += gloss * std::pow(std::max(0.0, normal.dot((sun_ - aim).normalized())), 40);
    return light;
  }

  const Scene& scene_;
  double range_;
  Point3 forward_, right_, down_, sun_;
  Assembly rays_;
};

}  // namespace

Image draw(const Scene& scene) {
  const Painter painter(scene);
  const std::size_t width = scene.width, height = scene.height;
  // A sample at each corner of each pixel.
  Eigen::Array3Xd above(3, width + 1);
  Eigen::Array3Xd below(3, width + 1);
  const auto sample_row = [&](double y) {
    for (Eigen::Index x = 0; x < below.cols(); ++x)
      below.col(x) = painter.sample(static_cast<double>(x), y);
  };
  Image image{width, height, {}};
  image.pixels.reserve(3 * width * height);
  sample_row(0);
  for (std::size_t row = 0; row < height; ++row) {
    const auto y = static_cast<double>(row);
    above.swap(below);
    sample_row(y + 1);
    for (Eigen::Index column = 0; column + 1 < below.cols(); ++column) {
      Eigen::Array<double, 3, 4> corners;
      corners << above.middleCols<2>(column), below.middleCols<2>(column);
      Colour light = corners.rowwise().mean();
      // An edge runs through this pixel, so look closer.
      if ((corners.colwise() - light).abs().maxCoeff() > 0.03) {
        const auto x = static_cast<double>(column);
        light =
            (painter.sample(x + 0.375, y + 0.125) + painter.sample(x + 0.875, y + 0.375) +
             painter.sample(x + 0.625, y + 0.875) + painter.sample(x + 0.125, y + 0.625) + light) /
            5;
      }
      // A gamma of 2 is close enough to a screen's.
      for (const double value : light)
        image.pixels.push_back(
            static_cast<std::uint8_t>(255 * std::sqrt(std::clamp(value, 0.0, 1.0))));
    }
  }
  return image;
}

}  // namespace chronofleet::detail
