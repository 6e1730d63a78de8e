#include "soil/scm/contact_law.hpp"

#include <algorithm>

#include "soil/checks.hpp"

namespace chronofleet::detail::soil {
namespace {

// Along the ground's normal.
double sinkage_of(const Footprint::Touch& touch) {
  return (touch.node->virgin - touch.point.z()) * touch.node->cosine;
}

// How much faster the lowest point turns back than the body travels. 0 unless it is driven.
double slip_of(const Footprint& footprint, const Solid& body, const Vector& travel) {
  const auto height = [](const Footprint::Touch& touch) { return touch.point.z(); };
  const Vector lowest = std::ranges::min(footprint.touches(), {}, height).point;
  const double rim = (body.velocity_at(lowest) - travel).head<2>().norm();
  return std::max(rim - travel.head<2>().norm(), 0.0) / std::max(rim, scm_tuning.least_rim_speed);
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
      friction_(std::tan(material_.friction_angle)) {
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

void ContactLaw::add_contacts(const Footprint& footprint, const Solid& body) {
  if (footprint.touches().empty()) return;
  const Vector travel = body.velocity_at(footprint.centre());
  double modulus = material_.k_phi;
  if (material_.k_c != 0) {
    // A patch that is only forming is as narrow as the grid lets it be.
    const double of_width = material_.k_c * std::min(footprint.inverse_width(), 2 / spacing_);
    modulus = std::max(modulus + of_width, 0.01 * std::abs(modulus));
  }
  if (material_.slip_sinkage > 0)
    modulus /= 1 + material_.slip_sinkage * slip_of(footprint, body, travel);
  for (const Footprint::Touch& touch : footprint.touches()) {
    Vector normal = touch.normal;
    normal.z() = std::min(normal.z(), -normal.head<2>().norm() / scm_tuning.steepest - 1e-9);
    normal.normalize();
    const double sinkage = sinkage_of(touch);
    contacts_.push_back({footprint, touch, normal, body.velocity_at(touch.point), travel,
                         touch.cover * spacing_ * spacing_ / -normal.z(),
                         modulus * (material_.n == 1 ? sinkage : std::pow(sinkage, material_.n))});
  }
}

ContactLaw::Springs ContactLaw::springs_for(const Pressing& pressing) const {
  const Mobility& mobility = pressing.coupled.mobility();
  // The most by which the body is accelerated: by a unit pressure, and by the whole shear strength.
  double by_pressure = 0, by_shear = 0;
  double bearing = 0, sunk_volume = 0;
  for (const Contact& contact : contacts_) {
    const Vector arm = contact.touch.point - pressing.body.position();
    by_pressure += contact.area * mobility.at(arm, contact.normal);
    by_shear +=
        contact.area * mobility.at(arm) * (material_.cohesion + friction_ * contact.yield_pressure);
    bearing += contact.area * contact.yield_pressure;
    sunk_volume += contact.area * std::max(sinkage_of(contact.touch), spacing_);
  }
  const double seconds = pressing.seconds, critical = 1 / (by_pressure * seconds * seconds);
  const double softest = bearing / (scm_tuning.most_rebound * sunk_volume);
  return {.critical_stiffness = critical,
          .stiffness = std::min(material_.stiffness, std::max(critical, softest)),
          .shear_modulus = std::max(material_.shear_modulus, by_shear * seconds * seconds),
          .sway_damping = by_shear > 0 ? scm_tuning.damper_share / (by_shear * seconds) : 0};
}

double ContactLaw::pressure_at(const Contact& contact, const Springs& springs,
                               const Pressing& pressing) const {
  Node& node = *contact.touch.node;
  const double seconds = pressing.seconds, height = contact.touch.point.z();
  if (node.step < pressing.step - 1) {
    node.pressure = node.viscous_pressure = 0;
    node.pressed = node.rest;
  }
  // A softened spring would bear on the back of a rolling wheel. But where the body lies nearly
  // along the ground, its travel can meet a far stiffer one than its fall.
  const Eigen::Vector2d incline =
      contact.normal.head<2>() / -contact.normal.z() - node.gradient.cast<double>();
  const double gain = std::min(scm_tuning.most_travel_gain, 0.5 / incline.squaredNorm());
  const double extra =
      std::min(material_.stiffness - springs.stiffness, gain * springs.critical_stiffness);
  const double rise = springs.stiffness * (node.pressed - height) +
                      extra * incline.dot(contact.travel.head<2>()) * seconds;
  node.pressure = std::clamp(node.pressure + rise * node.cosine, 0.0, contact.yield_pressure);
  node.pressed = height;
  node.rest = std::min(height + node.pressure / (springs.stiffness * node.cosine), node.virgin);
  node.step = pressing.step;

  const double sinking = contact.velocity.dot(contact.normal);
  // The material's damper acts through a spring that the body can follow.
  const double lag =
      material_.damping / (scm_tuning.damper_share * springs.critical_stiffness * seconds);
  node.viscous_pressure = (lag * node.viscous_pressure + material_.damping * sinking) / (1 + lag);
  // A body whose motion is given needs no damper of ours, but must not be borne by what it leaves.
  const double damped = std::min(springs.stiffness, springs.critical_stiffness) * seconds *
                        (pressing.coupled.mobility().is_free() ? sinking : std::min(sinking, 0.0));
  return std::max(std::min(node.pressure + damped, contact.yield_pressure) + node.viscous_pressure,
                  0.0);
}

// The slip builds up on the body's surface, which carries it from node to node. Janosi's law gives
// the peak, and below that the soil is elastic.
Vector ContactLaw::shear_at(const Contact& contact, const Springs& springs, double seconds) const {
  const Vector& normal = contact.normal;
  const Vector sliding = contact.velocity - contact.velocity.dot(normal) * normal;
  const Eigen::Vector4d carried = contact.footprint.shear_near(
      contact.touch, contact.velocity.head<2>() * (-seconds / spacing_));
  Vector shear = carried.head<3>() - carried.head<3>().dot(normal) * normal +
                 sliding * (seconds / springs.shear_modulus);
  double peak = carried.w();
  if (const double trial = shear.norm(); trial > peak) {
    peak = 1 - (1 - peak) * std::exp(peak - trial);
    shear *= peak / trial;
  }
  contact.touch.node->shear << shear.cast<float>(), static_cast<float>(peak);
  // That law does not damp a small sway, which would rock a body deeper.
  const double speed = sliding.norm();
  if (speed == 0) return shear;
  return shear + std::min(speed * springs.sway_damping, scm_tuning.most_sway_damping) *
                     (sliding / speed - shear);
}

double ContactLaw::press(std::span<const Footprint> footprints, const Pressing& pressing,
                         Wrench& load) {
  contacts_.clear();
  for (const Footprint& footprint : footprints) add_contacts(footprint, pressing.body);
  if (contacts_.empty()) return HUGE_VAL;
  const Springs springs = springs_for(pressing);
  Loads loads;
  for (const Contact& contact : contacts_) {
    const double pressure = pressure_at(contact, springs, pressing);
    const Vector shear = shear_at(contact, springs, pressing.seconds);
    if (pressure == 0) continue;
    const Vector arm = contact.touch.point - pressing.body.position();
    loads.pressure.add(-contact.area * pressure * contact.normal, arm);
    loads.friction.add(-contact.area * pressure * friction_ * shear, arm);
    loads.cohesion.add(-contact.area * material_.cohesion * shear, arm);
  }
  const double share = springs.critical_stiffness < material_.stiffness
                           ? share_without_rebound(loads, pressing.coupled, pressing.seconds)
                           : 1;
  load = loads.cohesion.plus(loads.pressure.plus(loads.friction), share);
  return pressing.seconds * std::sqrt(springs.critical_stiffness / springs.stiffness);
}

double ContactLaw::stable_coupling(double mass, double area) const {
  require_positive("mass", mass);
  require_positive("area", area);
  const double modulus = std::abs(material_.k_phi + 2 * material_.k_c / std::sqrt(area));
  const double enough = modulus * std::pow(spacing_, material_.n - 1) / scm_tuning.unfelt_rebound;
  // A push at a body's rim moves that some times more than one at its middle.
  const double in_shear = 4 * material_.cohesion / material_.shear_modulus;
  return std::sqrt(mass / (area * std::max(std::min(material_.stiffness, enough), in_shear)));
}

}  // namespace chronofleet::detail::soil
