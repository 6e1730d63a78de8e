#include "soil/sph/material.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "soil/checks.hpp"
#include "soil/sph/smoothing.hpp"

namespace chronofleet::detail::soil {
namespace {

void refuse_foreign(const SoilMaterial& material) {
  const bool cam_clay = material.rheology == Rheology::mcc;
  const auto refuse = [cam_clay](const char* key, bool is_given) {
    if (!is_given) return;
    throw InputError(key, fmt::format("it has no effect with the rheology \"{}\". Leave it out, or "
                                      "set rheology to \"{}\".",
                                      cam_clay ? "mcc" : "mu_i", cam_clay ? "mu_i" : "mcc"));
  };
  const SoilMaterial usual;
  if (cam_clay) {
    refuse("mu_2", material.mu_2.has_value());
    refuse("i_0", material.i_0 != usual.i_0);
    refuse("grain", material.grain != usual.grain);
    refuse("cohesion", material.cohesion != usual.cohesion);
  } else {
    refuse("lambda", material.lambda != usual.lambda);
    refuse("kappa", material.kappa != usual.kappa);
    refuse("ocr", material.ocr != usual.ocr);
  }
}

}  // namespace

void check(const SoilOptions& options) {
  const SoilMaterial& material = options.material;
  require("spacing", options.spacing, 1e-5, 100);
  require("rho", material.rho, 1, 1e5);
  require("E", material.E, 100, 1e10);
  require("nu", material.nu, 0, 0.49);
  require("mu_s", material.mu_s, 0.01, 10);
  refuse_foreign(material);
  if (material.rheology == Rheology::mcc) {
    require("lambda", material.lambda, 1e-5, 1);
    require("kappa", material.kappa, 1e-6, 1);
    require("ocr", material.ocr, 1, 1e6);
    if (material.kappa >= material.lambda) {
      throw InputError("kappa", fmt::format("it is {:g}, but must be below lambda, which is {:g}.",
                                            material.kappa, material.lambda));
    }
  } else {
    require("mu_2", material.mu_2.value_or(material.mu_s), material.mu_s, 10);
    require("i_0", material.i_0, 1e-6, 100);
    require("grain", material.grain, 0, 10);
    require("cohesion", material.cohesion, 0, 1e9);
  }
  for (const double component : options.gravity) require("gravity", component, -1e4, 1e4);
  for (const double period : options.period) {
    if (period != 0) require("period", period, 2 * support_in_spacings * options.spacing, 1e6);
  }
  if (options.reach) require("reach", *options.reach, options.spacing, 1e6);
  require("viscosity", options.viscosity, 0, 1);
  require("threads", options.threads.value_or(1), 1, 4096);
}

void check_depth(const SoilOptions& options, double depth) {
  // The elastic law is for small strains. With stresses near its moduli, it is unstable.
  const auto& [x, y, z] = options.gravity;
  const double weight = options.material.rho * std::hypot(x, y, z) * depth;
  if (const double least = 20 * weight; options.material.E < least) {
    throw InputError("E", fmt::format("it is {:g} Pa, too soft to bear {:g} m of this soil. Raise "
                                      "it above {:.3g}, which is 20 times the pressure there.",
                                      options.material.E, depth, least));
  }
}

void check_gravity(const SoilOptions& options, const BodyState& body) {
  if (!body.gravity) return;
  const auto& [x, y, z] = options.gravity;
  const auto& [u, v, w] = *body.gravity;
  if (std::hypot(u - x, v - y, w - z) <= 0.01 * std::hypot(x, y, z)) return;
  throw InputError(
      "gravity",
      fmt::format(
          "the soil's is ({:g}), but the system's is ({:g}). Give both the same, with z up.",
          fmt::join(options.gravity, ", "), fmt::join(*body.gravity, ", ")));
}

Law law_of(const SoilMaterial& material) {
  const auto single = [](double value) { return static_cast<float>(value); };
  const double sine = std::sin(std::atan(material.mu_s));
  const double shear_over_bulk = 1.5 * (1 - 2 * material.nu) / (1 + material.nu);
  // Near Lade and Duncan's criterion (1975). An exponent of 1 would be Mohr and Coulomb's corner.
  const double extension = std::pow((3 - sine) / (3 + sine), 2.0 / 3);
  return {.cam_clay = material.rheology == Rheology::mcc,
          .rho = single(material.rho),
          .bulk_modulus = single(material.E / (3 * (1 - 2 * material.nu))),
          .shear_over_bulk = single(shear_over_bulk),
          .remoulded_bulk = single(std::min(1.0, shear_over_bulk / remoulded_shear_over_bulk)),
          .critical_slope = single(6 * sine / (3 - sine)),
          .extension4 = single(std::pow(extension, 4)),
          .kappa = single(material.kappa),
          .lambda_less_kappa = single(material.lambda - material.kappa),
          .mu_s = single(material.mu_s),
          .mu_2 = single(material.mu_2.value_or(material.mu_s)),
          .i_0 = single(material.i_0),
          .grain = single(material.grain),
          .cohesion = single(material.cohesion)};
}

double wave_speed(const Law& law, double bulk_modulus) {
  return std::sqrt(bulk_modulus * (1 + 4.0 / 3 * law.shear_over_bulk) / law.rho);
}

double remoulded_wave_share(const Law& law) {
  const double shear = 4.0 / 3 * law.shear_over_bulk;
  return std::sqrt((law.remoulded_bulk + shear) / (1 + shear));
}

double bulk_modulus(const Law& law, const Particle& particle) {
  if (!law.cam_clay) return law.bulk_modulus;
  const float* row = particle.row;
  const float pressure = -(row[stress] + row[stress + 1] + row[stress + 2]) / 3 * law.rho /
                         (row[volume_ratio] * row[volume_ratio]);
  return std::clamp(row[specific_volume] * pressure / law.kappa, softest * law.bulk_modulus,
                    law.bulk_modulus);
}

Particle resting_particle(const SoilOptions& options, double depth) {
  const SoilMaterial& material = options.material;
  const double over_rho = std::max(0.0, -options.gravity[2] * depth);
  const double pressure = std::max<double>(material.rho * over_rho, least_hardness);
  const double borne = material.ocr * pressure;
  Particle particle{};
  for (int i = 0; i < 3; ++i) particle.row[stress + i] = static_cast<float>(-over_rho);
  particle.row[stress + 4] = static_cast<float>(options.gravity[1] * depth);
  particle.row[stress + 5] = static_cast<float>(options.gravity[0] * depth);
  particle.row[hardness] = static_cast<float>(borne);
  // The normal compression line has a specific volume of 2 at 1 kPa.
  particle.row[specific_volume] = static_cast<float>(std::max(
      1.0, 2 - material.lambda * std::log(borne / 1000) + material.kappa * std::log(material.ocr)));
  particle.row[volume_ratio] = 1;
  return particle;
}

}  // namespace chronofleet::detail::soil
