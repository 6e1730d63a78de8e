#include "soil/scm/contact_law.hpp"

#include <algorithm>

#include "soil/checks.hpp"

namespace chronofleet::detail::soil {
namespace {

// Along the ground's normal.
double sinkage_of(const Footprint::Touch& touch) {
  return (touch.node->virgin - touch.point.z()) * touch.node->level;
}

struct Loads {
  Wrench pressure, friction, cohesion;
};

// Springs that were softened for the step's sake hold energy that the soil does not. So a free body
// gets no more of the pressure than will stop it.
double share_without_rebound(const Loads& loads, const CoupledBody& body, double seconds) {
  const Mobility& mobility = body.mobility();
  const Twist without = body.velocity().plus(
      body.other_acceleration().plus(mobility.response(loads.cohesion)), seconds);
  const double by_all =
      seconds * loads.pressure.dot(mobility.response(loads.pressure.plus(loads.friction)));
  if (!(by_all > 0)) return 1;
  const double stopping = std::clamp(-loads.pressure.dot(without) / by_all, 0.0, 1.0);
  return std::lerp(1.0, stopping, std::pow(body.freedom(), 2));
}

}  // namespace

ContactLaw::ContactLaw(const ScmOptions& options)
    : material_(options.material),
      spacing_(options.spacing),
      friction_(std::tan(material_.friction_angle)),
      sway_damping_(1 / std::sqrt(9.81 * material_.shear_modulus)) {
  require("spacing", spacing_, 1e-5, 100);
  // Fits to plates give either modulus below 0.
  require("k_phi", material_.k_phi, material_.k_c > 0 ? -1e15 : 1, 1e15);
  require("k_c", material_.k_c, -1e15, 1e15);
  require("n", material_.n, 0.05, 3);
  require("cohesion", material_.cohesion, 0, 1e9);
  if (!(material_.friction_angle >= 0 && material_.friction_angle <= 1.4)) {
    throw InputError("friction_angle",
                     fmt::format("it is {:g}, but must be from 0 to 1.4. Angles are in radians.",
                                 material_.friction_angle));
  }
  require("shear_modulus", material_.shear_modulus, 1e-6, 10);
  require("stiffness", material_.stiffness, 1, 1e15);
  require("damping", material_.damping, 0, 1e12);
  require("slip_sinkage", material_.slip_sinkage, 0, 1e3);
}

// How much faster the lowest point turns back than the body travels. 0 unless it is driven.
double ContactLaw::slip_of(const Footprint& footprint, const Solid& body) const {
  const auto height = [](const Footprint::Touch& touch) { return touch.point.z(); };
  const Vector lowest = std::ranges::min(footprint.touches(), {}, height).point;
  const Vector travel = body.velocity_at(body.position());
  const double rim = (body.velocity_at(lowest) - travel).head<2>().norm();
  return std::max(rim - travel.head<2>().norm(), 0.0) / std::max(rim, scm_tuning.least_rim_speed);
}

void ContactLaw::measure(const Footprint& footprint, const Solid& body) {
  if (footprint.touches().empty()) return;
  double modulus = material_.k_phi;
  if (material_.k_c != 0) {
    // A patch that is only forming is as narrow as the grid lets it be.
    const double of_width = material_.k_c * std::min(footprint.inverse_width(), 2 / spacing_);
    modulus = std::max(modulus + of_width, 0.01 * std::abs(modulus));
  }
  if (material_.slip_sinkage > 0) modulus /= 1 + material_.slip_sinkage * slip_of(footprint, body);
  for (const Footprint::Touch& touch : footprint.touches()) {
    Vector normal = touch.normal;
    normal.z() = std::min(normal.z(), -normal.head<2>().norm() / scm_tuning.steepest - 1e-9);
    normal.normalize();
    const double sinkage = sinkage_of(touch);
    contacts_.push_back({normal, touch.cover * spacing_ * spacing_ / -normal.z(),
                         modulus * (material_.n == 1 ? sinkage : std::pow(sinkage, material_.n))});
  }
}

double ContactLaw::press(std::span<const Footprint> footprints, const Pressing& pressing,
                         Wrench& load) {
  const auto& [body, coupled, seconds, step] = pressing;
  const Mobility& mobility = coupled.mobility();
  contacts_.clear();
  for (const Footprint& footprint : footprints) measure(footprint, body);
  if (contacts_.empty()) return HUGE_VAL;

  // A pressure on every node accelerates the body by at most `response` times that.
  double response = 0, yields = 0, sinkages = 0;
  auto contact = contacts_.begin();
  for (const Footprint& footprint : footprints) {
    for (const Footprint::Touch& touch : footprint.touches()) {
      response += contact->area * mobility.at(touch.point - body.position(), contact->normal);
      yields += contact->area * contact->yield;
      sinkages += contact->area * std::max(sinkage_of(touch), spacing_);
      ++contact;
    }
  }
  // A spring of `followed`, damped by one step of itself, stops a free body dead.
  const double followed = std::min(material_.stiffness, 1 / (response * seconds * seconds));
  const double stiffness =
      std::clamp(yields / (scm_tuning.most_rebound * sinkages), followed, material_.stiffness);
  const double damping =
      std::min(material_.damping, scm_tuning.most_damping / (response * seconds));

  Loads loads;
  contact = contacts_.begin();
  for (const Footprint& footprint : footprints) {
    for (const Footprint::Touch& touch : footprint.touches()) {
      const auto& [normal, area, yield] = *contact++;
      Node& node = *touch.node;
      const bool held = node.step >= step - 1;
      const double further = ((held ? node.pressed : node.rest) - touch.point.z()) * node.level;
      node.pressure = std::clamp((held ? node.pressure : 0) + stiffness * further, 0.0, yield);
      node.pressed = touch.point.z();
      node.rest = std::min(node.pressed + node.pressure / (stiffness * node.level), node.virgin);
      node.step = step;
      const Vector velocity = body.velocity_at(touch.point);
      const double sinking = velocity.dot(normal);
      // A body whose motion is given needs no damper, but must not be borne by what it is leaving.
      const double ahead =
          followed * seconds * (mobility.is_free() ? sinking : std::min(sinking, 0.0));
      const double pressure =
          std::max(std::min(node.pressure + ahead, yield) + damping * sinking, 0.0);

      // The slip builds up on the body's surface, which carries it from node to node. Dahl's form
      // of Janosi's law lets it turn and reverse.
      const Vector sliding = velocity - sinking * normal;
      Vector shear = footprint.shear_near(touch, velocity.head<2>() * (-seconds / spacing_));
      shear -= shear.dot(normal) * normal;
      const double speed = sliding.norm();
      if (speed > 0)
        shear -= std::expm1(-speed * seconds / material_.shear_modulus) * (sliding / speed - shear);
      node.shear = shear.cast<float>();
      if (pressure == 0) continue;
      // That law hardly damps a small sway, which would rock a body deeper.
      if (mobility.is_free() && speed > 0)
        shear += std::min(speed * sway_damping_, scm_tuning.most_sway_damping) *
                 (sliding / speed - shear);
      const Vector arm = touch.point - body.position();
      loads.pressure.add(-area * pressure * normal, arm);
      loads.friction.add(-area * pressure * friction_ * shear, arm);
      loads.cohesion.add(-area * material_.cohesion * shear, arm);
    }
  }
  const double share =
      followed < material_.stiffness ? share_without_rebound(loads, coupled, seconds) : 1;
  load = loads.cohesion.plus(loads.pressure.plus(loads.friction), share);
  return 1 / std::sqrt(response * stiffness);
}

double ContactLaw::stable_coupling(double mass, double area) const {
  require_positive("mass", mass);
  require_positive("area", area);
  const double modulus = std::abs(material_.k_phi + 2 * material_.k_c / std::sqrt(area));
  const double enough = modulus * std::pow(spacing_, material_.n - 1) / scm_tuning.unfelt_rebound;
  return std::sqrt(mass / (area * std::min(material_.stiffness, enough)));
}

}  // namespace chronofleet::detail::soil
