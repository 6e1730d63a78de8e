#include <algorithm>
#include <array>
#include <chronofleet/task.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <optional>

#include "models/quadruped/rig.hpp"
#include "models/reset_noise.hpp"
#include "models/settings.hpp"
#include "models/soil_device.hpp"

namespace chronofleet::detail {
namespace {

using std::numbers::pi;

constexpr double radians_an_action = 0.25;
constexpr float max_action = 6;
constexpr double wanted_height = 0.3;  // m

constexpr auto quadruped_numbers = std::to_array<NumberSetting<QuadrupedSettings>>({
    {"command_x", &QuadrupedSettings::command_x, 0.5, -5, 5, "m/s", "commanded speed forward"},
    {"command_y", &QuadrupedSettings::command_y, 0, -5, 5, "m/s", "commanded speed to the left"},
    {"command_yaw", &QuadrupedSettings::command_yaw, 0, -10, 10, "rad/s",
     "commanded turn to the left"},
    {"roughness", &QuadrupedSettings::roughness, 0.015, 0, 0.05, "m",
     "rough ground's largest rise or dip"},
    {"friction", &QuadrupedSettings::friction, 0.9, 0, 2, "", "between the feet and the ground"},
    {"payload", &QuadrupedSettings::payload, 0, 0, 20, "kg",
     "carried at the trunk's centre of mass"},
    {"reset_noise", &QuadrupedSettings::reset_noise, 0.05, 0, 0.5, "rad",
     "largest random change to each joint at the start"},
    {"max_tilt", &QuadrupedSettings::max_tilt, pi / 18, 0.01, pi / 2, "rad",
     "the episode ends when roll or pitch passes it"},
    {"trot_reward", &QuadrupedSettings::trot_reward, 0, 0, 10, "1/s",
     "for lifting a diagonal pair of feet"},
    {"soil_spacing", &QuadrupedSettings::soil_spacing, 0.02, 0.002, 0.04, "m",
     "between the soil's particles; a height field's nodes are half as far apart"},
    {"soil_k_phi", &QuadrupedSettings::soil_k_phi, 4e6, 1e5, 1e9, "Pa/m",
     "scm: the pressure at which it yields, over the sinkage"},
    {"soil_cohesion", &QuadrupedSettings::soil_cohesion, 20000, 0, 1e6, "Pa",
     "its shear strength at no pressure"},
});

double squared(double value) { return value * value; }

// The larger of roll and pitch.
double tilt(const QuadrupedReading& now) {
  return std::max(std::abs(std::atan2(now.down.y(), -now.down.z())),
                  std::abs(std::asin(std::clamp(now.down.x(), -1.0, 1.0))));
}

// Up to 1 as one diagonal pair of feet rises clear of the other, and negative for a bound or a
// pace.
double trot(const QuadrupedReading& now) {
  constexpr double full_lift = 0.05;  // m
  const auto [low, high] = std::minmax(now.soles[0], now.soles[3]);
  const auto [other_low, other_high] = std::minmax(now.soles[1], now.soles[2]);
  return std::clamp(std::max(low - other_high, other_low - high) / full_lift, -1.0, 1.0);
}

class Quadruped final : public Task {
 public:
  [[nodiscard]] TaskInfo info() const override {
    TaskInfo info{
        .description = "A Go2 quadruped that is to walk at a commanded velocity.",
        .version = "1",
        .parameters = describe(quadruped_numbers),
        .measures = {{"forward_speed", "m/s", "of the base, in the trunk's frame"},
                     {"side_speed", "m/s", "the same, to the left"},
                     {"vertical_speed", "m/s", "the same, upward"},
                     {"yaw_rate", "rad/s", "about the trunk's own vertical"},
                     {"tracking_error", "m/s", "distance from the commanded planar velocity"},
                     {"height", "m", "of the base above the ground"},
                     {"tilt", "rad", "the larger of roll and pitch"},
                     {"foot_force", "N", "upward on all the feet, over the control step"},
                     {"sinkage", "m", "of the deepest foot below the surface"},
                     {"torque", "N m", "the largest of the motors'"}},
        .control_step = 0.02,
        .substeps = 4,
        .max_episode_steps = 1000};
    info.parameters.insert(
        info.parameters.end(),
        {{"terrain", "flat", "",
          "flat, rough (rigid bumps, new at each reset), soil (SPH) or scm (a height field)"},
         {"contact", "nsc", "", "nsc (rigid) or smc (springs, which need a shorter step)"},
         {"solver", "psor", "", "psor or barzilai-borwein"},
         {"iterations", 8, "", "of the solver in each physics step"},
         device_parameter()});
    return info;
  }
  [[nodiscard]] Box observation_space() const override {
    return Box::symmetric(9 + 3 * go2::joints, std::numeric_limits<float>::max());
  }
  [[nodiscard]] Box action_space() const override {
    return Box::symmetric(go2::joints, max_action);
  }

