#include "models/rigs/rig_soil.hpp"

#include "models/settings.hpp"
#include "models/soil_device.hpp"
#include "soil/sph/endless_soil.hpp"

namespace chronofleet::detail {
namespace {

constexpr ScmMaterial usual_scm;
constexpr SoilMaterial usual_sph;
// Just below its surface, sand is far denser than its critical state, and dilates.
constexpr double sand_ocr = 100;

constexpr auto shared_numbers = std::to_array<NumberSetting<ScmMaterial>>({
    {"cohesion", &ScmMaterial::cohesion, 0, 0, 1e9, "Pa", "shear strength at no pressure"},
    {"friction_angle", &ScmMaterial::friction_angle, usual_scm.friction_angle, 0, 1.4, "rad",
     "of internal friction"},
});

constexpr auto scm_numbers = std::to_array<NumberSetting<ScmMaterial>>({
    {"k_phi", &ScmMaterial::k_phi, usual_scm.k_phi, -1e15, 1e15, "",
     "scm: Bekker's frictional modulus, in Pa / m^n"},
    {"k_c", &ScmMaterial::k_c, usual_scm.k_c, -1e15, 1e15, "",
     "scm: Bekker's cohesive modulus, in Pa / m^(n - 1)"},
    {"n", &ScmMaterial::n, usual_scm.n, 0.05, 3, "", "scm: Bekker's exponent"},
    {"shear_modulus", &ScmMaterial::shear_modulus, usual_scm.shear_modulus, 1e-6, 10, "m",
     "scm: Janosi's K"},
    {"stiffness", &ScmMaterial::stiffness, usual_scm.stiffness, 1, 1e15, "Pa/m",
     "scm: below the yield pressure"},
    {"damping", &ScmMaterial::damping, usual_scm.damping, 0, 1e12, "Pa s/m",
     "scm: pressure for the speed of sinking"},
    {"slip_sinkage", &ScmMaterial::slip_sinkage, usual_scm.slip_sinkage, 0, 1e3, "",
     "scm: the pressure is divided by 1 + this * slip"},
});

struct SphNumbers {
  double rho, young, nu, mu_s, mu_2, lambda, kappa, ocr, reach, viscosity, slope;
};
constexpr auto sph_numbers = std::to_array<NumberSetting<SphNumbers>>({
    {"rho", &SphNumbers::rho, usual_sph.rho, 1, 1e5, "kg/m^3", "soil: bulk density"},
    {"E", &SphNumbers::young, usual_sph.E, 100, 1e10, "Pa", "soil: Young's modulus"},
    {"nu", &SphNumbers::nu, usual_sph.nu, 0, 0.49, "", "soil: Poisson's ratio"},
    {"mu_s", &SphNumbers::mu_s, 0, 0, 10, "",
     "soil: coefficient of friction; 0 means tan(friction_angle)"},
    {"mu_2", &SphNumbers::mu_2, 0, 0, 10, "", "soil, mu(I): friction in fast shear; 0 means mu_s"},
    {"lambda", &SphNumbers::lambda, usual_sph.lambda, 1e-5, 1, "",
     "soil, Cam-Clay: compressibility on first loading"},
    {"kappa", &SphNumbers::kappa, usual_sph.kappa, 1e-6, 1, "",
     "soil, Cam-Clay: the same on unloading"},
    {"ocr", &SphNumbers::ocr, sand_ocr, 1, 1e6, "", "soil, Cam-Clay: overconsolidation ratio"},
    {"reach", &SphNumbers::reach, 0, 0, 1e3, "m",
     "soil: further off, it is held still; 0 lets the rig choose"},
    {"slope", &SphNumbers::slope, 0, -0.8, 0.8, "rad",
     "soil: uphill, for its weight; the load and the outputs are along its own axes"},
    // Particles that rattle let a slow load creep, and so slow a flow hardly feels this.
    {"viscosity", &SphNumbers::viscosity, 0.1, 0, 1, "", "soil: artificial viscosity"},
});

struct RunNumbers {
  double gravity, spacing, speed;
};
constexpr auto run_numbers = std::to_array<NumberSetting<RunNumbers>>({
    {"gravity", &RunNumbers::gravity, 9.81, 0.01, 300, "m/s^2", "on the soil; the load is a force"},
    {"spacing", &RunNumbers::spacing, 0, 0, 100, "m",
     "between nodes or particles; 0 lets the rig choose"},
    {"speed", &RunNumbers::speed, 0, 0, 100, "m/s",
     "of the plate, or the faster of a wheel's rim and axle; 0 means slow"},
});

void refuse_idle(const std::vector<ParameterInfo>& idle, const Config& config, const char* theirs) {
  for (const ParameterInfo& parameter : idle) {
    const Value& value = config.at(parameter.name);
    if (value.is_number() && parameter.fallback.is_number()
            ? value.number() == parameter.fallback.number()
            : value == parameter.fallback)
      continue;
    throw Reject(
        fmt::format(R"({} has no effect on this terrain. Leave it out, or give terrain = "{}".)",
                    parameter.name, theirs));
  }
}

std::vector<ParameterInfo> sph_parameters() {
  std::vector<ParameterInfo> all = describe(sph_numbers);
  all.push_back({"rheology", "auto", "",
                 "soil: mcc (Modified Cam-Clay), mu_i, or auto: mu_i only for cohesion or mu_2"});
  return all;
}

}  // namespace

std::vector<ParameterInfo> RigSoil::parameters() {
  std::vector<ParameterInfo> all{{"terrain", "scm", "", "scm (a height field) or soil (SPH)"}};
  for (const auto& more :
       {describe(shared_numbers), describe(scm_numbers), sph_parameters(), describe(run_numbers)})
    all.insert(all.end(), more.begin(), more.end());
  all.push_back(device_parameter());
  return all;
}

RigSoil::RigSoil(const Config& config)
    : on_height_field(read_choice(config, "terrain", {"scm", "soil"}) == 0),
      scm(read_numbers(scm_numbers, config)),
      device(read_device(config, !on_height_field)) {
  refuse_idle(on_height_field ? sph_parameters() : describe(scm_numbers), config,
              on_height_field ? "soil" : "scm");
  const ScmMaterial shared = read_numbers(shared_numbers, config);
  scm.cohesion = shared.cohesion;
  scm.friction_angle = shared.friction_angle;
  const SphNumbers s = read_numbers(sph_numbers, config);
  if (s.mu_s > 0 && shared.friction_angle != usual_scm.friction_angle)
    throw Reject("mu_s and friction_angle say the same thing. Give one of them.");
  const std::size_t named = read_choice(config, "rheology", {"mcc", "mu_i", "auto"});
  const bool cam_clay = named == 0 || (named == 2 && shared.cohesion == 0 && s.mu_2 == 0);
  sph = {.rheology = cam_clay ? Rheology::mcc : Rheology::mu_i,
         .rho = s.rho,
         .E = s.young,
         .nu = s.nu,
         .mu_s = s.mu_s > 0 ? s.mu_s : std::tan(shared.friction_angle),
         .lambda = s.lambda,
         .kappa = s.kappa,
         .ocr = cam_clay || s.ocr != sand_ocr ? s.ocr : usual_sph.ocr,
         .mu_2 = s.mu_2 > 0 ? std::optional(s.mu_2) : std::nullopt,
         .cohesion = shared.cohesion};
  const RunNumbers run = read_numbers(run_numbers, config);
  gravity = run.gravity;
  spacing = run.spacing;
  reach = s.reach;
  viscosity = s.viscosity;
  slope = s.slope;
  speed = run.speed;
}

SoilOptions RigSoil::bed(double usual_spacing, double usual_reach) const {
  return {.spacing = spacing > 0 ? spacing : usual_spacing,
          .material = sph,
          .gravity = {-gravity * std::sin(slope), 0, -gravity * std::cos(slope)},
          .reach = reach > 0 ? reach : usual_reach,
          .viscosity = viscosity,
          .device = device};
}

void fill_bed(Soil& soil, const SoilOptions& options, double travel, double length, double width,
              double depth) {
  const auto whole = [&options](double size) {
    return std::ceil(size / options.spacing) * options.spacing;
  };
  const double margins = 2 * soil::margin_of(options);
  soil.add_wall(SoilShape::plane({0, 0, -whole(depth)}));
  soil.fill(SoilShape::box({whole(travel + length + margins), whole(width + margins), whole(depth)},
                           {travel / 2, 0, -whole(depth) / 2}));
}

}  // namespace chronofleet::detail
