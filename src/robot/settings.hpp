#pragma once

#include <chronofleet/soil.hpp>
#include <chronofleet/task.hpp>
#include <cmath>
#include <span>

#include "core/random.hpp"

namespace chronofleet::detail::robot {

enum class TerrainKind : std::uint8_t { flat, rough, steps, scm, soil, none };

/// What the parameters are in one episode. settings.cpp describes each.
struct Settings {
  double reset_noise, observation_noise, payload, mass_scale, gravity, iterations;
  double command_x, command_y, command_yaw;
  double stiffness, damping, armature, joint_friction, delay;
  double friction, roughness, slope, step_height, step_length, contact_stiffness;
  double soil_spacing, soil_depth, soil_cohesion, soil_friction_angle;
  double soil_k_phi, soil_k_c, soil_n, soil_shear_modulus, soil_slip_sinkage, soil_stiffness;
  double push_speed, push_interval, max_tilt, min_height;
  TerrainKind terrain;
  Device device;
  bool soft_contact, barzilai_borwein;

  [[nodiscard]] bool is_soft() const {
    return terrain == TerrainKind::scm || terrain == TerrainKind::soil;
  }
};

/// A parameter of a robot's task. Its value may be a range, as `[low, high]`, or a list of choices,
/// from which each episode draws.
struct Parameter {
  ParameterInfo info;
  /// Where a robot's file gives its default, such as "terrain.friction".
  std::string key{};
  double least = -HUGE_VAL, most = HUGE_VAL;
  /// Empty for a number.
  std::vector<std::string> choices{};

  /// A choice gives its index. `chance` is from 0 to 1. Throws InputError for any value, or end of
  /// a range, that is not allowed.
  [[nodiscard]] double draw(const Value& value, double chance) const;
};

/// Those that every robot has.
[[nodiscard]] std::vector<Parameter> built_in_parameters();
/// From their draws, in that order.
[[nodiscard]] Settings settings_from(std::span<const double> draws);

}  // namespace chronofleet::detail::robot
