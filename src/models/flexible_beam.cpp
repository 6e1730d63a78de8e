#include <chrono/fea/ChElementBeamEuler.h>
#include <chrono/fea/ChMesh.h>
#include <chrono/physics/ChLinkMate.h>
#include <chrono/physics/ChLinkRevolute.h>
#include <chrono/physics/ChSystemSMC.h>
#include <chrono/solver/ChDirectSolverLS.h>

#include <algorithm>
#include <array>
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
using chrono::fea::ChNodeFEAxyzrot;
using std::numbers::pi;

constexpr double max_bend = 0.3;  // Of the length. The episode ends beyond it.

struct BeamSettings {
  double length, thickness, width, modulus, density, damping;
  double hub_inertia, max_torque;
  double target, start_bend, reset_noise;
  int elements;
};

constexpr auto beam_numbers = std::to_array<NumberSetting<BeamSettings>>({
    {"length", &BeamSettings::length, 1, 0.1, 10, "m", "from the hub's axis to the tip"},
    {"thickness", &BeamSettings::thickness, 0.003, 5e-4, 0.1, "m", "in the direction of bending"},
    {"width", &BeamSettings::width, 0.04, 0.005, 0.5, "m", "along the hub's axis"},
    {"modulus", &BeamSettings::modulus, 210e9, 1e8, 1e12, "Pa",
     "Young's modulus; steel's by default"},
    {"density", &BeamSettings::density, 7850, 100, 25000, "kg/m^3", "steel's by default"},
    {"damping", &BeamSettings::damping, 2e-4, 0, 0.1, "s",
     "the material's damping over its stiffness"},
    {"hub_inertia", &BeamSettings::hub_inertia, 0.1, 1e-3, 1e6, "kg m^2",
     "a large one clamps the beam"},
    {"max_torque", &BeamSettings::max_torque, 2, 0, 1000, "N m", "on the hub, for an action of 1"},
    {"target", &BeamSettings::target, 0.8, -pi / 2, pi / 2, "rad",
     "the bearing to point the beam at"},
    {"start_bend", &BeamSettings::start_bend, 0, -0.2, 0.2, "",
     "the tip's deflection over the length"},
    {"reset_noise", &BeamSettings::reset_noise, 0.05, 0, 0.1, "",
     "largest random change to the hub's angle and to start_bend"},
});

// Sideways from where a rigid beam would be.
struct Deflection {
  double offset, speed;
};

std::shared_ptr<chrono::fea::ChBeamSectionEuler> make_section(const BeamSettings& settings) {
  const double area = settings.thickness * settings.width;
  const double weak = area * settings.thickness * settings.thickness / 12;
  const double strong = area * settings.width * settings.width / 12;
  auto section = chrono_types::make_shared<chrono::fea::ChBeamSectionEulerAdvancedGeneric>();
  section->SetBendingRigidityZ(settings.modulus * weak);
  section->SetBendingRigidityY(settings.modulus * strong);
  section->SetTorsionRigidityX(settings.modulus * 4 * weak / 2.6);  // Of a thin strip.
  // With the true stiffness along it, Newton's method fails once the beam swings. This much still
  // makes stretching 1,000 times as hard as bending.
  section->SetAxialRigidity(settings.modulus *
                            std::min(area, 3000 * weak / (settings.length * settings.length)));
  section->SetMassPerUnitLength(settings.density * area);
  section->SetInertiaJxxPerUnitLength(settings.density * (weak + strong));
  section->SetArtificialJyyJzzFactor(1e-6);  // Chrono's default lowers the frequencies.
  section->SetRayleighDamping(settings.damping);
  return section;
}

// The beam is clamped to a hub that turns about the vertical, so gravity plays no part.
class BeamRig {
 public:
  BeamRig(const BeamSettings& settings, double angle, double bend) : length_(settings.length) {
    system_.SetGravitationalAcceleration(chrono::VNULL);
    const auto solver = chrono_types::make_shared<chrono::ChSolverSparseLU>();
    solver->LockSparsityPattern(true);
    system_.SetSolver(solver);
    // Implicit Euler would damp the beam more than any policy could.
    const auto stepper = chrono_types::make_shared<chrono::ChTimestepperHHT>(&system_);
    stepper->SetStepControl(false);
    stepper->SetAbsTolerances(1e-3, HUGE_VAL);  // For the accelerations, and the joints' forces.
    system_.SetTimestepper(stepper);

    const auto stand = chrono_types::make_shared<ChBody>();
    stand->SetFixed(true);
    system_.AddBody(stand);
    hub_->SetInertiaXX(ChVector3d(settings.hub_inertia));
    hub_->SetRot(chrono::QuatFromAngleZ(angle));
    hub_->AddAccumulator();
    system_.AddBody(hub_);
    const auto bearing = chrono_types::make_shared<chrono::ChLinkRevolute>();
    bearing->Initialize(stand, hub_, chrono::ChFramed());
    system_.AddLink(bearing);

    add_beam(settings);
    const auto clamp = chrono_types::make_shared<chrono::ChLinkMateFix>();
    clamp->Initialize(nodes_.front(), hub_);
    system_.AddLink(clamp);
    // The elements take their shape at the first update as the one free of stress.
    system_.Update();
    bend_beam(bend);
  }

