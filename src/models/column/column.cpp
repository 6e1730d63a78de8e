#include <chronofleet/model.hpp>
#include <chronofleet/soil.hpp>
#include <cmath>
#include <fstream>

#include "models/column/picture.hpp"
#include "models/column/pile.hpp"
#include "models/settings.hpp"
#include "models/soil_device.hpp"

namespace chronofleet::detail {
namespace {

struct ColumnSettings {
  double mu_s, rho, lambda, kappa, young, nu, ocr, mu_2;
  double width, height, gravity;
  double spacing, viscosity, duration, frame_rate;
};

constexpr auto column_numbers = std::to_array<NumberSetting<ColumnSettings>>({
    {"mu_s", &ColumnSettings::mu_s, 0.58, 0.01, 10, "", "coefficient of internal friction"},
    {"rho", &ColumnSettings::rho, 1650, 1, 1e5, "kg/m^3", "bulk density"},
    {"lambda", &ColumnSettings::lambda, 0.06, 1e-5, 1, "",
     "Cam-Clay: compressibility on first loading"},
    {"kappa", &ColumnSettings::kappa, 0.015, 1e-6, 1, "",
     "Cam-Clay: the same on unloading; below lambda"},
    {"E", &ColumnSettings::young, 2e6, 100, 1e10, "Pa", "Young's modulus"},
    {"nu", &ColumnSettings::nu, 0.3, 0, 0.49, "", "Poisson's ratio"},
    {"ocr", &ColumnSettings::ocr, 2, 1, 1e6, "", "Cam-Clay: overconsolidation ratio"},
    {"mu_2", &ColumnSettings::mu_2, 0, 0, 10, "", "mu(I): friction in fast shear; 0 means mu_s"},
    {"width", &ColumnSettings::width, 0.04, 1e-4, 1e3, "m",
     "the column's side, or its diameter if round"},
    {"column_height", &ColumnSettings::height, 0.08, 1e-4, 1e3, "m", "its height at the start"},
    {"gravity", &ColumnSettings::gravity, 9.81, 0.01, 300, "m/s^2", ""},
    {"spacing", &ColumnSettings::spacing, 0.0025, 1e-5, 100, "m",
     "between particles; halving it costs 16 times more"},
    {"viscosity", &ColumnSettings::viscosity, 0.01, 0, 1, "", "artificial viscosity"},
    {"duration", &ColumnSettings::duration, 1.5, 1e-3, 600, "s",
     "it ends sooner if the pile comes to rest"},
    {"frame_rate", &ColumnSettings::frame_rate, 25, 0, 1e4, "1/s", "snapshots; 0 writes no files"},
});

constexpr std::size_t profile_points = 61;

double rms_speed(const std::vector<SoilParticle>& particles) {
  double sum = 0;
  for (const auto& [position, u, stress] : particles)
    sum += u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
  return std::sqrt(sum / static_cast<double>(particles.size()));
}

// Kinetic and potential, as the height to which it would lift all of the soil.
double head(const std::vector<SoilParticle>& particles, double gravity) {
  double sum = 0;
  for (const SoilParticle& particle : particles) sum += particle.position[2];
  return sum / static_cast<double>(particles.size()) +
         std::pow(rms_speed(particles), 2) / (2 * gravity);
}

Soil make_soil(const ColumnSettings& s, const Config& config) {
  const bool friction_law = read_choice(config, "rheology", {"mcc", "mu_i"}) == 1;
  const bool round = read_choice(config, "shape", {"square", "round"}) == 1;
  const Device device = read_device(config, true);
  if (const double coarsest = std::min(s.width, s.height) / 4; s.spacing > coarsest * (1 + 1e-9)) {
    throw Reject(
        fmt::format("spacing: it is {:g}, but the column must be at least 4 particles wide and "
                    "high. Lower it to {:g} or less.",
                    s.spacing, coarsest));
  }
  try {
    Soil soil({.spacing = s.spacing,
               .material = {.rheology = friction_law ? Rheology::mu_i : Rheology::mcc,
                            .rho = s.rho,
                            .E = s.young,
                            .nu = s.nu,
                            .mu_s = s.mu_s,
                            .lambda = s.lambda,
                            .kappa = s.kappa,
                            .ocr = s.ocr,
                            .mu_2 = s.mu_2 > 0 ? std::optional(s.mu_2) : std::nullopt},
               .gravity = {0, 0, -s.gravity},
               .viscosity = s.viscosity,
               .device = device});
    soil.add_wall(SoilShape::plane());
    const Vector3 centre{0, 0, s.height / 2};
    soil.fill(round ? SoilShape::cylinder(s.width / 2, s.height, centre)
                    : SoilShape::box({s.width, s.width, s.height}, centre));
    return soil;
  } catch (const InputError& error) {
    throw Reject(error.what());
  }
}

// Blender takes the PLY files, and ParaView the others, with the list of their times.
class Snapshots {
 public:
  [[nodiscard]] double count() const { return static_cast<double>(count_); }

