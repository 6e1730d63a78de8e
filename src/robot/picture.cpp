#include "robot/picture.hpp"

namespace chronofleet::detail::robot {
namespace {

Solid solid_of(const Geometry& shape, const Colour& usual) {
  using Kind = SoilShape::Kind;
  const Colour colour = shape.colour ? Colour(shape.colour->array().square()) : usual;
  Solid solid =
      shape.kind == Kind::mesh       ? Solid{mesh_of(shape), Eigen::Affine3d::Identity(), colour}
      : shape.kind == Kind::cylinder ? cylinder(shape.size.x() / 2, shape.size.z(), colour)
      : shape.kind == Kind::box      ? block(shape.size / 2, 0, colour)
                                     : ball(Point3::Zero(), shape.size.x() / 2, colour);
  return solid.moved(shape.frame);
}

}  // namespace

Portrait::Portrait(const RobotFile& file) {
  const Description& description = file.description;
  for (std::size_t i = 0; const Body& body : description.bodies) {
    // Some packages come without their visual meshes.
    const bool has_visuals =
        !body.visuals.empty() && std::ranges::all_of(body.visuals, [](const Geometry& g) {
          return g.file.empty() || g.file.is_absolute();
        });
    for (const Geometry& shape : has_visuals ? body.visuals : body.collisions) {
      parts_.emplace_back(i, solid_of(shape, i % 3 == 1 ? steel : white));
    }
    ++i;
  }
  Articulation posed(description, false, 1, 0);
  posed.positions = file.stance;
  posed.place();
  Eigen::AlignedBox3d box(Vector::Constant(-0.01), Vector::Constant(0.01));
  for (const auto& [body, solid] : parts_) box.extend(solid.moved(posed.frame(body)).bounds());
  // An arm swings all round its base.
  size_ = (file.floats ? 1 : 1.3) * box.diagonal().norm();
  rise_ = box.center().z() + (file.floats ? file.stance_height : 0);
}

Image Portrait::draw(const Rig& rig, const Settings& settings) const {
  const Vector base = rig.robot().base;
  const double ground = rig.terrain().height(base.x(), base.y());
  const bool is_afloat = settings.terrain == TerrainKind::none;
  const Point3 focus(base.x(), base.y(), rise_ + (is_afloat ? base.z() : ground));
  Scene scene{.eye = focus + size_ * Point3(0.6, -1.3, 0.5),
              .focus = focus,
              .up = -rig.down(),
              .tile = 0.25};
  if (!is_afloat) {
    scene.ground = [&rig](double x, double y) { return rig.terrain().height(x, y); };
    scene.is_level = settings.terrain == TerrainKind::flat;
  }
  if (const SoftGround* soft = rig.soft_ground()) {
    scene.ground = soft->surface();
    scene.soil = true;
  }
  for (const auto& [body, solid] : parts_)
    scene.solids.push_back(solid.moved(rig.robot().frame(body)));
  return detail::draw(scene);
}

}  // namespace chronofleet::detail::robot