  void twist(double torque) {
    hub_->EmptyAccumulator(0);
    hub_->AccumulateTorque(0, {0, 0, torque}, true);
    system_.ForceUpdate();  // Or the next step would use the torque of the last.
  }

  // Chrono corrupts the heap when it cannot factorise, so a beam that has blown up stays as NaN.
  void advance(double seconds) {
    if (is_whole()) system_.DoStepDynamics(seconds);
    if (!is_whole()) nodes_.back()->SetPos(ChVector3d(std::numeric_limits<double>::quiet_NaN()));
  }

  [[nodiscard]] double angle() const {
    return 2 * std::atan2(hub_->GetRot().e3(), hub_->GetRot().e0());
  }
  [[nodiscard]] double spin() const { return hub_->GetAngVelLocal().z(); }
  [[nodiscard]] Deflection middle() const { return deflection(*nodes_[nodes_.size() / 2]); }
  [[nodiscard]] Deflection tip() const { return deflection(*nodes_.back()); }
  [[nodiscard]] Point3 position(int node) const {
    return nodes_[static_cast<std::size_t>(node)]->GetPos().eigen();
  }

  [[nodiscard]] SystemState whole_state() {
    std::vector<chrono::ChFrameMoving<>*> frames{hub_.get()};
    for (const auto& node : nodes_) frames.push_back(node.get());
    return {system_, std::move(frames)};
  }

 private:
  [[nodiscard]] bool is_whole() const {
    return std::ranges::all_of(nodes_, [this](const auto& node) {
      return node->GetPos().Length() < 2 * length_ && node->GetAngVelLocal().Length() < 1e6;
    });
  }

  void add_beam(const BeamSettings& settings) {
    const auto section = make_section(settings);
    const auto mesh = chrono_types::make_shared<chrono::fea::ChMesh>();
    mesh->SetAutomaticGravity(false);
    for (int i = 0; i <= settings.elements; ++i) {
      const ChVector3d along(settings.length * i / settings.elements, 0, 0);
      const auto node = chrono_types::make_shared<ChNodeFEAxyzrot>(
          chrono::ChFramed(hub_->TransformPointLocalToParent(along), hub_->GetRot()));
      mesh->AddNode(node);
      if (i > 0) {
        const auto element = chrono_types::make_shared<chrono::fea::ChElementBeamEuler>();
        element->SetNodes(nodes_.back(), node);
        element->SetSection(section);
        mesh->AddElement(element);
      }
      nodes_.push_back(node);
    }
    system_.AddMesh(mesh);
  }

  // As a force on the tip would, and with no stretch, which would ring.
  void bend_beam(double bend) {
    const auto elements = static_cast<double>(nodes_.size() - 1);
    const auto heading = [&](double node) {
      const double part = node / elements;
      return chrono::QuatFromAngleZ(angle() + 1.5 * bend * part * (2 - part));
    };
    for (std::size_t i = 1; i < nodes_.size(); ++i) {
      const auto node = static_cast<double>(i);
      nodes_[i]->SetPos(nodes_[i - 1]->GetPos() +
                        heading(node - 0.5).GetAxisX() * length_ / elements);
      nodes_[i]->SetRot(heading(node));
    }
  }

  [[nodiscard]] Deflection deflection(const ChNodeFEAxyzrot& node) const {
    const ChVector3d local = hub_->TransformPointParentToLocal(node.GetPos());
    return {local.y(),
            hub_->TransformDirectionParentToLocal(node.GetPosDt()).y() - spin() * local.x()};
  }

  double length_;
  chrono::ChSystemSMC system_;
  std::shared_ptr<ChBody> hub_ = chrono_types::make_shared<ChBody>();
  std::vector<std::shared_ptr<ChNodeFEAxyzrot>> nodes_;
};