  void add(const Soil& soil, double time, const std::filesystem::path& folder) {
    const std::string name = fmt::format("soil_{:04}", count_++);
    soil.write_ply(folder / (name + ".ply"));
    soil.write_vtk(folder / (name + ".vtk"));
    list_ += fmt::format(R"({}{{"name": "{}.vtk", "time": {}}})", list_.empty() ? "\n" : ",\n",
                         name, time);
    const std::filesystem::path series = folder / "soil.vtk.series";
    std::ofstream out(series);
    out << R"({"file-series-version": "1.0", "files": [)" << list_ << "]}\n";
    if (!out.flush()) throw std::runtime_error("cannot write " + series.string());
  }

 private:
  long count_ = 0;
  std::string list_;
};

class Column final : public Model {
 public:
  [[nodiscard]] ModelInfo info() const override {
    ModelInfo info{
        .description = "A column of soil that collapses on a rough floor.",
        .version = "2",
        .parameters = describe(column_numbers),
        .outputs = {{"runout", "m", "final radius of the pile, from the column's axis"},
                    {"height", "m", "of the pile's top"},
                    {"repose_angle", "rad", "slope of its flank, from 20% to 80% of the runout"},
                    {"rest_time", "s", "when it came to rest, or the duration if it did not"},
                    {"radius", "m", "array: the radii of the profile"},
                    {"profile", "m", "array: the height of the surface"}}};
    info.parameters.push_back({"rheology", "mcc", "", "mcc (Modified Cam-Clay) or mu_i"});
    info.parameters.push_back({"shape", "square", "", "square or round"});
    info.parameters.push_back(device_parameter());
    return info;
  }

  Outputs simulate(const Config& config, Trial& trial) override {
    const ColumnSettings s = read_numbers(column_numbers, config);
    Soil soil = make_soil(s, config);
    // The steps do not depend on the frame rate, so each snapshot is of the nearest look.
    const double fall_time = std::sqrt(s.height / s.gravity);
    const double interval = std::min(fall_time / 40, s.duration);
    std::vector<std::vector<SoilParticle>> moments{soil.particles()};
    double time = 0;
    Snapshots snapshots;
    for (long look = 0;; time = static_cast<double>(++look) * interval) {
      while (s.frame_rate > 0 && snapshots.count() / s.frame_rate < time + interval / 2)
        snapshots.add(soil, snapshots.count() / s.frame_rate, trial.dir());
      if (look == 50) moments.push_back(soil.particles());
      if (time + interval / 2 > s.duration) break;
      if (look % 4 == 0) {
        const std::vector<SoilParticle> now = soil.particles();
        if (head(now, s.gravity) > 1.05 * head(moments.front(), s.gravity)) {
          throw std::runtime_error(
              "the soil went unstable: it has more energy than the column had. Raise E, or bring "
              "nu and viscosity nearer to their defaults.");
        }
        if (look >= 80 && rms_speed(now) < 0.005 * s.gravity * fall_time) break;
      }
      soil.advance(interval);
    }
    moments.push_back(soil.particles());
    if (s.frame_rate > 0) draw_moments(moments, s.spacing, trial.dir() / "collapse.png");

    std::vector<double> radii(profile_points);
    for (std::size_t i = 0; i < radii.size(); ++i)
      radii[i] = static_cast<double>(i) / (profile_points - 1) * (s.width + 1.375 * s.height);
    Pile pile = measure_pile(moments.back(), s.spacing, radii);
    return {{"runout", pile.runout}, {"height", pile.height}, {"repose_angle", pile.repose_angle},
            {"rest_time", time},     {"radius", radii},       {"profile", pile.profile}};
  }
};

CHRONOFLEET_MODEL(column, Column);

}  // namespace
}  // namespace chronofleet::detail
