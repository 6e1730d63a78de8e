#pragma once

// The soil's equations as a textbook has them: doubles, tensors, and a particle at a time.

#include <Eigen/Dense>
#include <algorithm>
#include <chronofleet/soil.hpp>
#include <cmath>
#include <vector>

#include "soil/sph/physics/law.hpp"
#include "soil/sph/problem.hpp"
#include "soil/sph/smoothing.hpp"

namespace reference {

using Eigen::Matrix3d;
using Eigen::Vector3d;
namespace soil = chronofleet::detail::soil;

struct Grain {
  Vector3d x, u;
  Matrix3d sigma;
  double pc, v, volume_ratio, gap, flow;
};

inline Grain from(const soil::Particle& particle, double rho) {
  const float* r = particle.row;
  const float* s = r + soil::stress;
  const Matrix3d stored{{s[0], s[3], s[5]}, {s[3], s[1], s[4]}, {s[5], s[4], s[2]}};
  return {{r[0], r[1], r[2]},
          {r[3], r[4], r[5]},
          stored * rho / (r[soil::volume_ratio] * r[soil::volume_ratio]),
          r[soil::hardness],
          r[soil::specific_volume],
          r[soil::volume_ratio],
          r[soil::gap],
          r[soil::flow]};
}

/// Periodic along x and y, with a floor at z = 0. A body is a wheel whose axle is along y, and
/// which is wider than the period.
class Soil {
 public:
  explicit Soil(const soil::Problem& problem)
      : impulses(1 + problem.bodies.size()),
        o_(problem.options),
        m_(o_.material),
        kernel_(o_.spacing) {
    for (const soil::Particle& particle : free_particles(problem))
      grains.push_back(from(particle, m_.rho));
    for (const soil::Solid& body : problem.bodies)
      wheels_.emplace_back(body.motion(), body.parts().front().shape.half().x());
  }

  void step(double dt, double sound) {
    find_neighbours();
    const double rho = m_.rho, h = kernel_.support() / 2;
    std::vector<Vector3d> accelerations(grains.size(), Vector3d(o_.gravity.data()));
    for (std::size_t a = 0; a < grains.size(); ++a) {
      Grain& own = grains[a];
      Matrix3d gradient = Matrix3d::Zero();
      Vector3d lopsided = Vector3d::Zero();
      double density = 0, clearance = 1;
      std::vector<Face> faces = faces_near(own);
      for (Face& face : faces) {
        lopsided -= face.slope * face.n;
        density += 0.667 * face.slope * o_.spacing;
        clearance = std::min(clearance, face.distance / o_.spacing - 0.5);
        face.pushes = face.solid == 0 || face.distance <= 0 || face.n.dot(own.sigma * face.n) <= 0;
        if (face.pushes) gradient += 2 * face.slope * (own.u - face.u) * face.n.transpose();
      }
      for (const std::size_t b : neighbours_[a]) {
        const Vector3d d = offset(own.x, grains[b].x);
        gradient += (grains[b].u - own.u) * slope(d).transpose();
        lopsided += slope(d);
        density += slope(d).dot(d) / 3;
      }
      const double filled =
          std::max(1 - soil::emptiness * lopsided.norm() * o_.spacing / density, 0.3);
      update_stress(own, own.volume_ratio * gradient, std::min(1 - density / filled, clearance),
                    dt);
      for (const Face& face : faces) {
        if (!face.pushes) continue;
        const Vector3d push = push_of(face, own, sound);
        accelerations[a] += push;
        impulses[face.solid].add(-rho * std::pow(o_.spacing, 3) * dt * push, face.arm);
      }
    }
    for (std::size_t a = 0; a < grains.size(); ++a) {
      const Grain& own = grains[a];
      const Matrix3d mine = stored_stress(own);
      for (const std::size_t b : neighbours_[a]) {
        const Grain& other = grains[b];
        const Vector3d d = offset(own.x, other.x), g = slope(d);
        accelerations[a] += (mine + stored_stress(other)) * g +
                            o_.viscosity * h * sound * (other.u - own.u).dot(d) /
                                (d.squaredNorm() + 0.01 * h * h) * g;
      }
    }
    for (std::size_t a = 0; a < grains.size(); ++a) {
      Grain& own = grains[a];
      own.u += dt * accelerations[a];
      own.x += dt * own.u;
    }
    for (auto& [motion, radius] : wheels_) motion.position += dt * motion.velocity;
  }

  [[nodiscard]] Matrix3d stored_stress(const Grain& grain) const {
    return grain.sigma * (grain.volume_ratio * grain.volume_ratio / m_.rho);
  }

  [[nodiscard]] Vector3d offset(const Vector3d& from, const Vector3d& to) const {
    Vector3d d = to - from;
    for (const int i : {0, 1}) {
      const double period = o_.period[static_cast<std::size_t>(i)];
      while (std::abs(d[i]) > period / 2) d[i] -= std::copysign(period, d[i]);
    }
    return d;
  }

