#include "models/lander_rig.hpp"

#include <chrono/collision/ChCollisionShapeBox.h>
#include <chrono/collision/ChCollisionShapeSphere.h>
#include <chrono/physics/ChLinkDistance.h>
#include <chrono/physics/ChLinkTSDA.h>
#include <chrono/physics/ChSystemNSC.h>
#include <chrono/solver/ChIterativeSolverVI.h>
#include <chrono/utils/ChFilters.h>

#include <algorithm>
#include <array>
#include <chronofleet/soil_coupling.hpp>
#include <cmath>
#include <numbers>
#include <optional>

#include "soil/sph/endless_soil.hpp"

namespace chronofleet::detail {
namespace {

using chrono::ChBody;
using chrono::ChVector3d;

// Metres and kilograms. Heights are above the pads' centres.
constexpr double body_height = 1.2;
constexpr double body_gyration_squared = 400.0 / 825.0;
constexpr double primary_radius = 1.0;
constexpr double secondary_radius = 0.7;
constexpr double secondary_half_width = 0.5;
constexpr double nozzle_drop = 0.8;  // Below the centre of mass.
constexpr double nozzle_radius = 0.4;
constexpr double pad_radius = 0.1;
constexpr double pad_mass = 5;
constexpr double pad_inertia = 1e6;  // So that a pad slides and does not roll.
constexpr double filter_hertz = 30;  // The raw peak of a rigid contact grows as the step shrinks.

}  // namespace

// Elastic up to the yield force, and then crushed for good.
class Honeycomb final : public chrono::ChLinkTSDA::ForceFunctor {
 public:
  explicit Honeycomb(const LanderSettings& settings) : settings_(settings) {}

  double evaluate(double /*time*/, double rest_length, double length, double speed,
                  const chrono::ChLinkTSDA& /*link*/) override {
    return std::min(settings_.fy, settings_.stiffness * (rest_length - length - crush_) -
                                      settings_.damping * speed);
  }

  // Apart from `evaluate`, because Chrono may call that more than once a step.
  void settle(double shortening) {
    crush_ = std::max(crush_, shortening - settings_.fy / settings_.stiffness);
    spring_force_ = settings_.stiffness * (shortening - crush_);
  }

  [[nodiscard]] double spring_force() const { return spring_force_; }
  [[nodiscard]] double crush_energy() const { return settings_.fy * crush_; }
  [[nodiscard]] double spring_energy() const {
    return spring_force_ * spring_force_ / (2 * settings_.stiffness);
  }

 private:
  const LanderSettings& settings_;
  double crush_ = 0;
  double spring_force_ = 0;
};

struct Leg {
  std::shared_ptr<ChBody> pad;
  std::shared_ptr<chrono::ChLinkTSDA> strut;
  std::shared_ptr<Honeycomb> honeycomb;
  ChVector3d start;
  ChVector3d outward;
  ChVector3d last_velocity;

  [[nodiscard]] double shortening() const { return strut->GetRestLength() - strut->GetLength(); }
};

// The ground is the plane z = 0. A slope tilts gravity and the lander instead, downhill along +x.
class LanderRig::System {
 public:
  explicit System(const LanderSettings& settings)
      : settings_(settings),
        level_(chrono::QuatFromAngleY(-settings.slope)),
        up_(level_.Rotate(chrono::VECT_Z)),
        filter_(2, settings.step, filter_hertz) {
    system_.SetCollisionSystemType(chrono::ChCollisionSystem::Type::BULLET);
    system_.SetGravitationalAcceleration(-settings.gravity * up_);
    system_.SetMinBounceSpeed(0.15);  // Chrono 10 leaves it uninitialised, and runs then differ.
    system_.SetSolverType(chrono::ChSolver::Type::PSOR);
    system_.GetSolver()->AsIterative()->SetMaxIterations(50);
    system_.GetSolver()->AsIterative()->EnableWarmStart(true);
    material_->SetFriction(static_cast<float>(settings.friction));
    material_->SetRestitution(0);
    if (on_rigid_ground()) add_ground();
    add_lander();
    if (!on_rigid_ground()) add_soil();
    first_energy_ = mechanical_energy();
    energy_.available = first_energy_;
  }

  void advance() {
    const double step = settings_.step;
    const ChVector3d body_velocity = body_->GetPosDt();
    const double area = std::numbers::pi / 4 * settings_.pad_diameter * settings_.pad_diameter;
    const int parts =
        bed_ ? static_cast<int>(std::ceil(step / bed_->stable_coupling(pad_mass, area))) : 1;
    for (int part = 0; part < parts; ++part) advance_by(step / parts);
    accel_ = filter_.Filter((body_->GetPosDt() - body_velocity).Dot(up_) / step);
  }