class FlexibleBeam final : public Task {
 public:
  [[nodiscard]] TaskInfo info() const override {
    TaskInfo info{
        .description = "Turn a springy beam to a bearing by its hub, and stop it vibrating.",
        .version = "1",
        .parameters = describe(beam_numbers),
        .measures = {{"tip_x", "m", "the tip's position, with the hub at the origin"},
                     {"tip_y", "m", "the same, across"},
                     {"deflection", "m", "of the tip from where a rigid beam's would be"},
                     {"miss", "m", "from the tip to its target"}},
        .control_step = 0.02,
        .substeps = 2,
        .max_episode_steps = 250};
    info.parameters.push_back({"elements", 8, "", "Euler-Bernoulli elements along the beam"});
    return info;
  }
  [[nodiscard]] Box observation_space() const override {
    return Box::symmetric(6, std::numeric_limits<float>::max());
  }
  [[nodiscard]] Box action_space() const override { return Box::symmetric(1, 1); }

  void build(const Parameters& parameters) override {
    settings_ = read_numbers(beam_numbers, parameters);
    settings_.elements = read_count(parameters, "elements", 2, 100);
  }

  void reset(std::uint32_t seed, const Parameters& /*parameters*/) override {
    ResetNoise noise(seed, settings_.reset_noise);
    const double angle = noise.draw();
    rig_.emplace(settings_, angle, settings_.start_bend + noise.draw());
  }

  void apply(std::span<const float> action) override {
    effort_ = action[0];
    rig_->twist(settings_.max_torque * effort_);
  }
  void advance(double seconds) override { rig_->advance(seconds); }

  void observe(std::span<float> observation) override {
    auto out = observation.begin();
    *out++ = static_cast<float>(rig_->angle() - settings_.target);
    *out++ = static_cast<float>(rig_->spin());
    for (const Deflection& deflection : {rig_->middle(), rig_->tip()}) {
      *out++ = static_cast<float>(10 * deflection.offset / settings_.length);
      *out++ = static_cast<float>(deflection.speed / settings_.length);
    }
  }

  double reward() override {
    const double bend = rig_->tip().offset / settings_.length;
    return std::exp(-4 * miss() / settings_.length - 100 * bend * bend - 0.05 * effort_ * effort_);
  }

  bool terminated() override {
    return std::abs(rig_->tip().offset) > max_bend * settings_.length ||
           std::abs(rig_->angle()) > pi;
  }

  void measure(std::span<double> measures) override {
    std::ranges::copy(std::array{tip().x(), tip().y(), rig_->tip().offset, miss()},
                      measures.begin());
  }

  Image render() override {
    const double length = settings_.length;
    const double floor = -0.2 * length;
    const Point3 drop(0, 0, floor);
    Scene scene{.eye = length * Point3(-0.55, -1.35, 1.55),
                .focus = length * Point3(0.38, 0.08, -0.08),
                .ground = [floor](double, double) { return floor; },
                .is_level = true,
                .tile = length / 4};
    scene.solids = {rod(drop, drop / 4, 0.035 * length, charcoal),
                    block(length * Point3(0.045, 0.03, 0.025), 0.02 * length, blue)
                        .moved(Eigen::Affine3d(Eigen::AngleAxisd(rig_->angle(), Point3::UnitZ()))),
                    rod(goal() + drop, goal() + drop / 3, 0.006 * length, steel),
                    ball(goal() + drop / 3, 0.025 * length, green)};
    // Thicker than it is, or it would be less than a pixel.
    for (int i = 0; i < settings_.elements; ++i) {
      const Point3 chord = rig_->position(i + 1) - rig_->position(i);
      scene.solids.push_back(block({chord.norm() / 2, settings_.thickness / 2, settings_.width / 2},
                                   0.005 * length, orange)
                                 .moved(Eigen::Translation3d(rig_->position(i) + chord / 2) *
                                        Eigen::Affine3d(Eigen::AngleAxisd(
                                            std::atan2(chord.y(), chord.x()), Point3::UnitZ()))));
    }
    return draw(scene);
  }

  std::vector<double> save_state() override { return rig_->whole_state().save(); }
  void restore_state(std::span<const double> state) override { rig_->whole_state().restore(state); }

 private:
  [[nodiscard]] Point3 tip() const { return rig_->position(settings_.elements); }
  [[nodiscard]] Point3 goal() const {
    return settings_.length * Point3(std::cos(settings_.target), std::sin(settings_.target), 0);
  }
  [[nodiscard]] double miss() const { return (tip() - goal()).norm(); }

  BeamSettings settings_{};
  std::optional<BeamRig> rig_;
  double effort_ = 0;
};

CHRONOFLEET_TASK(FlexibleBeam, FlexibleBeam);

}  // namespace
}  // namespace chronofleet::detail
