#include "models/rigs/towing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace chronofleet::detail {
namespace {

// Lengths are in radii.
struct TowingTuning {
  double deepest = 0.9;
  double froude = 0.2;  // The usual speed over sqrt(g r), at which inertia hardly counts.
  double node_spacing = 1 / 60.0;
  double least_nodes = 12;           // Along the contact; with fewer, the grid is refined.
  double least_grouser_nodes = 1.7;  // With fewer across one, the pull is a fifth too high.
  double load_tolerance = 1e-4;
  int most_passes = 20;
  double particle_spacing = 1 / 6.0;
  double run_up = 1.5;  // Before anything is measured on the SPH soil.
  double window = 0.5;  // Two in a row must agree on the sinkage,
  double drift = 0.05;  // within this share of it and of a spacing.
  int most_windows = 8;
};
constexpr TowingTuning towing;

// It moves at its slip, and adds up what the soil does to it.
class TowedWheel {
 public:
  TowedWheel(const WheelSettings& wheel, const RigSoil& soil, DeformableGround& ground,
             double sinkage)
      : radius_(wheel.radius), ground_(ground) {
    const double fastest =
        soil.speed > 0 ? soil.speed : towing.froude * std::sqrt(soil.gravity * radius_);
    const double rim = fastest / std::max(1 - wheel.slip, 1.0);
    state_ = {.position = {0, 0, radius_ - sinkage},
              .velocity = {rim * (1 - wheel.slip), 0, 0},
              .angular_velocity = {0, rim / radius_, 0}};
    std::vector<SoilShape> shapes{SoilShape::cylinder(radius_, wheel.width)};
    shapes[0].rotation = {std::numbers::sqrt2 / 2, std::numbers::sqrt2 / 2, 0, 0};
    for (int i = 0; i < static_cast<int>(wheel.grousers); ++i) {
      // Half of it is within the rim.
      const double angle = 2 * std::numbers::pi * i / wheel.grousers;
      shapes.push_back(
          SoilShape::box({wheel.grouser_thickness, wheel.width, 2 * wheel.grouser_height},
                         {radius_ * std::sin(angle), 0, radius_ * std::cos(angle)}));
      shapes.back().rotation = about_y(angle);
    }
    ground.add_body(shapes, state_);
  }

  [[nodiscard]] double speed() const { return state_.velocity[0]; }
  [[nodiscard]] double spin() const { return state_.angular_velocity[1]; }
  [[nodiscard]] double sinkage() const { return radius_ - state_.position[2]; }

  /// The means over so many steps. `rise` has the upward force, and gives the next upward speed.
  SteadyWheel roll(long steps, double seconds, const auto& rise) {
    SteadyWheel mean;
    const double share = 1 / static_cast<double>(steps);
    for (long step = 0; step < steps; ++step) {
      ground_.advance(seconds, {&state_, 1});
      const auto& [force, torque] = ground_.body_loads()[0];
      mean = {mean.drawbar + share * force[0], mean.torque - share * torque[1],
              mean.sinkage + share * sinkage(), mean.support + share * force[2]};
      state_.velocity[2] = rise(force[2]);
      state_.position[0] += seconds * speed();
      state_.position[2] += seconds * state_.velocity[2];
      state_.rotation = about_y(angle_ += seconds * spin());
    }
    return mean;
  }

 private:
  static Rotation about_y(double angle) { return {std::cos(angle / 2), 0, std::sin(angle / 2), 0}; }