  void advance_by(double step) {
    if (bed_) coupling_->advance(step);
    system_.DoStepDynamics(step);
    for (std::size_t index = 0; Leg& leg : legs_) {
      leg.honeycomb->settle(leg.shortening());
      energy_.damping -=
          (leg.strut->GetForce() - leg.honeycomb->spring_force()) * leg.strut->GetVelocity() * step;
      const ChVector3d impulse = leg.pad->GetContactForce() * step;
      const ChVector3d velocity = (leg.pad->GetPosDt() + leg.last_velocity) / 2;
      energy_.impact -= impulse.z() * velocity.z();
      energy_.friction -= impulse.x() * velocity.x() + impulse.y() * velocity.y();
      if (bed_)
        energy_.soil -=
            soil::to_vector(bed_->body_loads()[index++].force).dot(velocity.eigen()) * step;
      leg.last_velocity = leg.pad->GetPosDt();
    }
  }

  [[nodiscard]] LanderReading reading() const {
    const ChVector3d axis = body_->GetRot().GetAxisZ();
    LanderReading reading{.accel = accel_,
                          .stroke = -HUGE_VAL,
                          .slide = -HUGE_VAL,
                          .tilt = std::atan2(axis.Cross(up_).Length(), axis.Dot(up_)),
                          .clearance = body_->GetPos().z() - nozzle_drop * axis.z() -
                                       nozzle_radius * std::hypot(axis.x(), axis.y()),
                          .sinkage = 0};
    for (const Leg& leg : legs_) {
      reading.stroke = std::max(reading.stroke, leg.shortening());
      if (bed_) reading.sinkage = std::max(reading.sinkage, pad_radius - leg.pad->GetPos().z());
      reading.slide = std::max(reading.slide, (leg.pad->GetPos() - leg.start).Dot(leg.outward));
    }
    return reading;
  }

  [[nodiscard]] LanderEnergy energy() const {
    LanderEnergy energy = energy_;
    energy.lost = first_energy_ - mechanical_energy();
    energy.available = std::max(energy.available, std::abs(energy.lost)) + 1;
    for (const Leg& leg : legs_) energy.crush += leg.honeycomb->crush_energy();
    return energy;
  }

 private:
  [[nodiscard]] bool on_rigid_ground() const {
    return settings_.terrain == LanderSettings::Terrain::rigid;
  }

  void add_ground() {
    constexpr double width = 200;
    constexpr double depth = 1;
    const auto ground = chrono_types::make_shared<ChBody>();
    ground->SetFixed(true);
    ground->SetPos({0, 0, -depth / 2});
    ground->AddCollisionShape(
        chrono_types::make_shared<chrono::ChCollisionShapeBox>(material_, width, width, depth));
    ground->EnableCollision(true);
    system_.AddBody(ground);
  }

  void add_soil() {
    const double diameter = settings_.pad_diameter;
    const ChVector3d gravity = system_.GetGravitationalAcceleration();
    if (settings_.terrain == LanderSettings::Terrain::scm) {
      bed_ = std::make_unique<ScmTerrain>(
          ScmOptions{.spacing = std::min(settings_.soil_spacing, diameter / 12),
                     .material = {.k_phi = settings_.soil_k_phi,
                                  .k_c = settings_.soil_k_c,
                                  .n = settings_.soil_n,
                                  .cohesion = settings_.soil_cohesion,
                                  .friction_angle = std::atan(settings_.soil_mu_s),
                                  .shear_modulus = settings_.soil_shear_modulus}});
    } else {
      bed_ = std::make_unique<soil::EndlessSoil>(
          SoilOptions{.spacing = settings_.soil_spacing,
                      .material = {.mu_s = settings_.soil_mu_s,
                                   .lambda = settings_.soil_lambda,
                                   .kappa = settings_.soil_lambda / 4,
                                   .ocr = settings_.soil_ocr},
                      .gravity = {gravity.x(), gravity.y(), gravity.z()},
                      .reach = std::max(diameter, 3 * settings_.soil_spacing),
                      .device = settings_.device},
          std::max(1.0, 1.5 * diameter));
    }
    coupling_.emplace(*bed_);
    for (const Leg& leg : legs_)
      coupling_->add_body(*leg.pad, {SoilShape::cylinder(diameter / 2, 2 * pad_radius)});
  }

