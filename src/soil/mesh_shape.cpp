#include <chronofleet/deformable_ground.hpp>

#include "render/mesh.hpp"

namespace chronofleet {

SoilShape SoilShape::mesh(const std::filesystem::path& file, const Vector3& position,
                          double scale) {
  auto mesh = std::make_shared<const detail::Mesh>(detail::read_triangles(file, scale));
  const Eigen::Vector3d size = mesh->bounds().sizes();
  return {Kind::mesh, {size.x(), size.y(), size.z()}, position, {1, 0, 0, 0}, std::move(mesh)};
}

}  // namespace chronofleet
