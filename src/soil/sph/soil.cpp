#include <fmt/format.h>

#include <bit>
#include <chronofleet/soil.hpp>
#include <cmath>

#include "soil/checks.hpp"
#include "soil/sph/cpu/cpu_backend.hpp"
#include "soil/sph/device.hpp"
#include "soil/sph/lattice.hpp"
#include "soil/sph/material.hpp"
#include "soil/sph/memory.hpp"
#include "soil/sph/stepper.hpp"
#include "soil/sph/wall_contact.hpp"

namespace chronofleet {

using namespace detail::soil;

class Soil::Solver {
 public:
  Solver(const SoilOptions& given, const Gpu* gpu)
      : options(given),
        stepper(given, gpu != nullptr ? gpu->backend(given, nullptr) : cpu_backend(given)) {
    options.device = gpu != nullptr ? Device::cuda : Device::cpu;
  }

  [[nodiscard]] double fastest_sound() const {
    const Law law = law_of(options.material);
    return wave_speed(law, law.bulk_modulus);
  }

  // The body swings on the first layer of particles, whose stiffness is rho c^2 area / spacing.
  [[nodiscard]] double longest_coupling(double mass, double area) const {
    return 0.5 * std::sqrt(mass * options.spacing / (options.material.rho * area)) /
           fastest_sound();
  }

  // Each body gives way to the soil's impulses as if it were free, and all else goes on pushing it
  // as in its last step. The soil thus never gives more than would stop it.
  void take_steps(double seconds) {
    std::vector<Wrench> step_impulses;
    for (double left = seconds; left > 0;) {
      step_impulses.assign(solids.size(), {});
      const double step = stepper.step(left, {solids, walls}, step_impulses);
      for (std::size_t i = 0; i < solids.size(); ++i) {
        const Wrench& own = step_impulses[i];
        Wrench& sum = impulses[i];
        sum = {sum.force + own.force, sum.torque + own.torque, std::max(sum.area, own.area)};
        if (i < walls) continue;
        const CoupledBody& body = bodies[i - walls];
        solids[i].speed_up(body.mobility().response(own));
        solids[i].speed_up(body.other_acceleration(), step);
        solids[i].move(step);
      }
      left -= step;
    }
  }

  [[nodiscard]] bool is_free(const Vector& point) const {
    return std::ranges::all_of(solids, [&](const Solid& solid) {
      return distance_to(solid, point, options.period) > options.spacing / 4;
    });
  }

  [[nodiscard]] Solid clear_of_soil(Solid solid, const char* key) const {
    for (const Particle& particle : stepper.particles()) {
      if (distance_to(solid, vector_at(particle, position), options.period) < 0) {
        throw InputError(key,
                         "it lies in soil that is already there. Add it before `fill`, which "
                         "leaves room for it.");
      }
    }
    return solid;
  }

