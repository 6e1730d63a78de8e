#pragma once

#include <chronofleet/model.hpp>
#include <chronofleet/scm_terrain.hpp>
#include <chronofleet/soil.hpp>

namespace chronofleet::detail {

/// The soil of the `wheel` and the `plate`. rig_soil.cpp describes each parameter.
struct RigSoil {
  /// Throws Reject for a value that the chosen terrain would ignore.
  explicit RigSoil(const Config& config);
  [[nodiscard]] static std::vector<ParameterInfo> parameters();

  /// A level SPH bed on a floor, to be filled, with the spacing and reach here unless the user has
  /// chosen them.
  [[nodiscard]] SoilOptions bed(double usual_spacing, double usual_reach) const;

  bool on_height_field;
  ScmMaterial scm;
  SoilMaterial sph;
  Device device;
  double gravity, viscosity, slope;
  /// 0 where the rig is to choose.
  double spacing, reach, speed;
};

/// Fills the bed under a body that travels from x = 0 to `travel`, and is `length` by `width`.
void fill_bed(Soil& soil, const SoilOptions& options, double travel, double length, double width,
              double depth);

}  // namespace chronofleet::detail