  std::vector<Grain> grains;
  /// On the floor, and then on each wheel.
  std::vector<soil::Wrench> impulses;

 private:
  // The nearest point of a solid.
  struct Face {
    std::size_t solid;
    double distance, slope;
    Vector3d n, u, arm;
    bool pushes = true;
  };

  [[nodiscard]] std::vector<Face> faces_near(const Grain& grain) const {
    const double z = grain.x.z();
    const Vector3d foot = offset(Vector3d::Zero(), grain.x) - z * Vector3d::UnitZ();
    std::vector<Face> faces{{0, z, kernel_.of_wall(z), Vector3d::UnitZ(), Vector3d::Zero(), foot}};
    for (std::size_t solid = 1; solid <= wheels_.size(); ++solid) {
      const auto& [motion, radius] = wheels_[solid - 1];
      const Vector3d d = offset(motion.position, grain.x), out(d.x(), 0, d.z());
      const double distance = out.norm() - radius;
      const double share = std::min((0.6 - distance / o_.spacing) / 0.15, 1.0);
      if (share <= 0) continue;
      const Vector3d arm = d - distance * out.normalized();
      faces.push_back(
          {solid, distance,
           share * std::min(std::sqrt(radius / out.norm()), 1.0) * kernel_.of_wall(distance),
           out.normalized(), motion.velocity + motion.spin.cross(arm), arm});
    }
    return faces;
  }

  [[nodiscard]] Vector3d push_of(const Face& face, const Grain& grain, double sound) const {
    const double rate = sound / o_.spacing, depth = face.distance / o_.spacing;
    Vector3d push = -2 * face.slope * stored_stress(grain) * face.n -
                    0.25 * sound * rate * std::clamp(depth, -1.0, 0.0) * face.n;
    if (const double towards = (face.u - grain.u).dot(face.n); towards > 0) {
      const Vector3d along = grain.u - face.u + towards * face.n;
      push += 0.4 * rate * std::clamp(2.5 - 5 * depth, 0.0, 1.0) *
              (towards * face.n - std::min(m_.mu_s * towards / along.norm(), 1.0) * along);
    }
    return push;
  }

  [[nodiscard]] Vector3d slope(const Vector3d& d) const {
    const double t = 1 - d.norm() / kernel_.support();
    return kernel_.slope() * t * t * t * d;
  }
  void find_neighbours() {
    const double support = kernel_.support();
    double top = 0;
    for (const Grain& grain : grains) top = std::max(top, grain.x.z());
    const Eigen::Array3i count(static_cast<int>(o_.period[0] / support),
                               static_cast<int>(o_.period[1] / support),
                               static_cast<int>(top / support) + 3);
    const Eigen::Array3d side(o_.period[0] / count.x(), o_.period[1] / count.y(), support);
    const auto cell_of = [&](const Grain& grain, const Eigen::Array3i& shift) {
      Eigen::Array3i cell = (grain.x.array() / side).floor().cast<int>() + shift;
      for (int i = 0; i < 3; ++i) cell[i] = (cell[i] % count[i] + count[i]) % count[i];
      const int index = (cell.x() * count.y() + cell.y()) * count.z() + cell.z();
      return static_cast<std::size_t>(index);
    };
    cells_.resize(static_cast<std::size_t>(count.prod()));
    for (auto& cell : cells_) cell.clear();
    for (std::size_t a = 0; a < grains.size(); ++a)
      cells_[cell_of(grains[a], {0, 0, 0})].push_back(a);
    neighbours_.resize(grains.size());
    for (std::size_t a = 0; a < grains.size(); ++a) {
      neighbours_[a].clear();
      for (int k = 0; k < 27; ++k) {
        for (const std::size_t b :
             cells_[cell_of(grains[a], {k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1})]) {
          if (b != a && offset(grains[a].x, grains[b].x).squaredNorm() < support * support)
            neighbours_[a].push_back(b);
        }
      }
    }
  }

