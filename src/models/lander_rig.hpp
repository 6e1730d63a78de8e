#pragma once

#include <chronofleet/soil.hpp>
#include <cstdint>
#include <memory>

namespace chronofleet::detail {

/// SI, with angles in radians. lander.cpp describes each.
struct LanderSettings {
  double beta, alpha2, fy;
  double speed, side_speed, slope, heading, friction, gravity;
  double mass, stiffness, damping;
  double step, duration;
  double pad_diameter, soil_mu_s, soil_lambda, soil_ocr, soil_spacing;
  double soil_k_phi, soil_k_c, soil_n, soil_cohesion, soil_shear_modulus;
  enum class Terrain : std::uint8_t { rigid, soil, scm } terrain;
  Device device;
};

struct LanderReading {
  double accel, stroke, slide, tilt, clearance, sinkage;
};

/// Joules so far. `lost` comes from the state, and each part of it from its own forces.
struct LanderEnergy {
  /// Kinetic at touchdown, plus what gravity can add: the scale of the others.
  double available = 0;
  double lost = 0;
  double crush = 0;
  double friction = 0;
  double impact = 0;
  double damping = 0;
  double soil = 0;
};

/// The lander's Chrono system, level and with its lowest pad just touching the ground.
class LanderRig {
 public:
  explicit LanderRig(const LanderSettings& settings);
  ~LanderRig();

  /// By one time step.
  void advance();
  [[nodiscard]] LanderReading reading() const;
  [[nodiscard]] LanderEnergy energy() const;

 private:
  class System;
  std::unique_ptr<System> system_;
};

}  // namespace chronofleet::detail
