#pragma once

// Deformable soil, by smoothed particle hydrodynamics. docs/methods/sph-soil.md has the method and
// its checks.

#include <chronofleet/deformable_ground.hpp>

namespace chronofleet {

/// Modified Cam-Clay, or the mu(I) friction law.
enum class Rheology : std::uint8_t { mcc, mu_i };

/// `automatic` is `cuda` if there is a GPU that can be used, and else `cpu`.
enum class Device : std::uint8_t { cpu, cuda, automatic };

/// What belongs to the other rheology must keep its default.
struct SoilMaterial {
  Rheology rheology = Rheology::mcc;
  /// Bulk density.
  double rho = 1650;
  /// Young's modulus. Cam-Clay's stiffness grows with pressure, from a tenth of this up to it.
  double E = 2e6;  // NOLINT(readability-identifier-naming)
  double nu = 0.3;
  /// The coefficient of friction in slow shear.
  double mu_s = 0.6;

  /// Cam-Clay: the slopes of specific volume against ln(pressure), on first loading and unloading.
  double lambda = 0.06;
  double kappa = 0.015;
  /// Cam-Clay: the greatest pressure that the soil has borne, over that of its own weight.
  double ocr = 2;

  /// mu(I): the friction in fast shear. Unset: mu_s.
  std::optional<double> mu_2{};
  /// mu(I): the inertial number at which the friction is half-way.
  double i_0 = 0.03;
  /// mu(I): a grain's diameter.
  double grain = 0.001;
  /// mu(I): the shear strength at no pressure. It bears a tension of cohesion / mu_s.
  double cohesion = 0;
};

/// The tag changes with the layout of the soil's types, so that a stale program fails to load.
struct [[gnu::abi_tag("v2")]] SoilOptions {
  /// Between particles. The cost of a volume of soil goes as its inverse fourth power.
  double spacing = 0.01;
  SoilMaterial material{};
  Vector3 gravity{0, 0, -9.81};
  /// Where above 0, the soil repeats along x or y with this period, which is centred on the origin.
  std::array<double, 2> period{};
  /// If set, soil that is further than this from every body is held once it rests, at no cost.
  std::optional<double> reach{};
  /// Artificial viscosity, Monaghan's alpha. It damps particle noise, and slows the flow.
  double viscosity = 0.01;
  /// Unset: OpenMP's, which in a trial is `cpus`. The results do not depend on it.
  std::optional<int> threads{};
  /// `cuda` is the first GPU that this process sees, which in a trial is the one that `gpus` gave
  /// it.
  Device device = Device::cpu;
};

struct SoilParticle {
  std::array<float, 3> position{};
  std::array<float, 3> velocity{};
  /// xx, yy, zz, xy, yz, xz. Tension is positive.
  std::array<float, 6> stress{};
};

class Soil final : public DeformableGround {
 public:
  /// Throws InputError if `cuda` is asked for and there is none, and std::runtime_error if a GPU
  /// fails the check of its first use.
  explicit Soil(const SoilOptions& options);
  Soil(Soil&& other) noexcept;
  Soil& operator=(Soil&& other) noexcept;
  ~Soil() override;

  /// Walls and bodies are rough: soil does not slip on them. Each returns its index among its kind.
  /// None may lie in soil that is already there. A wall stops a body that has a mass, unless they
  /// overlap at the first `advance`.
  std::size_t add_wall(const SoilShape& shape);
  std::size_t add_body(const std::vector<SoilShape>& shapes, const BodyState& state) override;

  /// Fills the region, but for the walls, bodies and soil so far, with soil at rest under its own
  /// weight. Throws before it allocates if the particles would not fit in memory.
  void fill(const SoilShape& region);

  /// Takes as many steps as are stable, in which each body that has a mass gives way to the soil.
  /// Throws std::runtime_error if the soil goes unstable. A body's gravity must be the soil's.
  void advance(double seconds, std::span<const BodyState> bodies) override;
  void advance(double seconds) { advance(seconds, {}); }

  [[nodiscard]] std::span<const BodyLoad> body_loads() const override;
  [[nodiscard]] std::span<const BodyLoad> wall_loads() const;

  /// It is for the soil at its stiffest, so it holds for a whole run.
  [[nodiscard]] double stable_coupling(double mass, double area) const override;

  /// In the order in which they were made. Each has the mass rho * spacing^3.
  [[nodiscard]] std::vector<SoilParticle> particles() const;
  /// A point cloud with velocity, speed and pressure, for Blender.
  void write_ply(const std::filesystem::path& file) const;
  /// The same for ParaView, which reads only the positions from a PLY file.
  void write_vtk(const std::filesystem::path& file) const;
  /// The sum, over the steps so far, of the particles that each moved.
  [[nodiscard]] std::uint64_t particle_steps() const;
  /// Where it runs: never `automatic`.
  [[nodiscard]] Device device() const;

 private:
  class Solver;
  std::unique_ptr<Solver> solver_;
};

}  // namespace chronofleet
