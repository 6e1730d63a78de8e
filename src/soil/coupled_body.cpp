#include "soil/coupled_body.hpp"

#include "soil/checks.hpp"

namespace chronofleet::detail::soil {
namespace {

// These checks are our own.
struct CouplingTuning {
  double fading = 0.8;         // Of what a body's answers have shown, in each step.
  double least_hold = 0.1;     // Of the soil's push, with half of gravity: more is another's doing.
  double jitter = 0.2;         // A body that settles moves at this times sqrt(g spacing).
  double most_returned = 0.5;  // Of the work that it has done on the soil.
  double most_overrun = 0.25;  // Spacings, in the step before one that stops it.
  double chatter_memory = 40;  // Steps.
  double most_chatter = 0.4;
};
constexpr CouplingTuning coupling;

}  // namespace

Mobility::Mobility(const BodyState& state) {
  if (!state.mass) return;
  require_positive("mass", *state.mass);
  per_mass_ = 1 / *state.mass;
  // Chrono lets a body that joints keep from turning have no inertia.
  if (state.inertia.value_or(0) > 0) per_inertia_ = 1 / *state.inertia;
  if (state.centre_of_mass) centre_ = to_vector(*state.centre_of_mass) - to_vector(state.position);
}

Twist Mobility::response(const Wrench& impulse) const {
  const Vector spin = per_inertia_ * (impulse.torque - centre_.cross(impulse.force));
  return {per_mass_ * impulse.force - spin.cross(centre_), spin};
}

CoupledBody::CoupledBody(double spacing, double gravity)
    : spacing_(spacing), jitter_(coupling.jitter * std::sqrt(std::max(gravity, 1.0) * spacing)) {}

void CoupledBody::begin(const BodyState& state) {
  const Twist velocity{to_vector(state.velocity), to_vector(state.angular_velocity)};
  other_acceleration_ = {};
  if (seconds_ > 0 && mobility_.is_free()) {
    const Twist acceleration = Twist().plus(velocity.plus(velocity_, -1), 1 / seconds_);
    answered_ =
        coupling.fading * answered_ + load_change_.dot(acceleration.plus(acceleration_, -1));
    expected_ = coupling.fading * expected_ + load_change_.dot(mobility_.response(load_change_));
    acceleration_ = acceleration;
    other_acceleration_ = acceleration.plus(mobility_.response(load_), -1);
    const Vector gravity = to_vector(state.gravity.value_or(Vector3()));
    const Vector pushed = load_.force / mass_;
    held_ = held_ || (other_acceleration_.linear - gravity).norm() >
                         0.5 * gravity.norm() + coupling.least_hold * pushed.norm();
    add_work(velocity);
    if (too_long_) check(velocity);
  }
  velocity_ = velocity;
  mass_ = state.mass.value_or(0);
  mobility_ = Mobility(state);
}

void CoupledBody::end(double seconds, const Wrench& load, double longest, bool too_long) {
  load_change_ = seconds_ > 0 ? load.plus(load_, -1) : Wrench();
  const bool leapt =
      load_change_.force.norm() > 0.5 * std::max(load.force.norm(), load_.force.norm());
  // A step in the air says nothing of its own, so it counts with the one before.
  chatter_ += ((leapt && (too_long || too_long_) ? 1 : 0) - chatter_) / coupling.chatter_memory;
  too_long_ = too_long;
  seconds_ = seconds;
  load_ = load;
  longest_ = longest;
}

// The velocity changes evenly over a step, so the power does too, and may change its sign.
void CoupledBody::add_work(const Twist& after) {
  if (load_.force.isZero(0)) taken_ = given_ = 0;
  const double first = seconds_ * load_.dot(velocity_), last = seconds_ * load_.dot(after);
  const double span = 2 * (std::abs(first) + std::abs(last));
  if (span == 0) return;
  taken_ += std::pow(std::min(first, 0.0) + std::min(last, 0.0), 2) / span;
  given_ += std::pow(std::max(first, 0.0) + std::max(last, 0.0), 2) / span;
}

void CoupledBody::check(const Twist& after) const {
  const Vector inward = -load_.force.normalized();
  const double came = velocity_.linear.dot(inward);
  const char* fault = nullptr;
  if (!held_ && given_ > coupling.most_returned * taken_ + mass_ * jitter_ * jitter_ / 2) {
    fault = "threw off";
  } else if (!held_ && came * seconds_ > coupling.most_overrun * spacing_ &&
             after.linear.dot(inward) < 0.1 * came) {
    fault = "abruptly stopped";
  } else if (chatter_ > coupling.most_chatter) {
    fault = "keeps shaking";
  }
  if (fault == nullptr) return;
  throw std::runtime_error(fmt::format(
      "the soil went unstable: with steps of {:.3g} s, it {} a body of {:.3g} kg. Shorten the "
      "step to {:.2g} s or less: see stable_coupling.",
      seconds_, fault, mass_, longest_));
}

}  // namespace chronofleet::detail::soil
