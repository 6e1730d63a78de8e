#include <chrono/physics/ChLinkMate.h>
#include <chrono/physics/ChLinkRevolute.h>
#include <chrono/physics/ChSystemNSC.h>

#include <algorithm>
#include <array>
#include <chronofleet/profile.hpp>
#include <chronofleet/task.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <optional>

#include "models/reset_noise.hpp"
#include "models/settings.hpp"
#include "models/system_state.hpp"
#include "render/scene.hpp"

namespace chronofleet::detail {
namespace {

using chrono::ChBody;
using chrono::ChVector3d;
using std::numbers::pi;

struct CartPoleSettings {
  double cart_mass, pole_mass, pole_length, max_force;
  double start_angle, start_spin, reset_noise;
  double max_angle, max_position;
};

constexpr auto cart_pole_numbers = std::to_array<NumberSetting<CartPoleSettings>>({
    {"cart_mass", &CartPoleSettings::cart_mass, 1, 0.1, 100, "kg", "of the cart alone"},
    {"pole_mass", &CartPoleSettings::pole_mass, 0.1, 0.01, 10, "kg", "of the pole, a uniform rod"},
    {"pole_length", &CartPoleSettings::pole_length, 1, 0.1, 10, "m", "from the hinge to the tip"},
    {"max_force", &CartPoleSettings::max_force, 10, 0, 1000, "N",
     "on the cart, for an action of 1"},
    {"start_angle", &CartPoleSettings::start_angle, 0, -2 * pi, 2 * pi, "rad",
     "0 is upright, and pi hangs down"},
    {"start_spin", &CartPoleSettings::start_spin, 0, -20, 20, "rad/s",
     "of the pole at the start, as from a push"},
    {"reset_noise", &CartPoleSettings::reset_noise, 0.05, 0, 1, "",
     "largest random change to each observation at the start"},
    {"max_angle", &CartPoleSettings::max_angle, 12 * pi / 180, 0.01, 2 * pi, "rad",
     "the episode ends beyond it; pi or more allows a swing-up"},
    {"max_position", &CartPoleSettings::max_position, 2.4, 0.1, 1000, "m",
     "the episode ends beyond it"},
});

// The cart runs along x, z is up, and a positive angle leans the pole towards +x.
struct CartPoleState {
  double position, speed, angle, spin;
};

class CartPoleRig {
 public:
  CartPoleRig(const CartPoleSettings& settings, const CartPoleState& start)
      : length_(settings.pole_length) {
    system_.SetGravitationalAcceleration({0, 0, -9.81});
    system_.SetSolverType(chrono::ChSolver::Type::PSOR);
    system_.GetSolver()->AsIterative()->SetMaxIterations(30);
    system_.GetSolver()->AsIterative()->EnableWarmStart(true);

    const auto track = chrono_types::make_shared<ChBody>();
    track->SetFixed(true);
    system_.AddBody(track);

    const ChVector3d hinge(start.position, 0, 0);
    cart_->SetMass(settings.cart_mass);
    cart_->SetPos(hinge);
    cart_->SetPosDt({start.speed, 0, 0});
    cart_->AddAccumulator();
    system_.AddBody(cart_);

    const double length = settings.pole_length;
    const ChVector3d spin(0, start.spin, 0);
    const ChVector3d arm = ChVector3d(std::sin(start.angle), 0, std::cos(start.angle)) * length / 2;
    pole_->SetMass(settings.pole_mass);
    pole_->SetInertiaXX(ChVector3d(settings.pole_mass * length * length / 12));
    pole_->SetPos(hinge + arm);
    pole_->SetRot(chrono::QuatFromAngleY(start.angle));
    pole_->SetPosDt(cart_->GetPosDt() + spin.Cross(arm));
    pole_->SetAngVelParent(spin);
    pole_->AddAccumulator();
    system_.AddBody(pole_);

    // A Chrono joint acts along or about its frame's z.
    const auto slide = chrono_types::make_shared<chrono::ChLinkMatePrismatic>();
    slide->Initialize(cart_, track, chrono::ChFramed(hinge, chrono::QuatFromAngleY(pi / 2)));
    system_.AddLink(slide);
    const auto pivot = chrono_types::make_shared<chrono::ChLinkRevolute>();
    pivot->Initialize(cart_, pole_, chrono::ChFramed(hinge, chrono::QuatFromAngleX(pi / 2)));
    system_.AddLink(pivot);
  }

  // Both forces are along the track.
  void push(double force, double on_tip) {
    pole_->EmptyAccumulator(0);
    pole_->AccumulateForce(0, {on_tip, 0, 0},
                           pole_->TransformPointLocalToParent({0, 0, length_ / 2}), false);
    cart_->EmptyAccumulator(0);
    cart_->AccumulateForce(0, {force, 0, 0}, chrono::VNULL, true);
    system_.ForceUpdate();  // Or the next step would use the force of the last.
  }

  void advance(double seconds) { system_.DoStepDynamics(seconds); }

