#pragma once

#include <Eigen/Geometry>
#include <chronofleet/deformable_ground.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace chronofleet::detail::robot {

using Vector = Eigen::Vector3d;
using Frame = Eigen::Isometry3d;

struct Geometry {
  /// The link that the file gives it to.
  std::string link;
  /// Never a plane.
  SoilShape::Kind kind;
  /// Its full extent or, for a mesh, its scale.
  Vector size;
  /// In its body's frame.
  Frame frame;
  /// Of a mesh. If it was not found, this is its name as the URDF has it.
  std::filesystem::path file{};
  /// Red, green and blue, as a screen shows them.
  std::optional<Vector> colour{};
};

struct Joint {
  std::string name{};
  bool slides = false;
  /// In the parent body's frame. At 0, it is the child's frame.
  Frame origin = Frame::Identity();
  Vector axis = Vector::UnitX();
  double lower = -HUGE_VAL, upper = HUGE_VAL, effort = HUGE_VAL, speed = HUGE_VAL;
  double damping = 0, friction = 0;
  /// Its position is `offset + multiplier * coordinate`. A mimic joint shares another's coordinate.
  Eigen::Index coordinate = 0;
  double multiplier = 1, offset = 0;
};

struct Inertia {
  double mass = 0;
  Vector centre = Vector::Zero();
  /// About the centre.
  Eigen::Matrix3d tensor = Eigen::Matrix3d::Zero();

  [[nodiscard]] Inertia placed(const Frame& frame) const {
    return {mass, frame * centre, frame.linear() * tensor * frame.linear().transpose()};
  }
  [[nodiscard]] Eigen::Matrix3d about(const Vector& point) const {
    const Vector arm = centre - point;
    return tensor +
           mass * (arm.squaredNorm() * Eigen::Matrix3d::Identity() - arm * arm.transpose());
  }
  [[nodiscard]] Inertia with(const Inertia& other) const {
    const double total = mass + other.mass;
    const Vector both = total > 0 ? (mass * centre + other.mass * other.centre) / total : centre;
    return {total, both, about(both) + other.about(both)};
  }
};

/// A link, with all those that are fixed to it.
struct Body {
  std::string name;
  /// The first body has neither.
  std::size_t parent = 0;
  Joint joint{};
  Inertia inertia{};
  std::vector<Geometry> collisions{}, visuals{};
};

struct Link {
  std::string name;
  std::size_t body;
  Frame frame;
};

struct Description {
  /// Each follows its parent.
  std::vector<Body> bodies;
  std::vector<Link> links;
  /// For each coordinate, in the file's order, the body whose joint it is.
  std::vector<std::size_t> moved;
  /// The file fixes it to a link named "world".
  bool is_fixed = false;

  [[nodiscard]] const Joint& joint(Eigen::Index coordinate) const {
    return bodies[moved[static_cast<std::size_t>(coordinate)]].joint;
  }
  [[nodiscard]] Eigen::Index coordinates() const { return std::ssize(moved); }
};

/// Throws InputError, which names the link or the joint.
[[nodiscard]] Description read_urdf(const std::filesystem::path& file);

/// A mesh's triangles, scaled, on its own axes. Throws InputError, which names the link.
[[nodiscard]] std::shared_ptr<const Mesh> mesh_of(const Geometry& geometry);

/// Those that are outermost in 256 even directions, which stand for its convex hull.
[[nodiscard]] std::vector<Vector> outermost_vertices(const Mesh& mesh);

/// A path, "file://" or "package://", as a file in `folder` would mean it. If there is no such
/// file, it is `name` itself.
[[nodiscard]] std::filesystem::path find_file(const std::string& name,
                                              const std::filesystem::path& folder);

}  // namespace chronofleet::detail::robot
