#include "models/quadruped/rig.hpp"

#include <chrono/physics/ChSystemNSC.h>
#include <chrono/physics/ChSystemSMC.h>

#include <algorithm>
#include <cmath>

namespace chronofleet::detail {
namespace {

using chrono::ChVector3d;

std::unique_ptr<chrono::ChSystem> make_system(const QuadrupedSettings& settings) {
  std::unique_ptr<chrono::ChSystem> system;
  if (settings.contact == Contact::nsc) {
    auto rigid = std::make_unique<chrono::ChSystemNSC>();
    rigid->SetMinBounceSpeed(0.15);  // Chrono 10 leaves it uninitialised, and runs then differ.
    system = std::move(rigid);
  } else {
    auto springy = std::make_unique<chrono::ChSystemSMC>();
    springy->UseMaterialProperties(false);
    springy->SetContactForceModel(chrono::ChSystemSMC::Hooke);
    system = std::move(springy);
  }
  system->SetGravitationalAcceleration({0, 0, -9.81});
  system->SetSolverType(settings.solver == Solver::psor ? chrono::ChSolver::Type::PSOR
                                                        : chrono::ChSolver::Type::BARZILAIBORWEIN);
  system->GetSolver()->AsIterative()->SetMaxIterations(settings.iterations);
  system->GetSolver()->AsIterative()->EnableWarmStart(true);
  return system;
}

std::unique_ptr<Ground> make_ground(const QuadrupedSettings& settings, chrono::ChSystem& system,
                                    const Robot& robot, std::uint32_t seed) {
  if (settings.terrain == Terrain::soil)
    return soil_ground(settings.soil_spacing, settings.soil_cohesion, settings.device);
  if (settings.terrain == Terrain::scm)
    return scm_ground(settings.soil_spacing / 2, settings.soil_cohesion, settings.soil_k_phi);
  const double roughness = settings.terrain == Terrain::rough ? settings.roughness : 0;
  return rigid_ground(system, robot, {seed, roughness}, settings.friction);
}

Point point_of(const ChVector3d& vector) { return {vector.x(), vector.y(), vector.z()}; }

std::vector<Solid> solids_of(const Robot& robot) {
  const Point base = point_of(robot.base());
  const Eigen::Matrix3d axes = robot.trunk().GetRotMat();
  const auto part = [&](const Point& centre, const Point& half, double radius, Colour colour) {
    return Solid{base + axes * centre, axes, half, radius, colour};
  };
  std::vector<Solid> solids{part({0, 0, 0.005}, {0.19, 0.03, 0.025}, 0.04, white),
                            part({0.255, 0, 0.015}, {0.02, 0.015, 0.012}, 0.038, white),
                            part({0.292, 0, 0.018}, {0.002, 0.016, 0.006}, 0.024, charcoal),
                            part({0, 0, 0.062}, {0.11, 0.02, 0}, 0.012, orange)};
  for (std::size_t leg = 0; leg < go2::legs; ++leg) {
    const Point hip = point_of(robot.pivot(3 * leg));
    const Point shoulder = point_of(robot.pivot(3 * leg + 1));
    const Point knee = point_of(robot.pivot(3 * leg + 2));
    const Point foot = point_of(robot.foot(leg));
    solids.insert(solids.end(), {rod(hip, hip + 0.6 * (shoulder - hip), 0.042, steel),
                                 ball(shoulder, 0.04, white), rod(shoulder, knee, 0.021, white),
                                 ball(knee, 0.023, orange), rod(knee, foot, 0.012, steel),
                                 ball(foot, go2::foot_radius, charcoal)});
  }
  return solids;
}

}  // namespace

QuadrupedRig::QuadrupedRig(const QuadrupedSettings& settings, const go2::JointValues& angles,
                           std::uint32_t seed)
    : system_(make_system(settings)),
      robot_(*system_, angles, settings.payload),
      ground_(make_ground(settings, *system_, robot_, seed)) {
  robot_.raise(-std::ranges::min(soles()));
}

double QuadrupedRig::above_ground(const ChVector3d& point) const {
  return point.z() - ground_->height(point.x(), point.y());
}

std::array<double, go2::legs> QuadrupedRig::soles() const {
  std::array<double, go2::legs> heights{};
  for (std::size_t leg = 0; leg < go2::legs; ++leg)
    heights[leg] = above_ground(robot_.foot(leg)) - go2::foot_radius;
  return heights;
}

double QuadrupedRig::advance(const go2::JointValues& targets, double seconds) {
  const int count = std::max(1, static_cast<int>(std::ceil(seconds / ground_->longest_step())));
  double upward = 0;
  for (int part = 0; part < count; ++part) {
    ground_->support(robot_, seconds / count);
    robot_.drive(targets);
    system_->DoStepDynamics(seconds / count);
    robot_.read_joints();
    for (std::size_t leg = 0; leg < go2::legs; ++leg) upward += ground_->force(robot_, leg).z();
  }
  return upward / count;
}

QuadrupedReading QuadrupedRig::reading() const {
  const chrono::ChBody& trunk = robot_.trunk();
  QuadrupedReading reading{
      .velocity = point_of(trunk.TransformDirectionParentToLocal(robot_.base_velocity())),
      .spin = point_of(trunk.GetAngVelLocal()),
      .down = point_of(trunk.TransformDirectionParentToLocal(-chrono::VECT_Z)),
      .angles = robot_.angles(),
      .speeds = robot_.speeds(),
      .torques = robot_.torques(),
      .height = above_ground(robot_.base()),
      .clearance = HUGE_VAL,
      .soles = soles()};
  for (std::size_t leg = 0; leg < go2::legs; ++leg) {
    reading.clearance = std::min({reading.clearance, above_ground(robot_.pivot(3 * leg + 2)),
                                  above_ground(robot_.pivot(3 * leg + 1)) - go2::hip_radius});
  }
  return reading;
}

Scene QuadrupedRig::scene() const {
  const ChVector3d base = robot_.base();

  const Point focus(base.x() + 0.02, base.y(), 0.17);
  Scene scene{.eye = focus + Point(0.55, -1.15, 0.42),
              .focus = focus,
              .ground = {},
              .tile = 0.25,
              .solids = solids_of(robot_)};
  ground_->paint(scene);
  return scene;
}

}  // namespace chronofleet::detail