  [[nodiscard]] double time() const { return system_.GetChTime(); }
  [[nodiscard]] SystemState whole_state() { return {system_, {cart_.get(), pole_.get()}}; }

  [[nodiscard]] CartPoleState state() const {
    const ChVector3d along = pole_->GetRotMat().GetAxisZ();
    return {cart_->GetPos().x(), cart_->GetPosDt().x(), std::atan2(along.x(), along.z()),
            pole_->GetAngVelParent().y()};
  }

 private:
  double length_;
  chrono::ChSystemNSC system_;
  std::shared_ptr<ChBody> cart_ = chrono_types::make_shared<ChBody>();
  std::shared_ptr<ChBody> pole_ = chrono_types::make_shared<ChBody>();
};

class CartPole final : public Task {
 public:
  [[nodiscard]] TaskInfo info() const override {
    TaskInfo info{.description = "Balance a pole on a cart, or swing it up, by pushing the cart.",
                  .version = "1",
                  .parameters = describe(cart_pole_numbers),
                  .measures = {{"position", "m", "of the cart"},
                               {"angle", "rad", "of the pole from upright, between -pi and pi"}},
                  .control_step = 0.02,
                  .substeps = 2,
                  .max_episode_steps = 500};
    info.parameters.push_back(
        {"push", Profile(0.0).value(), "N", "on the pole's tip, along the track: a profile"});
    return info;
  }
  [[nodiscard]] Box observation_space() const override {
    return Box::symmetric(4, std::numeric_limits<float>::max());
  }
  [[nodiscard]] Box action_space() const override { return Box::symmetric(1, 1); }

  void build(const Parameters& parameters) override {
    settings_ = read_numbers(cart_pole_numbers, parameters);
    push_ = Profile(parameters.at("push"));
  }

  void reset(std::uint32_t seed, const Parameters& /*parameters*/) override {
    ResetNoise noise(seed, settings_.reset_noise);
    rig_.emplace(settings_, CartPoleState{.position = noise.draw(),
                                          .speed = noise.draw(),
                                          .angle = settings_.start_angle + noise.draw(),
                                          .spin = settings_.start_spin + noise.draw()});
  }

  void apply(std::span<const float> action) override {
    // The time is a sum of steps, and may be rounded to just before a knot.
    rig_->push(settings_.max_force * action[0], push_(rig_->time() + 1e-9));
  }
  void advance(double seconds) override { rig_->advance(seconds); }

  void observe(std::span<float> observation) override {
    const CartPoleState now = rig_->state();
    auto out = observation.begin();
    for (const double value : {now.position, now.speed, now.angle, now.spin})
      *out++ = static_cast<float>(value);
  }

  double reward() override { return (1 + std::cos(rig_->state().angle)) / 2; }

  bool terminated() override {
    const CartPoleState now = rig_->state();
    return std::abs(now.position) > settings_.max_position ||
           std::abs(now.angle) > settings_.max_angle;
  }

  void measure(std::span<double> measures) override {
    const CartPoleState now = rig_->state();
    measures[0] = now.position;
    measures[1] = now.angle;
  }

  Image render() override {
    const CartPoleState now = rig_->state();
    const double length = settings_.pole_length;
    const double reach = settings_.max_position;
    const double floor = -1.15 * length;  // So that a hanging pole clears it.
    // The camera stays with the cart on a track too long to see whole.
    const double middle = now.position - std::clamp(now.position, -1.7 * length, 1.7 * length);
    const Point3 hinge(now.position, -0.11 * length, 0);
    const Point3 tip = hinge + length * Point3(std::sin(now.angle), 0, std::cos(now.angle));
    Scene scene{.eye = Point3(middle, 0, 0) + length * Point3(0.3, -6.2, 1.3),
                .focus = {middle, 0, -0.1 * length},
                .ground = [floor](double, double) { return floor; },
                .is_level = true,
                .tile = length / 2};
    scene.solids = {rod({-reach, 0, 0}, {reach, 0, 0}, 0.02 * length, steel),
                    rod({-reach, 0, floor}, {-reach, 0, 0}, 0.035 * length, charcoal),
                    rod({reach, 0, floor}, {reach, 0, 0}, 0.035 * length, charcoal),
                    block(length * Point3(0.18, 0.05, 0.07), 0.03 * length, blue)
                        .moved(Eigen::Affine3d(Eigen::Translation3d(now.position, 0, 0))),
                    rod(hinge, tip, 0.028 * length, orange),
                    ball(hinge, 0.05 * length, steel)};
    return draw(scene);
  }

  std::vector<double> save_state() override { return rig_->whole_state().save(); }
  void restore_state(std::span<const double> state) override { rig_->whole_state().restore(state); }

 private:
  CartPoleSettings settings_{};
  Profile push_{0.0};
  std::optional<CartPoleRig> rig_;
};

CHRONOFLEET_TASK(CartPole, CartPole);

}  // namespace
}  // namespace chronofleet::detail
