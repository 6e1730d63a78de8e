#pragma once

// What the two soils share: shapes, the states of bodies, and loads. They know no Chrono:
// soil_coupling.hpp joins either to it. Quantities are SI, and z is up.

#include <array>
#include <chronofleet/error.hpp>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace chronofleet {

namespace detail {
class Mesh;
}

using Vector3 = std::array<double, 3>;
/// A unit quaternion: w, x, y, z.
using Rotation = std::array<double, 4>;

/// A solid in a body's frame or, for a wall or a region to fill, in the world's.
struct SoilShape {
  /// A cylinder's axis is its z. A plane is solid below its z = 0.
  enum class Kind : std::uint8_t { sphere, box, cylinder, plane, mesh };

  [[nodiscard]] static SoilShape sphere(double radius, const Vector3& position = {}) {
    return {Kind::sphere, {2 * radius, 2 * radius, 2 * radius}, position};
  }
  [[nodiscard]] static SoilShape box(const Vector3& size, const Vector3& position = {}) {
    return {Kind::box, size, position};
  }
  [[nodiscard]] static SoilShape cylinder(double radius, double length,
                                          const Vector3& position = {}) {
    return {Kind::cylinder, {2 * radius, 2 * radius, length}, position};
  }
  [[nodiscard]] static SoilShape plane(const Vector3& position = {}) {
    return {Kind::plane, {}, position};
  }
  /// From an OBJ, STL, PLY, DAE or glTF file, whose origin comes to `position`. `scale` turns its
  /// lengths into metres. Throws InputError.
  [[nodiscard]] static SoilShape mesh(const std::filesystem::path& file,
                                      const Vector3& position = {}, double scale = 1);

  Kind kind = Kind::plane;
  /// Its full extent along its own axes.
  Vector3 size{};
  Vector3 position{};
  Rotation rotation{1, 0, 0, 0};
  std::shared_ptr<const detail::Mesh> triangles{};
};

/// In the world's frame.
struct BodyState {
  Vector3 position{};
  Rotation rotation{1, 0, 0, 0};
  Vector3 velocity{};
  Vector3 angular_velocity{};
  /// Of a body that is not fixed. Without a mass, the soil takes its motion as given.
  std::optional<double> mass{};
  std::optional<Vector3> gravity{};
  /// Its least moment of inertia. Unset: the soil cannot turn it.
  std::optional<double> inertia{};
  /// Unset: at `position`.
  std::optional<Vector3> centre_of_mass{};
};

/// In the world's frame. The torque is about the body's position, or for a wall about the origin.
struct BodyLoad {
  Vector3 force{};
  Vector3 torque{};
};

/// Used from one thread at a time. Bad arguments throw InputError.
class DeformableGround {
 public:
  virtual ~DeformableGround() = default;

  /// Returns its index. Bodies are rough: what slips is the soil.
  virtual std::size_t add_body(const std::vector<SoilShape>& shapes, const BodyState& state) = 0;
  /// Finds the loads for the bodies' next step, which has this length and starts from these states.
  /// Throws std::runtime_error if the last steps were so long that they threw or shook a body.
  virtual void advance(double seconds, std::span<const BodyState> bodies) = 0;
  /// Means over the last `advance`.
  [[nodiscard]] virtual std::span<const BodyLoad> body_loads() const = 0;
  /// The longest `advance` with which a free body of this mass and area of contact feels the soil
  /// at its full stiffness.
  [[nodiscard]] virtual double stable_coupling(double mass, double area) const = 0;

 protected:
  DeformableGround() = default;
  DeformableGround(const DeformableGround&) = default;
  DeformableGround& operator=(const DeformableGround&) = default;
};

}  // namespace chronofleet
