#include "robot/settings.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/json.hpp"
#include "core/names.hpp"

namespace chronofleet::detail::robot {
namespace {

struct NumberKey {
  const char *name, *key;
  double Settings::* field;
  double fallback, least, most;
  const char *unit, *description;
};

using S = Settings;
constexpr auto number_keys = std::to_array<NumberKey>({
    {"reset_noise", "reset_noise", &S::reset_noise, 0.05, 0, 0.5, "rad",
     "largest random change to each joint at the start"},
    {"observation_noise", "observation_noise", &S::observation_noise, 1, 0, 100, "",
     "a factor on each observation's noise"},
    {"payload", "payload", &S::payload, 0, 0, 1e6, "kg", "carried at the base's centre of mass"},
    {"mass_scale", "mass_scale", &S::mass_scale, 1, 1e-3, 1e3, "",
     "a factor on every link's mass and inertia"},
    {"gravity", "gravity", &S::gravity, 9.81, 0, 300, "m/s^2", ""},
    {"iterations", "iterations", &S::iterations, 12, 1, 1e4, "",
     "of the contacts' solver in each physics step"},
    {"command_x", "commands.x", &S::command_x, 0, -100, 100, "m/s", "commanded speed forward"},
    {"command_y", "commands.y", &S::command_y, 0, -100, 100, "m/s", "commanded speed to the left"},
    {"command_yaw", "commands.yaw", &S::command_yaw, 0, -100, 100, "rad/s",
     "commanded turn to the left"},
    {"stiffness", "actuators.stiffness", &S::stiffness, 20, 0, 1e12, "N m/rad", "of each servo"},
    {"damping", "actuators.damping", &S::damping, 0.5, 0, 1e12, "N m s/rad", "of each servo"},
    {"armature", "actuators.armature", &S::armature, 0, 0, 1e6, "kg m^2",
     "of each rotor, as its joint's own speed sees it"},
    {"joint_friction", "actuators.friction", &S::joint_friction, 0, 0, 1e9, "N m",
     "in each joint, beyond the URDF's"},
    {"delay", "actuators.delay", &S::delay, 0, 0, 1, "s", "before an action reaches the motors"},
    {"friction", "terrain.friction", &S::friction, 0.9, 0, 10, "",
     "between the robot and rigid ground"},
    {"roughness", "terrain.roughness", &S::roughness, 0.015, 0, 0.05, "m",
     "rough ground's largest rise or dip"},
    {"slope", "terrain.slope", &S::slope, 0, -1, 1, "rad", "of any ground, uphill along x"},
    {"step_height", "terrain.step_height", &S::step_height, 0.05, -1, 1, "m",
     "steps: the rise of each"},
    {"step_length", "terrain.step_length", &S::step_length, 0.3, 0.05, 100, "m",
     "steps: the length of each"},
    {"contact_stiffness", "terrain.contact_stiffness", &S::contact_stiffness, 2e4, 1, 1e12, "N/m",
     "smc: of each contact"},
    {"soil_spacing", "terrain.spacing", &S::soil_spacing, 0.02, 0.002, 0.5, "m",
     "between the soil's particles; a height field's nodes are half as far apart"},
    {"soil_depth", "terrain.depth", &S::soil_depth, 0.1, 0.01, 10, "m",
     "of the floor beneath soft ground"},
    {"soil_cohesion", "terrain.cohesion", &S::soil_cohesion, 20000, 0, 1e6, "Pa",
     "its shear strength at no pressure"},
    {"soil_friction_angle", "terrain.friction_angle", &S::soil_friction_angle, 0.6747, 0.02, 1.4,
     "rad", "of its internal friction"},
    {"soil_k_phi", "terrain.k_phi", &S::soil_k_phi, 4e6, 1e3, 1e12, "",
     "scm: Bekker's frictional modulus, in Pa / m^n"},
    {"soil_k_c", "terrain.k_c", &S::soil_k_c, 0, -1e12, 1e12, "",
     "scm: Bekker's cohesive modulus, in Pa / m^(n - 1)"},
    {"soil_n", "terrain.n", &S::soil_n, 1, 0.05, 3, "", "scm: Bekker's exponent"},
    {"soil_shear_modulus", "terrain.shear_modulus", &S::soil_shear_modulus, 0.01, 1e-6, 10, "m",
     "scm: Janosi's K"},
    {"soil_slip_sinkage", "terrain.slip_sinkage", &S::soil_slip_sinkage, 0, 0, 1e3, "",
     "scm: the pressure is divided by 1 + this * slip"},
    {"soil_stiffness", "terrain.stiffness", &S::soil_stiffness, 1e12, 0, 1e15, "Pa/m",
     "scm: below the yield pressure; 0 means three times its slope"},
    {"push_speed", "pushes.speed", &S::push_speed, 0, 0, 100, "m/s",
     "the most that a push adds along x and y"},
    {"push_interval", "pushes.interval", &S::push_interval, 4, 0.01, 1e6, "s",
     "between pushes, on average"},
    {"max_tilt", "terminations.max_tilt", &S::max_tilt, 1, 0.01, 4, "rad",
     "the episode ends when roll or pitch passes it"},
    {"min_height", "terminations.min_height", &S::min_height, -1e6, -1e6, 1e6, "m",
     "the episode ends when the base is lower"},
});

}  // namespace

double Parameter::draw(const Value& value, double chance) const {
  const auto one = [&](const Value& given) -> double {
    if (choices.empty() && given.is_number() && given.number() >= least && given.number() <= most)
      return given.number();
    const std::string text = given.is_text() ? given.text() : "";
    if (const auto found = std::ranges::find(choices, text); found != choices.end())
      return static_cast<double>(found - choices.begin());
    throw InputError(
        "parameters." + info.name,
        choices.empty()
            ? fmt::format("it is {:.60}. Give a number from {:g} to {:g}, or two as [low, high].",
                          given.is_number() ? fmt::format("{}", given.number()) : to_json(value),
                          least, most)
            : fmt::format("there is no {:.60}. {}", to_json(given), suggest(text, choices)));
  };
  if (!value.is_list() || value.list().empty() || (choices.empty() && value.list().size() != 2))
    return one(value);
  std::vector<double> each;
  for (const Value& given : value.list()) each.push_back(one(given));
  if (choices.empty()) return std::lerp(each[0], each[1], chance);
  return each[static_cast<std::size_t>(chance * static_cast<double>(each.size()))];
}

std::vector<Parameter> built_in_parameters() {
  const auto choice = [](const char* name, const char* key, const char* description,
                         const std::vector<std::string>& choices) {
    return Parameter{.info = {name, choices[0], "", description}, .key = key, .choices = choices};
  };
  std::vector<Parameter> all{
      choice("terrain", "terrain.kind",
             "flat, rough, steps, scm (a height field), soil (SPH) or none",
             {"flat", "rough", "steps", "scm", "soil", "none"}),
      choice("device", "terrain.device", "where the SPH soil runs: cpu, cuda, or auto",
             {"cpu", "cuda", "auto"}),
      choice("contact", "terrain.contact", "nsc (rigid) or smc (springs)", {"nsc", "smc"}),
      choice("solver", "solver", "psor or barzilai-borwein", {"psor", "barzilai-borwein"})};
  for (const NumberKey& n : number_keys)
    all.push_back({{n.name, n.fallback, n.unit, n.description}, n.key, n.least, n.most});
  return all;
}

Settings settings_from(std::span<const double> draws) {
  Settings settings{};
  settings.terrain = static_cast<TerrainKind>(draws[0]);
  settings.device = static_cast<Device>(draws[1]);
  settings.soft_contact = draws[2] != 0;
  settings.barzilai_borwein = draws[3] != 0;
  for (std::size_t i = 4; const NumberKey& number : number_keys)
    settings.*number.field = draws[i++];
  return settings;
}

}  // namespace chronofleet::detail::robot
