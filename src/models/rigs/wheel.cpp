#include "models/rigs/towing.hpp"
#include "models/settings.hpp"

namespace chronofleet::detail {
namespace {

constexpr auto wheel_numbers = std::to_array<NumberSetting<WheelSettings>>({
    {"slip", &WheelSettings::slip, 0.2, -10, 0.98, "",
     "1 - speed / (spin * radius); below 0 it is braked"},
    {"load", &WheelSettings::load, 500, 1e-3, 1e8, "N",
     "downward on the axle, with the wheel's weight"},
    {"radius", &WheelSettings::radius, 0.25, 1e-3, 100, "m", "of the rim, without the grousers"},
    {"width", &WheelSettings::width, 0.2, 1e-3, 100, "m", ""},
    {"grousers", &WheelSettings::grousers, 0, 0, 500, "",
     "the number of straight bars across the rim"},
    {"grouser_height", &WheelSettings::grouser_height, 0.02, 0, 10, "m", "above the rim"},
    {"grouser_thickness", &WheelSettings::grouser_thickness, 0, 0, 10, "m",
     "0 means a third of the height"},
});

class Wheel final : public Model {
 public:
  [[nodiscard]] ModelInfo info() const override {
    ModelInfo info{
        .description = "A rigid wheel that is towed over soil at a set slip, under a set load.",
        .version = "1",
        .parameters = describe(wheel_numbers),
        .outputs = {{"drawbar", "N", "steady pull: forward on the wheel, less all resistance"},
                    {"torque", "N m", "that drives it"},
                    {"sinkage", "m", "of the rim, below the untouched surface"}}};
    std::ranges::copy(RigSoil::parameters(), std::back_inserter(info.parameters));
    return info;
  }

  Outputs simulate(const Config& config, Trial& /*trial*/) override try {
    WheelSettings wheel = read_numbers(wheel_numbers, config);
    if (wheel.grousers != std::floor(wheel.grousers))
      throw Reject("grousers must be a whole number");
    if (wheel.grouser_height == 0) wheel.grousers = 0;
    if (wheel.grouser_thickness == 0) wheel.grouser_thickness = wheel.grouser_height / 3;
    const RigSoil soil(config);
    if (soil.spacing > std::min(wheel.radius, wheel.width) / 3)
      throw Reject("the wheel's radius and width must be at least 3 spacings. Lower the spacing.");
    const SteadyWheel steady = tow(wheel, soil);
    return {{"drawbar", steady.drawbar}, {"torque", steady.torque}, {"sinkage", steady.sinkage}};
  } catch (const InputError& error) {
    throw Reject(error.what());
  }
};

CHRONOFLEET_MODEL(wheel, Wheel);

}  // namespace
}  // namespace chronofleet::detail