  void update_stress(Grain& g, const Matrix3d& gradient, double looseness, double dt) const {
    const bool cam_clay = m_.rheology == chronofleet::Rheology::mcc;
    const Matrix3d identity = Matrix3d::Identity();
    const double old_p = -g.sigma.trace() / 3;
    const Matrix3d old_s = g.sigma + old_p * identity;
    const double stiffest = m_.E / (3 * (1 - 2 * m_.nu));
    double bulk =
        cam_clay ? std::clamp(g.v * old_p / m_.kappa, 0.1 * stiffest, stiffest) : stiffest;
    const double shear = 3 * bulk * (1 - 2 * m_.nu) / (2 * (1 + m_.nu));
    bulk = std::lerp(bulk, std::min(bulk, shear * 13 / 6),
                     std::min(g.flow / soil::remoulding_strain, 1.0));
    const Matrix3d rate = (gradient + gradient.transpose()) / 2,
                   spin = (gradient - gradient.transpose()) / 2;
    const Matrix3d s = old_s + dt * (2 * shear * (rate - identity * rate.trace() / 3) +
                                     spin * old_s - old_s * spin);

    const double opened = dt * rate.trace() + g.gap;
    double p = old_p - bulk * opened;
    const bool apart = p < (g.gap > 0 ? 0 : -m_.cohesion / m_.mu_s);
    const double gap = apart ? -p / bulk : 0;
    const double trial_tau = s.norm() / std::sqrt(2);
    double tau =
        apart ? std::min(trial_tau, m_.cohesion * std::max(1 - g.gap / soil::open_crack, 0.0))
              : trial_tau;
    if (apart) p = 0;
    g.gap = apart ? std::max(std::min<double>(gap, soil::widest_gap), looseness) : 0;
    if (cam_clay) {
      const double lode = trial_tau > 0 ? 1.5 * std::sqrt(3) * (s / trial_tau).determinant() : 0;
      return_cam_clay(g, p, tau, bulk, shear, lode);
      g.v = std::max(1.0, g.v * (1 + opened - gap));
      g.volume_ratio = std::clamp(g.volume_ratio * (1 + opened - gap), 0.5, 1.25);
    } else {
      const double inertial = std::abs(tau - old_s.norm() / std::sqrt(2)) / (shear * dt) *
                              m_.grain * std::sqrt(m_.rho / (std::max(p, 0.0) + 1e-9));
      const double mu =
          m_.mu_s + (m_.mu_2.value_or(m_.mu_s) - m_.mu_s) * inertial / (m_.i_0 + inertial);
      tau = std::clamp(mu * p + m_.cohesion, 0.0, tau);
    }
    g.flow += (trial_tau - tau) / shear;
    g.sigma = s * (trial_tau > 0 ? tau / trial_tau : 0) - p * identity;
  }

  void return_cam_clay(Grain& g, double& p, double& tau, double bulk, double shear,
                       double lode) const {
    const double sine = m_.mu_s / std::sqrt(1 + m_.mu_s * m_.mu_s);
    const double a4 = std::pow((3 - sine) / (3 + sine), 8.0 / 3);
    const double m = 6 * sine / (3 - sine) * std::pow(2 * a4 / (1 + a4 + (1 - a4) * lode), 0.25);
    const double q = std::sqrt(3) * tau, f = q * q + m * m * p * (p - g.pc);
    if (f <= 0) return;
    const double cv = m * m * (2 * p - g.pc), cq = 2 * q;
    const double a = m * m * bulk * bulk * cv * cv + 9 * shear * shear * cq * cq,
                 b = -(bulk * cv * cv + 3 * shear * cq * cq);
    const double gamma = (-b - std::sqrt(std::max(0.0, b * b - 4 * a * f))) / (2 * a);
    const double through_trial = p > 0 ? p + q * q / (m * m * p) : HUGE_VAL;
    p = std::max(0.0, p - bulk * gamma * cv);
    const double pc = std::clamp(g.pc * (1 + gamma * cv * g.v / (m_.lambda - m_.kappa)),
                                 std::min(2 * p, g.pc), std::max(through_trial, g.pc));
    const double outer = std::max(pc, g.pc);
    p = std::min(p, outer);
    tau =
        std::clamp(q - 3 * shear * gamma * cq, 0.0, m * std::sqrt(p * (outer - p))) / std::sqrt(3);
    g.pc = std::max<double>(pc, soil::least_hardness);
  }

  chronofleet::SoilOptions o_;
  chronofleet::SoilMaterial m_;
  soil::Smoothing kernel_;
  std::vector<std::pair<soil::Motion, double>> wheels_;
  std::vector<std::vector<std::size_t>> cells_, neighbours_;
};

/// With the speeds of sound that `ours` had, since they lag by a rule of the Stepper's.
inline soil::Solution solve(const soil::Problem& problem, const soil::Solution& ours) {
  Soil plain(problem);
  for (const double sound : ours.sound_speeds) plain.step(problem.seconds, sound);
  soil::Solution solution{.impulses = plain.impulses};
  for (const Grain& grain : plain.grains) {
    const Matrix3d s = plain.stored_stress(grain);
    Eigen::Vector<double, 12> rows;
    rows << grain.x, grain.u, s.diagonal(), s(0, 1), s(1, 2), s(0, 2);
    Eigen::Map<Eigen::Vector<float, 12>>(solution.particles.emplace_back().row) =
        rows.cast<float>();
  }
  return solution;
}

}  // namespace reference
