#pragma once

#include <algorithm>

#include "soil/solid.hpp"

namespace chronofleet::detail::soil {

/// A load or its impulse. The torque is about the body's position.
struct Wrench {
  Vector force = Vector::Zero();
  Vector torque = Vector::Zero();
  /// Of contact. Over several steps, the greatest.
  double area = 0;

  CHRONOFLEET_HD void add(const Vector& own, const Vector& arm) {
    force += own;
    torque += arm.cross(own);
  }
  CHRONOFLEET_HD Wrench& operator+=(const Wrench& other) {
    force += other.force;
    torque += other.torque;
    area += other.area;
    return *this;
  }
  /// With the area of this one.
  [[nodiscard]] Wrench plus(const Wrench& other, double times = 1) const {
    return {force + times * other.force, torque + times * other.torque, area};
  }
  [[nodiscard]] double dot(const Twist& twist) const {
    return force.dot(twist.linear) + torque.dot(twist.angular);
  }
  [[nodiscard]] BodyLoad as_load() const {
    return {{force.x(), force.y(), force.z()}, {torque.x(), torque.y(), torque.z()}};
  }
};

/// How a body would answer a load if nothing else held it. Joints can only make it answer less.
class Mobility {
 public:
  /// Throws InputError.
  explicit Mobility(const BodyState& state);

  [[nodiscard]] bool is_free() const { return per_mass_ > 0; }
  /// One over the mass that a push along `direction` feels, at `arm` from the body's position.
  [[nodiscard]] double at(const Vector& arm, const Vector& direction) const {
    return per_mass_ + per_inertia_ * (arm - centre_).cross(direction).squaredNorm();
  }
  /// The most of that in any direction.
  [[nodiscard]] double at(const Vector& arm) const {
    return per_mass_ + per_inertia_ * (arm - centre_).squaredNorm();
  }
  [[nodiscard]] Twist response(const Wrench& impulse) const;

 private:
  double per_mass_ = 0, per_inertia_ = 0;
  Vector centre_ = Vector::Zero();
};

/// What a soil remembers of a body's last steps, which another program takes.
class CoupledBody {
 public:
  /// The soil's spacing sets how far, and gravity how fast, a body may be off without harm.
  CoupledBody(double spacing, double gravity);

  /// Before each step. Throws std::runtime_error if the last ones were too long, and threw or shook
  /// it. Length alone proves nothing, since a joint or a motor may hold a light body.
  void begin(const BodyState& state);
  /// `load` is the mean. `longest` is a step that would have been safe; `too_long` says that this
  /// one may not be.
  void end(double seconds, const Wrench& load, double longest, bool too_long);

  [[nodiscard]] const Mobility& mobility() const { return mobility_; }
  [[nodiscard]] const Twist& velocity() const { return velocity_; }
  /// The acceleration that all but the soil gave it in the last step.
  [[nodiscard]] const Twist& other_acceleration() const { return other_acceleration_; }
  /// How it has lately answered changes in its load: 1 as a free body would, and 0 not at all.
  [[nodiscard]] double freedom() const {
    return expected_ > 0 ? std::clamp(answered_ / expected_, 0.0, 1.0) : 1;
  }

 private:
  void add_work(const Twist& after);
  void check(const Twist& after) const;

  double spacing_, jitter_;
  double mass_ = 0;
  Mobility mobility_{BodyState()};
  Twist velocity_, acceleration_, other_acceleration_;
  // Of the last step; 0 seconds before the first.
  double seconds_ = 0, longest_ = 0;
  Wrench load_, load_change_;
  bool too_long_ = false;
  // Something other than gravity and the soil has pushed it, and may be what throws or stops it.
  bool held_ = false;
  // Fading sums, for a regression of the changes in acceleration on those in load.
  double answered_ = 0, expected_ = 0;
  // The work that the soil has taken from it, and given to it, since they met.
  double taken_ = 0, given_ = 0;
  // The share of recent steps that were too long, and in which the force leapt.
  double chatter_ = 0;
};

}  // namespace chronofleet::detail::soil