  SoilOptions options;
  Stepper stepper;
  /// The walls, and then the bodies.
  std::vector<Solid> solids;
  std::vector<Wrench> impulses;
  std::vector<BodyLoad> loads;
  std::vector<CoupledBody> bodies;
  std::vector<WallContact> wall_contacts;
  std::size_t walls = 0;
  std::uint32_t made = 0;
};

Soil::Soil(const SoilOptions& options) {
  check(options);
  solver_ = std::make_unique<Solver>(options, gpu_for(options.device));
}
Soil::Soil(Soil&& other) noexcept = default;
Soil& Soil::operator=(Soil&& other) noexcept = default;
Soil::~Soil() = default;

std::size_t Soil::add_wall(const SoilShape& shape) {
  Solver& s = *solver_;
  s.solids.insert(s.solids.begin() + static_cast<std::ptrdiff_t>(s.walls),
                  s.clear_of_soil(Solid({shape}, {}), "wall"));
  s.loads.assign(s.solids.size(), {});
  s.stepper.invalidate();
  return s.walls++;
}

std::size_t Soil::add_body(const std::vector<SoilShape>& shapes, const BodyState& state) {
  Solver& s = *solver_;
  s.solids.push_back(s.clear_of_soil(Solid::body(shapes, state), "body"));
  s.bodies.emplace_back(s.options.spacing, to_vector(s.options.gravity).norm());
  s.wall_contacts.emplace_back(s.solids.back(), s.options);
  s.loads.assign(s.solids.size(), {});
  s.stepper.invalidate();
  return s.solids.size() - 1 - s.walls;
}

void Soil::fill(const SoilShape& region) {
  Solver& s = *solver_;
  if (region.kind == SoilShape::Kind::plane)
    throw InputError("region", "a plane has no end. Fill a box.");
  const Solid solid({region}, {});
  const Eigen::AlignedBox3d bounds = solid.bounds();
  const double spacing = s.options.spacing;
  const Eigen::Array3d counts = (bounds.sizes().array() / spacing).round();
  if (counts.minCoeff() < 1)
    throw InputError("spacing", "the region is thinner than one particle. Lower it.");
  check_room(counts.prod(), s.made, s.stepper.room());
  for (const int axis : {0, 1}) {
    const double period = s.options.period[static_cast<std::size_t>(axis)];
    if (period > 0 && counts[axis] * spacing > period * (1 + 1e-6))
      throw InputError("period",
                       "the soil would overlap itself. Make it a whole number of spacings, and no "
                       "shorter than the region.");
  }

  check_depth(s.options, counts.z() * spacing);

  Lattice lattice(bounds, counts.cast<int>(), s.options);
  for (const Particle& particle : s.stepper.particles())
    lattice.take_sites_near(vector_at(particle, position));
  const Eigen::Array3i& size = lattice.size();
  std::vector<Particle> particles;
  for (int x = 0; x < size.x(); ++x) {
    for (int y = 0; y < size.y(); ++y) {
      std::optional<int> top;
      for (int z = size.z() - 1; z >= 0; --z) {
        Vector point = lattice.site(x, y, z);
        if (solid.surface_near(point).distance > 1e-6 * spacing) continue;
        if (!top) top = z;
        if (lattice.is_taken(x, y, z) || !s.is_free(point)) continue;
        point = nearest_image(point, Vector::Zero(), s.options.period);
        Particle& particle =
            particles.emplace_back(resting_particle(s.options, (*top - z + 0.5) * spacing));
        for (int axis = 0; axis < 3; ++axis)
          particle.row[position + axis] = static_cast<float>(point[axis]);
        particle.row[identity] = std::bit_cast<float>(s.made++);
      }
    }
  }
  if (particles.empty()) {
    throw InputError("region",
                     "walls, bodies or soil already take up all of it. Move it: a shape's position "
                     "is its centre.");
  }
  s.stepper.add(std::move(particles));
}

void Soil::advance(double seconds, std::span<const BodyState> bodies) {
  Solver& s = *solver_;
  check_advance(seconds, bodies.size(), s.bodies.size());
  for (const BodyState& body : bodies) check_gravity(s.options, body);
  s.impulses.assign(s.solids.size(), {});
  std::vector<Wrench> from_walls;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    Solid& body = s.solids[s.walls + i];
    body.set_state(bodies[i]);
    s.bodies[i].begin(bodies[i]);
    from_walls.push_back(s.wall_contacts[i].push(body, s.bodies[i].mobility(), seconds,
                                                 std::span(s.solids).first(s.walls), s.impulses));
  }
  s.take_steps(seconds);
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    Wrench& impulse = s.impulses[s.walls + i];
    const double longest = s.longest_coupling(bodies[i].mass.value_or(HUGE_VAL), impulse.area);
    // Below three times that, the soil may truly throw a body.
    s.bodies[i].end(seconds, Wrench().plus(impulse, 1 / seconds), longest, seconds > 3 * longest);
    impulse = impulse.plus(from_walls[i]);
  }
  for (std::size_t i = 0; i < s.loads.size(); ++i)
    s.loads[i] = Wrench().plus(s.impulses[i], 1 / seconds).as_load();
}

std::span<const BodyLoad> Soil::body_loads() const {
  return std::span(solver_->loads).subspan(solver_->walls);
}

std::span<const BodyLoad> Soil::wall_loads() const {
  return std::span(solver_->loads).first(solver_->walls);
}

double Soil::stable_coupling(double mass, double area) const {
  require_positive("mass", mass);
  require_positive("area", area);
  return solver_->longest_coupling(mass, area);
}

std::vector<SoilParticle> Soil::particles() const {
  std::vector<SoilParticle> ordered(solver_->made);
  for (const Particle& particle : solver_->stepper.particles()) {
    const float* row = particle.row;
    SoilParticle& to = ordered[std::bit_cast<std::uint32_t>(row[identity])];
    std::copy_n(row + position, 3, to.position.begin());
    std::copy_n(row + velocity, 3, to.velocity.begin());
    const float scale =
        static_cast<float>(solver_->options.material.rho) / (row[volume_ratio] * row[volume_ratio]);
    for (std::size_t i = 0; i < 6; ++i) to.stress[i] = row[stress + i] * scale;
  }
  return ordered;
}

Device Soil::device() const { return solver_->options.device; }

std::uint64_t Soil::particle_steps() const { return solver_->stepper.particle_steps(); }

}  // namespace chronofleet
