#include "soil/sph/problem.hpp"

#include <bit>
#include <random>

#include "soil/sph/material.hpp"
#include "soil/sph/physics/proximity.hpp"
#include "soil/sph/stepper.hpp"

namespace chronofleet::detail::soil {

std::vector<Particle> sheared_bed(const SoilOptions& options, int across, int layers,
                                  double speed) {
  const double spacing = options.spacing;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same bed each time.
  std::uniform_real_distribution noise(-1.0, 1.0);
  std::vector<Particle> particles;
  for (int index = 0; index < across * across * layers; ++index) {
    const int x = index / layers / across, y = index / layers % across, z = index % layers;
    Particle& particle =
        particles.emplace_back(resting_particle(options, (layers - z - 0.5) * spacing));
    const double stagger = 0.25 + 0.5 * (z % 2) - across / 2.0;
    const std::array place{x + stagger, y + stagger, z + 0.5};
    for (std::size_t i = 0; i < 3; ++i) {
      particle.row[position + i] = static_cast<float>(spacing * (place[i] + 0.1 * noise(random)));
      particle.row[velocity + i] =
          static_cast<float>(speed * ((i == 0 ? (z + 0.5) / layers : 0) + 0.02 * noise(random)));
    }
    particle.row[identity] = std::bit_cast<float>(index);
  }
  return particles;
}

std::vector<Particle> free_particles(const Problem& problem) {
  std::vector<Particle> particles = problem.particles;
  for (const Solid& body : problem.bodies) {
    std::erase_if(particles, [&](const Particle& particle) {
      return distance_to(body, vector_at(particle, position), problem.options.period) <
             problem.options.spacing / 4;
    });
  }
  return particles;
}

Solution solve(const Problem& problem, std::unique_ptr<Backend> backend) {
  Stepper stepper(problem.options, std::move(backend));
  stepper.add(free_particles(problem));
  std::vector<Solid> solids{Solid({SoilShape::plane()}, {})};
  solids.insert(solids.end(), problem.bodies.begin(), problem.bodies.end());
  Solution solution{.impulses = std::vector<Wrench>(solids.size())};
  for (int step = 0; step < problem.steps; ++step) {
    solution.sound_speeds.push_back(stepper.sound_speed());
    const double seconds = stepper.step(problem.seconds, {solids, 1}, solution.impulses);
    for (Solid& solid : solids) solid.move(seconds);
  }
  solution.particles = stepper.particles();
  std::ranges::sort(solution.particles, {}, [](const Particle& particle) {
    return std::bit_cast<std::uint32_t>(particle.row[identity]);
  });
  return solution;
}

Difference difference(const Problem& problem, const Solution& ours, const Solution& theirs) {
  if (ours.particles.size() != theirs.particles.size()) return {HUGE_VAL, 0, 0, 0};
  // Of the position, the velocity and the stress.
  Eigen::Array3d squares = Eigen::Array3d::Zero(), sizes = Eigen::Array3d::Zero();
  for (std::size_t i = 0; i < ours.particles.size(); ++i) {
    const Vector place = vector_at(theirs.particles[i], position);
    const Vector image =
        nearest_image(vector_at(ours.particles[i], position), place, problem.options.period);
    const Eigen::Map<const Eigen::Vector<float, 9>> own(ours.particles[i].row + velocity);
    const Eigen::Map<const Eigen::Vector<float, 9>> other(theirs.particles[i].row + velocity);
    squares += Eigen::Array3d((image - place).squaredNorm(), (own - other).head<3>().squaredNorm(),
                              (own - other).tail<6>().squaredNorm());
    sizes += Eigen::Array3d(std::pow(problem.options.spacing, 2), other.head<3>().squaredNorm(),
                            other.tail<6>().squaredNorm());
  }
  Eigen::VectorXd loads(std::ssize(ours.impulses));
  for (std::size_t i = 0; i < ours.impulses.size(); ++i) {
    // A torque counts as a force at about the problem's size.
    const auto norm = [&](const Wrench& w) {
      return std::hypot(w.force.norm(), w.torque.norm() / (5 * problem.options.spacing));
    };
    loads[static_cast<Eigen::Index>(i)] =
        norm(ours.impulses[i].plus(theirs.impulses[i], -1)) / norm(theirs.impulses[i]);
  }
  const Eigen::Array3d relative = (squares / sizes).sqrt();
  return {relative[0], relative[1], relative[2], loads.maxCoeff<Eigen::PropagateNaN>()};
}

}  // namespace chronofleet::detail::soil
