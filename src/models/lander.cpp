
#include <array>
#include <chronofleet/model.hpp>
#include <cmath>
#include <numbers>

#include "models/lander_rig.hpp"
#include "models/settings.hpp"
#include "models/soil_device.hpp"

namespace chronofleet::detail {
namespace {

constexpr double degree = std::numbers::pi / 180;
constexpr double history_interval = 0.005;  // s

constexpr long reports = 27;  // A power of the schedulers' default factor.

constexpr double tiny = 1e-9;
constexpr auto lander_numbers = std::to_array<NumberSetting<LanderSettings>>({
    {"beta", &LanderSettings::beta, 25 * degree, 0, 75 * degree, "rad",
     "leg spread: primary strut from the vertical"},
    {"alpha2", &LanderSettings::alpha2, 20 * degree, 0, 75 * degree, "rad",
     "secondary struts from the horizontal"},
    {"fy", &LanderSettings::fy, 4000, tiny, 1e9, "N", "yield force of each honeycomb"},
    {"speed", &LanderSettings::speed, 2, 0, 100, "m/s", "downward speed at touchdown"},
    {"side_speed", &LanderSettings::side_speed, 0, -100, 100, "m/s", "horizontal speed, downhill"},
    {"slope", &LanderSettings::slope, 0, -60 * degree, 60 * degree, "rad", "slope of the ground"},
    {"heading", &LanderSettings::heading, 0, -360 * degree, 360 * degree, "rad",
     "0 has one leg downhill, pi/4 two"},
    {"friction", &LanderSettings::friction, 0.3, 0, 10, "", "between the pads and the ground"},
    {"gravity", &LanderSettings::gravity, 1.62, 0, 300, "m/s^2", "the Moon's by default"},
    {"mass", &LanderSettings::mass, 825, 1, 1e6, "kg", "of the body, without its four 5 kg pads"},
    {"stiffness", &LanderSettings::stiffness, 1e6, 1, 1e12, "N/m",
     "of a primary strut before it yields"},
    {"damping", &LanderSettings::damping, 1e3, 0, 1e9, "N s/m", "of a primary strut"},
    {"step", &LanderSettings::step, 1e-3, 1e-7, 0.01, "s", "time step"},
    {"duration", &LanderSettings::duration, 0.6, 1e-3, 600, "s", "simulated time"},
    {"pad_diameter", &LanderSettings::pad_diameter, 0.6, 0.05, 2, "m",
     "on soil, where the pads are discs"},
    {"soil_mu_s", &LanderSettings::soil_mu_s, 0.8, 0.1, 3, "",
     "the soil's coefficient of internal friction"},
    {"soil_lambda", &LanderSettings::soil_lambda, 0.06, 1e-3, 0.3, "",
     "its compressibility, four times its kappa"},
    {"soil_ocr", &LanderSettings::soil_ocr, 2, 1, 1e4, "", "its overconsolidation ratio"},
    {"soil_spacing", &LanderSettings::soil_spacing, 0.1, 0.005, 0.3, "m",
     "between its particles or nodes"},
    {"soil_k_phi", &LanderSettings::soil_k_phi, 8.2e5, 1, 1e12, "",
     "scm: Bekker's frictional modulus, in Pa / m^n"},
    {"soil_k_c", &LanderSettings::soil_k_c, 1400, 0, 1e12, "",
     "scm: Bekker's cohesive modulus, in Pa / m^(n - 1)"},
    {"soil_n", &LanderSettings::soil_n, 1, 0.05, 3, "", "scm: Bekker's exponent"},
    {"soil_cohesion", &LanderSettings::soil_cohesion, 170, 0, 1e9, "Pa",
     "scm: shear strength at no pressure"},
    {"soil_shear_modulus", &LanderSettings::soil_shear_modulus, 0.018, 1e-6, 10, "m",
     "scm: Janosi's K"},
});

class Lander final : public Model {
 public:
  [[nodiscard]] ModelInfo info() const override {
    ModelInfo info{
        .description =
            "A four-legged lunar lander with honeycomb crush struts, dropped on rigid ground or "
            "soil.",
        .version = "1; soil: 2",
        .parameters = describe(lander_numbers),
        .outputs = {
            {"peak_accel", "m/s^2", "largest upward acceleration of the body, filtered at 30 Hz"},
            {"energy_absorbed", "J", "work done in crushing the honeycombs"},
            {"stroke", "m", "largest shortening of a primary strut"},
            {"pad_slide", "m", "largest outward travel of a pad along the ground"},
            {"tilt", "rad", "largest angle of the body from the vertical"},
            {"clearance", "m", "least height of the engine nozzle; negative is a strike"},
            {"energy_lost", "J", "fall in kinetic, gravitational and elastic energy"},
            {"energy_friction", "J", "part of it lost to friction"},
            {"energy_impact", "J", "part of it lost as the pads hit the ground"},
            {"energy_damping", "J", "part of it lost to the struts' damping"},
            {"energy_soil", "J", "part of it that went into the soil"},
            {"sinkage", "m", "greatest depth of a pad in the soil"},
            {"time", "s", "array: the times of the histories, about 5 ms apart"},
            {"accel_history", "m/s^2", "array: filtered upward acceleration"},
            {"stroke_history", "m", "array: shortening of the shortest strut"},
            {"slide_history", "m", "array: outward travel of the furthest pad"},
            {"tilt_history", "rad", "array: angle from the vertical"},
        }};
    info.parameters.push_back(
        {"terrain", "rigid", "", "rigid, soil (SPH) or scm (a height field)"});
    info.parameters.push_back(device_parameter());
    return info;
  }