  void add_lander() {
    const double footprint = primary_radius + body_height * std::tan(settings_.beta);
    const double hinge_height = (footprint - secondary_radius) * std::tan(settings_.alpha2);
    const ChVector3d velocity = level_.Rotate({settings_.side_speed, 0, -settings_.speed});
    std::array<chrono::ChQuaterniond, 4> turns;
    double lowest = HUGE_VAL;
    for (std::size_t i = 0; i < turns.size(); ++i) {
      turns[i] = level_ * chrono::QuatFromAngleZ(settings_.heading +
                                                 static_cast<double>(i) * std::numbers::pi / 2);
      lowest = std::min(lowest, turns[i].Rotate({footprint, 0, 0}).z());
    }
    const ChVector3d origin(0, 0, pad_radius - lowest);

    body_ = add_body(settings_.mass, settings_.mass * body_gyration_squared,
                     origin + body_height * up_, velocity);
    body_->SetRot(turns[0]);
    for (std::size_t i = 0; i < legs_.size(); ++i) {
      const auto place = [&](double radius, double sideways, double height) {
        return origin + turns[i].Rotate({radius, sideways, height});
      };
      Leg& leg = legs_[i];
      leg.start = place(footprint, 0, 0);
      leg.outward = ChVector3d(leg.start.x(), leg.start.y(), 0).GetNormalized();
      leg.last_velocity = velocity;
      leg.pad = add_body(pad_mass, pad_inertia, leg.start, velocity);
      leg.pad->AddCollisionShape(
          chrono_types::make_shared<chrono::ChCollisionShapeSphere>(material_, pad_radius));
      leg.pad->EnableCollision(on_rigid_ground());

      leg.honeycomb = chrono_types::make_shared<Honeycomb>(settings_);
      leg.strut = chrono_types::make_shared<chrono::ChLinkTSDA>();
      leg.strut->Initialize(body_, leg.pad, false, place(primary_radius, 0, body_height),
                            leg.start);
      leg.strut->RegisterForceFunctor(leg.honeycomb);
      system_.AddLink(leg.strut);
      for (const double sideways : {-secondary_half_width, secondary_half_width}) {
        const auto secondary = chrono_types::make_shared<chrono::ChLinkDistance>();
        secondary->Initialize(body_, leg.pad, false,
                              place(secondary_radius, sideways, hinge_height), leg.start);
        system_.AddLink(secondary);
      }
    }
  }

  std::shared_ptr<ChBody> add_body(double mass, double inertia, const ChVector3d& position,
                                   const ChVector3d& velocity) {
    auto body = chrono_types::make_shared<ChBody>();
    body->SetMass(mass);
    body->SetInertiaXX(ChVector3d(inertia));
    body->SetPos(position);
    body->SetPosDt(velocity);
    system_.AddBody(body);
    return body;
  }

  [[nodiscard]] double mechanical_energy() const {
    const auto of_body = [this](ChBody& body) {
      return body.GetMass() *
                 (body.GetPosDt().Length2() / 2 + settings_.gravity * body.GetPos().Dot(up_)) +
             body.GetInertiaXX().x() * body.GetAngVelLocal().Length2() / 2;
    };
    double energy = of_body(*body_);
    for (const Leg& leg : legs_) energy += of_body(*leg.pad) + leg.honeycomb->spring_energy();
    return energy;
  }

  LanderSettings settings_;
  chrono::ChQuaterniond level_;
  ChVector3d up_;
  chrono::utils::ChButterworthLowpass filter_;
  chrono::ChSystemNSC system_;
  std::shared_ptr<chrono::ChContactMaterialNSC> material_ =
      chrono_types::make_shared<chrono::ChContactMaterialNSC>();
  std::shared_ptr<ChBody> body_;
  std::array<Leg, 4> legs_;
  std::unique_ptr<DeformableGround> bed_;
  std::optional<SoilCoupling> coupling_;
  double accel_ = 0;
  double first_energy_ = 0;
  LanderEnergy energy_;
};

LanderRig::LanderRig(const LanderSettings& settings)
    : system_(std::make_unique<System>(settings)) {}
LanderRig::~LanderRig() = default;
void LanderRig::advance() { system_->advance(); }
LanderReading LanderRig::reading() const { return system_->reading(); }
LanderEnergy LanderRig::energy() const { return system_->energy(); }

}  // namespace chronofleet::detail
