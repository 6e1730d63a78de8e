// URDFs and pictures, for PyChrono's systems.

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "convert.hpp"
#include "render/scene.hpp"
#include "urdf/description.hpp"

namespace chronofleet::python {
namespace {

namespace robot = detail::robot;
using detail::Point3;

Value list_of(const Eigen::Ref<const Eigen::VectorXd>& numbers) {
  return List(numbers.begin(), numbers.end());
}

// A position, and then a quaternion.
Value pose_of(const robot::Frame& frame) {
  const Eigen::Quaterniond q(frame.linear());
  return List{list_of(frame.translation()), list_of(Eigen::Vector4d(q.w(), q.x(), q.y(), q.z()))};
}

Value shapes_of(const std::vector<robot::Geometry>& shapes, bool collide) {
  constexpr std::array kinds{"sphere", "box", "cylinder", "plane", "mesh"};
  List all;
  for (const robot::Geometry& shape : shapes) {
    Table own{{"kind", kinds[static_cast<std::size_t>(shape.kind)]},
              {"size", list_of(shape.size)},
              {"pose", pose_of(shape.frame)},
              {"file", shape.file.string()},
              {"colour", shape.colour ? list_of(*shape.colour) : Value()}};
    if (collide && shape.kind == SoilShape::Kind::mesh) {
      List points;
      for (const robot::Vector& point : robot::outermost_vertices(*robot::mesh_of(shape)))
        points.push_back(list_of(point));
      own.set("points", std::move(points));
    }
    all.emplace_back(std::move(own));
  }
  return all;
}

nb::dict describe_urdf(const std::string& name) {
  const robot::Description found = robot::read_urdf(robot::find_file(name, "."));
  List bodies;
  for (const robot::Body& body : found.bodies) {
    const robot::Joint& j = body.joint;
    bodies.emplace_back(Table{{"name", body.name},
                              {"parent", body.parent},
                              {"mass", body.inertia.mass},
                              {"centre", list_of(body.inertia.centre)},
                              {"inertia", list_of(body.inertia.tensor.reshaped())},
                              {"collisions", shapes_of(body.collisions, true)},
                              {"visuals", shapes_of(body.visuals, false)},
                              {"joint", Table{{"name", j.name},
                                              {"slides", j.slides},
                                              {"origin", pose_of(j.origin)},
                                              {"axis", list_of(j.axis)},
                                              {"lower", j.lower},
                                              {"upper", j.upper},
                                              {"effort", j.effort},
                                              {"damping", j.damping},
                                              {"friction", j.friction},
                                              {"coordinate", j.coordinate},
                                              {"multiplier", j.multiplier},
                                              {"offset", j.offset}}}});
  }
  return to_python(Table{{"bodies", std::move(bodies)},
                         {"moved", List(found.moved.begin(), found.moved.end())},
                         {"is_fixed", found.is_fixed}});
}

Point3 point_of(const Vector3& v) { return Point3(v.data()); }

detail::Solid figure_of(detail::Triangles triangles) {
  for (const auto& face : triangles.faces) {
    if (std::ranges::max(face) >= triangles.vertices.size())
      throw InputError("a mesh has a face with a vertex that it lacks.");
  }
  return {std::make_shared<const detail::Mesh>(std::move(triangles)), Eigen::Affine3d::Identity(),
          detail::white};
}

void bind_pictures(nb::module_& module) {
  using detail::Solid, detail::white;
  nb::class_<Solid>(module, "Figure")
      .def_static("block",
                  [](const Vector3& half, double radius) {
                    return detail::block(point_of(half), radius, white);
                  })
      .def_static("cylinder", [](double radius,
                                 double length) { return detail::cylinder(radius, length, white); })
      .def_static("rod",
                  [](const Vector3& from, const Vector3& to, double radius) {
                    return detail::rod(point_of(from), point_of(to), radius, white);
                  })
      .def_static("file",
                  [](const std::filesystem::path& file) {
                    return figure_of(detail::read_triangles(file, 1));
                  })
      .def_static(
          "triangles",
          [](const std::vector<Vector3>& vertices, std::vector<std::array<unsigned, 3>> faces) {
            detail::Triangles triangles{.faces = std::move(faces)};
            for (const Vector3& vertex : vertices)
              triangles.vertices.emplace_back(point_of(vertex).cast<float>());
            return figure_of(std::move(triangles));
          })
      .def("placed",
           [](const Solid& solid, const Vector3& position, const Rotation& q, const Vector3& scale,
              const Vector3& colour) {
             Solid placed = solid.moved(Eigen::Translation3d(point_of(position)) *
                                        Eigen::Quaterniond(q[0], q[1], q[2], q[3]) *
                                        Eigen::Scaling(point_of(scale)));
             placed.colour = point_of(colour).array().square();
             return placed;
           })
      .def("bounds", [](const Solid& solid) {
        return to_python(List{list_of(solid.bounds().min()), list_of(solid.bounds().max())});
      });
  module.def("draw",
             [](std::vector<Solid> solids, const Vector3& eye, const Vector3& focus,
                const Vector3& up, std::size_t width, std::size_t height, double field_of_view) {
               const Image image = detail::draw({.eye = point_of(eye),
                                                 .focus = point_of(focus),
                                                 .up = point_of(up),
                                                 .solids = std::move(solids),
                                                 .width = width,
                                                 .height = height,
                                                 .field_of_view = field_of_view});
               return nb::bytearray(image.pixels.data(), image.pixels.size());
             });
}

}  // namespace

void bind_robots(nb::module_& module) {
  module.def("describe_urdf", &describe_urdf);
  bind_pictures(module);
}

}  // namespace chronofleet::python