  Outputs simulate(const Config& config, Trial& trial) override {
    LanderSettings given = read_numbers(lander_numbers, config);
    given.terrain = static_cast<LanderSettings::Terrain>(
        read_choice(config, "terrain", {"rigid", "soil", "scm"}));
    given.device = read_device(config, given.terrain == LanderSettings::Terrain::soil);
    const auto steps = std::max(1L, std::lround(given.duration / given.step));
    const auto stride = std::max(1L, std::lround(history_interval / given.step));
    LanderRig rig(given);
    LanderReading extreme = rig.reading();
    std::vector<double> time, accel, stroke, slide, tilt;
    for (long step = 0; step <= steps; ++step) {
      if (step > 0) rig.advance();
      const LanderReading now = rig.reading();
      extreme = {.accel = std::max(now.accel, extreme.accel),
                 .stroke = std::max(now.stroke, extreme.stroke),
                 .slide = std::max(now.slide, extreme.slide),
                 .tilt = std::max(now.tilt, extreme.tilt),
                 .clearance = std::min(now.clearance, extreme.clearance),
                 .sinkage = std::max(now.sinkage, extreme.sinkage)};
      if (step > 0 && step * reports / steps > (step - 1) * reports / steps) {
        trial.report(static_cast<double>(step) * given.step,
                     {{"peak_accel", extreme.accel},
                      {"energy_absorbed", rig.energy().crush},
                      {"stroke", extreme.stroke},
                      {"pad_slide", extreme.slide},
                      {"tilt", extreme.tilt},
                      {"clearance", extreme.clearance}});
      }
      if (step % stride != 0 && step != steps) continue;
      time.push_back(static_cast<double>(step) * given.step);
      accel.push_back(now.accel);
      stroke.push_back(now.stroke);
      slide.push_back(now.slide);
      tilt.push_back(now.tilt);
    }

    const LanderEnergy energy = rig.energy();
    const double unexplained =
        energy.lost - energy.crush - energy.friction - energy.impact - energy.damping - energy.soil;
    if (!(std::abs(unexplained) < energy.available / 2)) {
      throw std::runtime_error(
          "the simulation went unstable: its energy does not add up. Lower step or stiffness.");
    }
    return {{"peak_accel", extreme.accel},
            {"energy_absorbed", energy.crush},
            {"stroke", extreme.stroke},
            {"pad_slide", extreme.slide},
            {"tilt", extreme.tilt},
            {"clearance", extreme.clearance},
            {"energy_lost", energy.lost},
            {"energy_friction", energy.friction},
            {"energy_impact", energy.impact},
            {"energy_damping", energy.damping},
            {"energy_soil", energy.soil},
            {"sinkage", extreme.sinkage},
            {"time", time},
            {"accel_history", accel},
            {"stroke_history", stroke},
            {"slide_history", slide},
            {"tilt_history", tilt}};
  }
};

CHRONOFLEET_MODEL(lander, Lander);

}  // namespace
}  // namespace chronofleet::detail