  double radius_;
  DeformableGround& ground_;
  BodyState state_;
  double angle_ = 0;
};

double tip_height(const WheelSettings& wheel) {
  return wheel.grousers > 0 ? wheel.grouser_height : 0;
}

Reject buried(const WheelSettings& wheel) {
  return Reject(
      fmt::format("the soil cannot bear {:g} N at this slip: the wheel sinks to its axle. "
                  "Lower the load, or widen the wheel.",
                  wheel.load));
}

double contact_length(const WheelSettings& wheel, double tip_depth) {
  return std::sqrt(tip_depth * (2 * (wheel.radius + tip_height(wheel)) - tip_depth));
}

// The height field has no inertia, so a wheel at a fixed depth is steady once it has left its first
// print.
SteadyWheel at_depth(const WheelSettings& wheel, const RigSoil& soil, double spacing,
                     double tip_depth) {
  ScmTerrain terrain({spacing, soil.scm});
  TowedWheel towed(wheel, soil, terrain, tip_depth - tip_height(wheel));
  const double steps_a_node = 2 * std::ceil(0.5 / (1 - wheel.slip));
  const double seconds = spacing / (steps_a_node * towed.speed());
  const auto level = [](double /*force*/) { return 0.0; };
  // No node is then ever right below the axle, where the pressure ends.
  towed.roll(1, seconds / 2, level);
  const double nodes = std::ceil(2 * contact_length(wheel, tip_depth) / spacing);
  towed.roll(std::lround(nodes * steps_a_node), seconds, level);
  const double pitches = 4 * 2 * std::numbers::pi / (std::max(wheel.grousers, 4.0) * towed.spin());
  return towed.roll(std::lround(wheel.grousers > 0 ? pitches / seconds : steps_a_node), seconds,
                    level);
}

// By secants on logarithms, since the support is nearly a power of the depth.
SteadyWheel tow_on_height_field(const WheelSettings& wheel, const RigSoil& soil) {
  const double deepest = towing.deepest * wheel.radius + tip_height(wheel);
  const double finest_detail = wheel.grousers > 0 ? wheel.grouser_thickness : HUGE_VAL;
  if (towing.least_grouser_nodes * soil.spacing > finest_detail)
    throw Reject("a grouser must be at least 1.7 spacings thick. Lower the spacing.");
  const double usual = std::min({towing.node_spacing * wheel.radius, wheel.width / 8,
                                 finest_detail / towing.least_grouser_nodes});
  // The wheel's sides lie between nodes.
  double spacing =
      soil.spacing > 0 ? soil.spacing : wheel.width / (2 * std::ceil(wheel.width / (2 * usual)));
  double depth = 0.1 * wheel.radius + tip_height(wheel), power = soil.scm.n + 0.5;
  SteadyWheel now = at_depth(wheel, soil, spacing, depth), best = now;
  const auto miss = [&wheel](const SteadyWheel& one) {
    return std::abs(one.support / wheel.load - 1);
  };
  for (int pass = 0; pass < towing.most_passes && miss(best) > towing.load_tolerance; ++pass) {
    if (depth == deepest && now.support < wheel.load) throw buried(wheel);
    const double growth = now.support > 0 ? std::pow(wheel.load / now.support, 1 / power) : 2;
    const double next = std::min(depth * std::clamp(growth, 0.1, 10.0), deepest);
    const bool refines = soil.spacing == 0 && spacing > usual / 16 &&
                         contact_length(wheel, next) < towing.least_nodes * spacing;
    if (refines) spacing /= 2;
    const SteadyWheel after = at_depth(wheel, soil, spacing, next);
    const double secant = std::log(after.support / now.support) / std::log(next / depth);
    if (!refines && secant > 0.3 && secant < 6) power = secant;
    now = after;
    depth = next;
    if (refines || miss(now) < miss(best)) best = now;
  }
  // Grousers meet the nodes unevenly, so the support is not quite smooth.
  if (miss(best) > 0.02)
    throw std::runtime_error("no depth bears the load steadily. Lower the spacing.");
  return best;
}

SteadyWheel tow_on_particles(const WheelSettings& wheel, const RigSoil& soil) {
  const double radius = wheel.radius, outer = radius + tip_height(wheel);
  const SoilOptions options = soil.bed(std::min(towing.particle_spacing * radius, wheel.width / 4),
                                       std::max(radius, std::min(wheel.width, 2 * radius)));
  Soil bed(options);
  TowedWheel towed(wheel, soil, bed, -tip_height(wheel));
  fill_bed(bed, options, (towing.run_up + towing.most_windows * towing.window) * radius, 2 * outer,
           wheel.width, outer + radius / 2);

  // The axle has the load's own mass, and a damper that stops it from plunging.
  const double mass = wheel.load / soil.gravity;
  const double damper = 4 * mass * std::sqrt(soil.gravity / radius);
  const double seconds =
      std::min(2 * bed.stable_coupling(mass, radius * wheel.width),
               0.05 * options.spacing / std::max(towed.speed(), towed.spin() * radius));
  double rising = 0;
  const auto rise = [&](double force) {
    if (towed.sinkage() > towing.deepest * radius) throw buried(wheel);
    return rising = (mass * rising + seconds * (force - wheel.load)) / (mass + seconds * damper);
  };
  const auto roll = [&](double radii) {
    return towed.roll(std::lround(radii * radius / (towed.speed() * seconds)), seconds, rise);
  };
  roll(towing.run_up);
  SteadyWheel last = roll(towing.window);
  for (int window = 1; window < towing.most_windows; ++window) {
    const SteadyWheel now = roll(towing.window);
    if (std::abs(now.sinkage - last.sinkage) <
        towing.drift * (std::abs(now.sinkage) + options.spacing)) {
      return {(now.drawbar + last.drawbar) / 2, (now.torque + last.torque) / 2,
              (now.sinkage + last.sinkage) / 2, (now.support + last.support) / 2};
    }
    last = now;
  }
  throw std::runtime_error("the wheel's sinkage does not settle. Lower the speed or the spacing.");
}

}  // namespace

SteadyWheel tow(const WheelSettings& wheel, const RigSoil& soil) {
  return soil.on_height_field ? tow_on_height_field(wheel, soil) : tow_on_particles(wheel, soil);
}

}  // namespace chronofleet::detail