  void build(const Parameters& parameters) override {
    settings_ = read_numbers(quadruped_numbers, parameters);
    settings_.terrain =
        static_cast<Terrain>(read_choice(parameters, "terrain", {"flat", "rough", "soil", "scm"}));
    settings_.device = read_device(parameters, settings_.terrain == Terrain::soil);
    settings_.contact = static_cast<Contact>(read_choice(parameters, "contact", {"nsc", "smc"}));
    settings_.solver =
        static_cast<Solver>(read_choice(parameters, "solver", {"psor", "barzilai-borwein"}));
    settings_.iterations = read_count(parameters, "iterations", 1, 10'000);
  }

  void reset(std::uint32_t seed, const Parameters& /*parameters*/) override {
    ResetNoise noise(seed, settings_.reset_noise);
    go2::JointValues angles;
    for (std::size_t i = 0; i < go2::joints; ++i) angles[i] = go2::joint(i).stance + noise.draw();
    rig_.emplace(settings_, angles, seed);
    action_ = {};
    elapsed_ = foot_impulse_ = 0;
    reading_.reset();
  }

  // A real robot's servos get an action one control step after the observation that led to it.
  void apply(std::span<const float> action) override {
    action_change_ = 0;
    for (std::size_t i = 0; i < go2::joints; ++i) {
      targets_[i] = go2::joint(i).stance + radians_an_action * action_[i];
      action_change_ += squared(action[i] - action_[i]);
      action_[i] = action[i];
    }
    elapsed_ = foot_impulse_ = 0;
  }

  void advance(double seconds) override {
    foot_impulse_ += seconds * rig_->advance(targets_, seconds);
    elapsed_ += seconds;
    reading_.reset();
  }

  void observe(std::span<float> observation) override {
    const QuadrupedReading& now = reading();
    auto out = observation.begin();
    const auto put = [&out](double value) { *out++ = static_cast<float>(value); };
    for (const double spin : now.spin) put(0.25 * spin);
    for (const double down : now.down) put(down);
    put(2 * settings_.command_x);
    put(2 * settings_.command_y);
    put(0.25 * settings_.command_yaw);
    for (std::size_t i = 0; i < go2::joints; ++i) put(now.angles[i] - go2::joint(i).stance);
    for (const double speed : now.speeds) put(0.05 * speed);
    for (const double action : action_) put(action);
  }

  double reward() override {
    const QuadrupedReading& now = reading();
    double posture = 0;
    for (std::size_t i = 0; i < go2::joints; ++i)
      posture += std::abs(now.angles[i] - go2::joint(i).stance);
    return elapsed_ * (std::exp(-squared(tracking_error()) / 0.25) +
                       0.2 * std::exp(-squared(settings_.command_yaw - now.spin.z()) / 0.25) -
                       squared(now.velocity.z()) - 50 * squared(now.height - wanted_height) -
                       0.005 * action_change_ - 0.1 * posture + settings_.trot_reward * trot(now));
  }

  // Only the feet collide, so the episode must end before anything else would.
  bool terminated() override {
    return tilt(reading()) > settings_.max_tilt || reading().clearance < 0;
  }

  void measure(std::span<double> measures) override {
    const QuadrupedReading& now = reading();
    // One physics step's force would be a footfall's spike, or miss it.
    const double foot_force = elapsed_ > 0 ? foot_impulse_ / elapsed_ : 0;
    const auto [least, most] = std::ranges::minmax(now.torques);
    std::ranges::copy(
        std::array{now.velocity.x(), now.velocity.y(), now.velocity.z(), now.spin.z(),
                   tracking_error(), now.height, tilt(now), foot_force,
                   std::max(0.0, -std::ranges::min(now.soles)), std::max(-least, most)},
        measures.begin());
  }

  Image render() override { return draw(rig_->scene()); }

 private:
  const QuadrupedReading& reading() {
    if (!reading_) reading_ = rig_->reading();
    return *reading_;
  }

  double tracking_error() {
    return std::hypot(reading().velocity.x() - settings_.command_x,
                      reading().velocity.y() - settings_.command_y);
  }

  QuadrupedSettings settings_{};
  std::optional<QuadrupedRig> rig_;
  std::optional<QuadrupedReading> reading_;
  go2::JointValues action_{};
  go2::JointValues targets_{};
  double action_change_ = 0;
  // Since the last action.
  double elapsed_ = 0;
  double foot_impulse_ = 0;
};

CHRONOFLEET_TASK(Quadruped, Quadruped);

}  // namespace
}  // namespace chronofleet::detail
