#include <numbers>

#include "models/rigs/rig_soil.hpp"
#include "models/settings.hpp"

namespace chronofleet::detail {
namespace {

using Series = std::vector<double>;

struct PlateSettings {
  double diameter, length, depth;
};

constexpr auto plate_numbers = std::to_array<NumberSetting<PlateSettings>>({
    {"diameter", &PlateSettings::diameter, 0.1, 1e-3, 100, "m", "or a rectangle's width"},
    {"length", &PlateSettings::length, 0, 0, 100, "m", "of a rectangle; 0 means a disc"},
    {"depth", &PlateSettings::depth, 0.05, 1e-5, 100, "m", "to which it is pressed"},
});

// The force at each of `sinkages`, which are even and begin with 0.
Series press(DeformableGround& ground, const SoilShape& plate, const Series& sinkages, double speed,
             bool gives_means) {
  BodyState state{.velocity = {0, 0, -speed}};
  ground.add_body({plate}, state);
  const double interval = sinkages[1];
  Series forces;
  for (const double sinkage : sinkages) {
    // A mean is over the interval that has this sinkage in its middle.
    state.position[2] = (gives_means ? interval / 2 : 0) - sinkage;
    ground.advance(interval / speed, {&state, 1});
    forces.push_back(sinkage > 0 ? ground.body_loads()[0].force[2] : 0);
  }
  return forces;
}

class Plate final : public Model {
 public:
  [[nodiscard]] ModelInfo info() const override {
    ModelInfo info{.description = "A flat plate that is pressed into soil at a steady speed.",
                   .version = "1",
                   .parameters = describe(plate_numbers),
                   .outputs = {{"sinkage", "m", "array: the depths of the curves"},
                               {"force", "N", "array: upward on the plate"},
                               {"pressure", "Pa", "array: that over its area"}}};
    std::ranges::copy(RigSoil::parameters(), std::back_inserter(info.parameters));
    return info;
  }

  Outputs simulate(const Config& config, Trial& /*trial*/) override try {
    const auto [width, length, depth] = read_numbers(plate_numbers, config);
    const RigSoil soil(config);
    const double narrow = length > 0 ? std::min(width, length) : width;
    if (soil.spacing > narrow / 3)
      throw Reject("the plate must be at least 3 spacings wide. Lower the spacing.");
    const double inverse_width = length > 0 ? 1 / width + 1 / length : 2 / width;
    if (!(soil.scm.k_phi + soil.scm.k_c * inverse_width > 0))
      throw Reject("k_c / b + k_phi is not above 0 for this plate. Raise either.");
    const double speed = soil.speed > 0 ? soil.speed : 0.1 * std::sqrt(soil.gravity * narrow);
    // It is tall, so that no soil falls in above it.
    const double height = depth + narrow;
    const SoilShape plate = length > 0 ? SoilShape::box({length, width, height}, {0, 0, height / 2})
                                       : SoilShape::cylinder(width / 2, height, {0, 0, height / 2});
    Series sinkages(soil.on_height_field ? 101 : 21);
    for (std::size_t i = 0; i < sinkages.size(); ++i)
      sinkages[i] = depth * static_cast<double>(i) / static_cast<double>(sinkages.size() - 1);

    Series forces;
    if (soil.on_height_field) {
      ScmTerrain terrain({soil.spacing > 0 ? soil.spacing : narrow / 32, soil.scm});
      forces = press(terrain, plate, sinkages, speed, false);
    } else {
      const SoilOptions options = soil.bed(narrow / 6, 1.5 * narrow + depth);
      Soil bed(options);
      fill_bed(bed, options, 0, length > 0 ? length : width, width, depth + 1.5 * narrow);
      forces = press(bed, plate, sinkages, speed, true);
    }
    Series pressures = forces;
    for (double& pressure : pressures)
      pressure /= width * (length > 0 ? length : std::numbers::pi / 4 * width);
    return {{"sinkage", sinkages}, {"force", forces}, {"pressure", pressures}};
  } catch (const InputError& error) {
    throw Reject(error.what());
  }
};

CHRONOFLEET_MODEL(plate, Plate);

}  // namespace
}  // namespace chronofleet::detail
