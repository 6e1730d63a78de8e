#pragma once

// Header-only, so that it is compiled with your own Chrono.

#include <chrono/physics/ChBody.h>
#include <chrono/physics/ChSystem.h>

#include <algorithm>
#include <chronofleet/scm_terrain.hpp>
#include <chronofleet/soil.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace chronofleet {

/// Lets Chrono bodies and either soil push on each other. It adds all of the soil's bodies.
class SoilCoupling {
 public:
  /// The soil must outlive it.
  explicit SoilCoupling(DeformableGround& soil) : soil_(soil) {}

  /// The shapes are in the body's reference frame.
  void add_body(chrono::ChBody& body, const std::vector<SoilShape>& shapes) {
    soil_.add_body(shapes, state_of(body));
    bodies_.emplace_back(&body, body.AddAccumulator());
  }

  /// Advances the soil, and loads the bodies for a Chrono step of the same length, which is to
  /// follow.
  void advance(double seconds) {
    states_.clear();
    for (const auto& [body, accumulator] : bodies_) states_.push_back(state_of(*body));
    soil_.advance(seconds, states_);
    for (std::size_t i = 0; i < bodies_.size(); ++i) {
      const auto& [body, accumulator] = bodies_[i];
      const auto& [force, torque] = soil_.body_loads()[i];
      body->EmptyAccumulator(accumulator);
      body->AccumulateForce(accumulator, {force[0], force[1], force[2]},
                            body->GetFrameRefToAbs().GetPos(), false);
      body->AccumulateTorque(accumulator, {torque[0], torque[1], torque[2]}, false);
      // Or Chrono would use the loads that it added up at the end of its last step.
      if (body->GetSystem() != nullptr) body->GetSystem()->ForceUpdate();
    }
  }

 private:
  static BodyState state_of(chrono::ChBody& body) {
    const auto plain = [](const chrono::ChVector3d& v) { return Vector3{v.x(), v.y(), v.z()}; };
    const auto& frame = body.GetFrameRefToAbs();
    const auto& q = frame.GetRot();
    BodyState state{plain(frame.GetPos()),
                    {q.e0(), q.e1(), q.e2(), q.e3()},
                    plain(frame.GetPosDt()),
                    plain(frame.GetAngVelParent())};
    if (!body.IsFixed() && body.GetSystem() != nullptr) {
      state.mass = body.GetMass();
      const chrono::ChVector3d moments = body.GetInertiaXX();
      state.inertia = std::min({moments.x(), moments.y(), moments.z()});
      state.centre_of_mass = plain(body.GetPos());
      state.gravity = plain(body.GetSystem()->GetGravitationalAcceleration());
    }
    return state;
  }

  DeformableGround& soil_;
  /// The bodies must outlive it too.
  std::vector<std::pair<chrono::ChBody*, unsigned>> bodies_;
  std::vector<BodyState> states_;
};

}  // namespace chronofleet
