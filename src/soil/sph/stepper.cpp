#include "soil/sph/stepper.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <cmath>

#include "soil/sph/material.hpp"

namespace chronofleet::detail::soil {
namespace {

constexpr std::size_t clusters_a_chunk = 16;
// Of the time in which sound crosses a spacing.
constexpr double courant = 0.8;

}  // namespace

Stepper::Stepper(const SoilOptions& options, const Kernels& kernels)
    : options_(options),
      kernels_(kernels),
      threads_(options.threads.value_or(omp_get_max_threads())),
      law_(law_of(options.material)),
      smoothing_(options.spacing),
      grid_(options.spacing, options.period, threads_),
      sound_(wave_speed(law_, bulk_modulus(law_, resting_particle(options, 0)))) {
  if (options.reach) dormant_.emplace(options);
}

void Stepper::add(std::vector<Particle> particles) {
  stale_ = true;
  for (const Particle& particle : particles) {
    sound_ = std::max(sound_, wave_speed(law_, bulk_modulus(law_, particle)));
    fastest_ = std::max(fastest_, vector_at(particle, velocity).norm());
    if (dormant_) dormant_->put_away(particle);
  }
  if (!dormant_) added_.insert(added_.end(), particles.begin(), particles.end());
}

std::vector<Particle> Stepper::particles() const {
  std::vector<Particle> all;
  grid_.collect(all);
  all.insert(all.end(), added_.begin(), added_.end());
  if (dormant_) dormant_->append_to(all);
  return all;
}

double Stepper::stable_step(std::span<const Solid> solids) const {
  double speed = fastest_;
  for (const Solid& solid : solids) speed = std::max(speed, solid.top_speed());
  // Soil cannot outrun its own sound by much unless something drives it to.
  const double limit = 10 * wave_speed(law_, law_.bulk_modulus);
  if (!(speed < limit)) {
    throw std::runtime_error(fmt::format(
        "the soil went unstable: something in it moves at {:.3g} m/s, over ten times its speed of "
        "sound. Raise E, or couple light bodies to it more often.",
        speed));
  }
  return courant * options_.spacing / (sound_ + 2 * speed);
}

bool Stepper::needs_sorting(std::span<const Solid> solids) const {
  if (stale_ || 2 * travel_ > skin_) return true;
  for (std::size_t i = 0; i < solids.size(); ++i) {
    if (solids[i].travel_since(solids_when_sorted_[i]) > options_.spacing) return true;
  }
  return false;
}

void Stepper::sort(std::span<const Solid> solids, std::size_t first_body) {
  grid_.collect(sorting_);
  if (!added_.empty()) {
    sorting_.reserve(sorting_.size() + added_.size());
    sorting_.insert(sorting_.end(), added_.begin(), added_.end());
    added_ = std::vector<Particle>();
  }
  // Not as an argument of `build`, since it changes the other one.
  const std::size_t moving =
      dormant_ ? dormant_->exchange(sorting_, solids.subspan(first_body)) : sorting_.size();
  grid_.build(sorting_, moving);
  // Sorting costs about a step, or two with tiles, and each step costs more with a thicker skin.
  // This balances them.
  const double spacings_a_step = fastest_ * stable_step(solids) / options_.spacing;
  skin_ = options_.spacing *
          std::clamp(1.8 * std::sqrt((dormant_ ? 2 : 1) * spacings_a_step), 0.05, 0.8);
  travel_ = 0;
  stale_ = false;
  solids_when_sorted_.assign(solids.begin(), solids.end());

  chunks_.resize((grid_.clusters().size() + clusters_a_chunk - 1) / clusters_a_chunk);
#pragma omp parallel for num_threads(threads_) schedule(dynamic, grain())
  for (std::size_t index = 0; index < chunks_.size(); ++index) {
    Chunk& chunk = chunks_[index];
    chunk.first = index * clusters_a_chunk;
    chunk.end = std::min(chunk.first + clusters_a_chunk, grid_.clusters().size());
    chunk.moving_end = std::min(chunk.end, grid_.moving_clusters());
    list_neighbours(chunk);
    list_solids(chunk, solids, first_body);
  }
}

void Stepper::list_neighbours(Chunk& chunk) {
  chunk.places.clear();
  chunk.runs.clear();
  chunk.first_run.assign(1, 0);
  const auto range = static_cast<float>(smoothing_.support() + skin_);
  for (std::size_t index = chunk.first; index < chunk.end; ++index) {
    grid_.find_neighbours(index, range, kernels_, chunk.places, chunk.runs);
    chunk.first_run.push_back(static_cast<std::uint32_t>(chunk.runs.size()));
  }
}

void Stepper::list_solids(Chunk& chunk, std::span<const Solid> solids, std::size_t first_body) {
  chunk.near.clear();
  chunk.loads.resize(solids.size());
  for (std::size_t index = chunk.first; index < chunk.end; ++index) {
    const Cluster& cluster = grid_.clusters()[index];
    const bool moves = index < chunk.moving_end;
    Eigen::AlignedBox3d box;
    for (std::size_t lane = 0; lane < grid_.count_in(index); ++lane)
      box.extend(vector_at(cluster, position, lane));
    // A wall cannot strain soil that is held.
    for (std::size_t solid = moves ? 0 : first_body; solid < solids.size(); ++solid) {
      const auto distance = [&](const Vector& point) {
        return distance_to(solids[solid], point, options_.period);
      };
      // A wall is felt half a spacing short of the support, and a body may move a spacing.
      const double range =
          (moves ? skin_ / 2 : 0) +
          (solid < first_body ? support_in_spacings - 0.5 : Contacts::body_range + 1) *
              options_.spacing;
      if (distance(box.center()) - box.diagonal().norm() / 2 > range) continue;
      Near near{static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(solid), 0};
      for (std::size_t lane = 0; lane < grid_.count_in(index); ++lane) {
        if (distance(vector_at(cluster, position, lane)) < range) near.candidates |= 1U << lane;
      }
      if (near.candidates != 0) chunk.near.push_back(near);
    }
  }
}

Neighbours Stepper::neighbours_of(const Chunk& chunk, std::size_t cluster) {
  const std::uint32_t* first = &chunk.first_run[cluster - chunk.first];
  return {grid_.clusters().data(), chunk.places.data(), chunk.runs.data() + first[0],
          chunk.runs.data() + first[1]};
}

void Stepper::update_stress(Chunk& chunk, const Step& step, std::span<const Solid> solids,
                            std::size_t first_body, Contacts& contacts) {
  std::ranges::fill(chunk.loads, Wrench{});
  chunk.stiffest = 0;
  auto near = chunk.near.begin();
  for (std::size_t index = chunk.first; index < chunk.end; ++index) {
    Cluster& cluster = grid_.clusters()[index];
    Gradient gradient{};
    for (; near != chunk.near.end() && near->cluster == index; ++near)
      contacts.touch(cluster, near->candidates, solids[near->solid], near->solid >= first_body,
                     chunk.loads[near->solid], gradient);
    kernels_.add_gradient(cluster, neighbours_of(chunk, index), step, gradient);
    chunk.stiffest = std::max(chunk.stiffest, kernels_.update_stress(cluster, gradient, step));
    contacts.push(cluster, sound_);
  }
}

double Stepper::step(double seconds, std::span<const Solid> solids, std::size_t first_body,
                     std::span<Wrench> impulses) {
  seconds /= std::ceil(seconds / stable_step(solids));
  if (needs_sorting(solids)) sort(solids, first_body);
  const auto single = [](double value) { return static_cast<float>(value); };
  const Step step{.law = law_,
                  .seconds = single(seconds),
                  .gravity = {single(options_.gravity[0]), single(options_.gravity[1]),
                              single(options_.gravity[2])},
                  .spacing = single(options_.spacing),
                  .support = single(smoothing_.support()),
                  .slope = single(smoothing_.slope()),
                  .viscosity = single(options_.viscosity * smoothing_.support() / 2 * sound_ *
                                      remoulded_wave_share(law_))};
  const std::span<Cluster> clusters = grid_.clusters();
#pragma omp parallel num_threads(threads_) if (chunks_.size() > 2)
  {
    Contacts contacts(smoothing_, options_);
#pragma omp for schedule(dynamic, grain())
    for (Chunk& chunk : chunks_) update_stress(chunk, step, solids, first_body, contacts);
#pragma omp for schedule(dynamic, grain())
    for (const Chunk& chunk : chunks_) {
      for (std::size_t index = chunk.first; index < chunk.moving_end; ++index)
        kernels_.add_acceleration(clusters[index], neighbours_of(chunk, index), step);
    }
#pragma omp for schedule(static) nowait
    for (Chunk& chunk : chunks_) {
      chunk.fastest = 0;
      for (std::size_t index = chunk.first; index < chunk.moving_end; ++index)
        chunk.fastest = std::max(chunk.fastest, kernels_.move(clusters[index], step));
    }
  }

  float stiffest = softest * law_.bulk_modulus, fastest = 0;
  for (const Chunk& chunk : chunks_) {
    stiffest = std::max(stiffest, chunk.stiffest);
    fastest = std::max(fastest, chunk.fastest);
  }
  for (std::size_t i = 0; i < impulses.size(); ++i) {
    double area = 0;
    for (const Chunk& chunk : chunks_) {
      if (chunk.near.empty()) continue;
      impulses[i].force += chunk.loads[i].force * seconds;
      impulses[i].torque += chunk.loads[i].torque * seconds;
      area += chunk.loads[i].area;
    }
    impulses[i].area = std::max(impulses[i].area, area);
  }
  // It falls slowly, since a step that varies with the waves would pump them.
  sound_ = std::max(wave_speed(law_, law_.cam_clay ? stiffest : law_.bulk_modulus), 0.995 * sound_);
  fastest_ = std::sqrt(fastest);
  travel_ += fastest_ * seconds;
  particle_steps_ += grid_.moving_particles();
  (void)stable_step(solids);  // So that no caller sees an unstable state.
  return seconds;
}

}  // namespace chronofleet::detail::soil
