#pragma once

// Soft ground as a height field, by the Soil Contact Model. docs/methods/scm-terrain.md has the
// method and its checks.

#include <chronofleet/deformable_ground.hpp>
#include <functional>
#include <numbers>

namespace chronofleet {

struct ScmMaterial {
  /// Bekker's law: at the sinkage z, a patch of width b yields at (k_c / b + k_phi) z^n.
  double k_phi = 1e6;
  double k_c = 0;
  double n = 1;
  /// The shear strength at the pressure p is cohesion + p tan(friction_angle).
  double cohesion = 0;
  double friction_angle = std::numbers::pi / 6;
  /// Janosi's K, a length: the slip at which 63% of that strength is reached.
  double shear_modulus = 0.01;
  /// Pa/m, below the yield pressure. With the default, a rut does not spring back.
  double stiffness = 1e12;
  /// Pa s/m: pressure for the speed of sinking.
  double damping = 0;
  /// Under a driven wheel, the yield pressure is divided by 1 + slip_sinkage * slip.
  double slip_sinkage = 0;
};

struct ScmOptions {
  /// Between the nodes of the grid. Keep a contact patch at least 10 of them long.
  double spacing = 0.01;
  ScmMaterial material{};
  /// The height of the untouched ground at any x and y. Unset: 0.
  std::function<double(double, double)> heights{};
};

struct RutNode {
  Vector3 position{};
  /// Below the untouched ground.
  double depth = 0;
  /// 0 unless a body is on it.
  double pressure = 0;
};

/// It has no edge, and keeps only the ground that bodies have come near.
class ScmTerrain final : public DeformableGround {
 public:
  explicit ScmTerrain(const ScmOptions& options);
  ScmTerrain(ScmTerrain&& other) noexcept;
  ScmTerrain& operator=(ScmTerrain&& other) noexcept;
  ~ScmTerrain() override;

  std::size_t add_body(const std::vector<SoilShape>& shapes, const BodyState& state) override;
  void advance(double seconds, std::span<const BodyState> bodies) override;
  [[nodiscard]] std::span<const BodyLoad> body_loads() const override;
  [[nodiscard]] double stable_coupling(double mass, double area) const override;

  /// Of the surface as it is now.
  [[nodiscard]] double height(double x, double y) const;
  /// The nodes that lie below the untouched ground, by x and then by y.
  [[nodiscard]] std::vector<RutNode> ruts() const;
  /// The surface around the ruts, with its depth and pressure, for Blender.
  void write_ply(const std::filesystem::path& file) const;
  /// The same for ParaView.
  void write_vtk(const std::filesystem::path& file) const;

 private:
  class Solver;
  std::unique_ptr<Solver> solver_;
};

}  // namespace chronofleet
