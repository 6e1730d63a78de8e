#include "soil/sph/cpu/cpu_backend.hpp"

#include <omp.h>

#include <algorithm>
#include <bit>

#include "soil/sph/cpu/dormant.hpp"
#include "soil/sph/cpu/grid.hpp"
#include "soil/sph/physics/contact.hpp"

namespace chronofleet::detail::soil {
namespace {

constexpr std::size_t clusters_a_chunk = 16;

// One particle of a cluster.
struct Lane {
  const Cluster& cluster;
  std::size_t lane;

  [[nodiscard]] float get(std::size_t row) const { return cluster.row[row][lane]; }
};

// A solid, and a bit for each lane of a cluster that it may touch before the next sorting.
struct NearSolid {
  std::uint32_t cluster, solid, candidates;
};

struct LaneContact {
  std::size_t lane, solid;
  Contact contact;
};

// The share of work that a thread takes. Sums are made for each, and then in order, so that they do
// not depend on the threads.
struct Chunk {
  // Soil that is held still takes up stress, or the edge of what moves would be soft.
  std::size_t first = 0, moving_end = 0, end = 0;
  std::vector<Place> places;
  std::vector<NeighbourRun> runs;
  // For each cluster and one more.
  std::vector<std::uint32_t> first_run;
  // In the clusters' order.
  std::vector<NearSolid> near;
  std::vector<Wrench> loads;
  Extremes extremes;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(const SoilOptions& options, const Kernels& kernels)
      : kernels_(kernels),
        threads_(options.threads.value_or(omp_get_max_threads())),
        support_(support_in_spacings * options.spacing),
        law_(options),
        grid_(options.spacing, options.period, threads_) {
    if (options.reach) dormant_.emplace(options);
  }

  void add(std::vector<Particle> particles) override {
    if (!dormant_) {
      added_.insert(added_.end(), particles.begin(), particles.end());
      return;
    }
    for (const Particle& particle : particles) dormant_->put_away(particle);
  }

  [[nodiscard]] std::vector<Particle> particles() const override {
    std::vector<Particle> all;
    grid_.collect(all);
    all.insert(all.end(), added_.begin(), added_.end());
    if (dormant_) dormant_->append_to(all);
    return all;
  }

  std::size_t sort(const Solids& solids, double skin) override {
    grid_.collect(sorting_);
    if (!added_.empty()) {
      sorting_.reserve(sorting_.size() + added_.size());
      sorting_.insert(sorting_.end(), added_.begin(), added_.end());
      added_ = std::vector<Particle>();
    }
    // Not as an argument of `build`, since it changes the other one.
    const std::size_t moving =
        dormant_ ? dormant_->exchange(sorting_, solids.all.subspan(solids.first_body))
                 : sorting_.size();
    grid_.build(sorting_, moving);

    chunks_.resize((grid_.clusters().size() + clusters_a_chunk - 1) / clusters_a_chunk);
#pragma omp parallel for num_threads(threads_) schedule(dynamic, grain())
    for (std::size_t index = 0; index < chunks_.size(); ++index) {
      Chunk& chunk = chunks_[index];
      chunk.first = index * clusters_a_chunk;
      chunk.end = std::min(chunk.first + clusters_a_chunk, grid_.clusters().size());
      chunk.moving_end = std::min(chunk.end, grid_.moving_clusters());
      list_neighbours(chunk, skin);
      list_solids(chunk, solids, skin);
    }
    return moving;
  }

  Extremes advance(const Step& step, double seconds, double sound, const Solids& solids,
                   std::span<Wrench> impulses) override {
    const std::span<Cluster> clusters = grid_.clusters();
#pragma omp parallel num_threads(threads_) if (chunks_.size() > 2)
    {
      std::vector<LaneContact> contacts;
#pragma omp for schedule(dynamic, grain())
      for (Chunk& chunk : chunks_) update_stress(chunk, step, sound, solids, contacts);
#pragma omp for schedule(dynamic, grain())
      for (const Chunk& chunk : chunks_) {
        for (std::size_t index = chunk.first; index < chunk.moving_end; ++index)
          kernels_.add_acceleration(clusters[index], neighbours_of(chunk, index), step);
      }
#pragma omp for schedule(static) nowait
      for (Chunk& chunk : chunks_) {
        float& fastest = chunk.extremes.fastest;
        for (std::size_t index = chunk.first; index < chunk.moving_end; ++index)
          fastest = std::max(fastest, kernels_.move(clusters[index], step));
      }
    }

    for (std::size_t i = 0; i < impulses.size(); ++i) {
      double area = 0;
      for (const Chunk& chunk : chunks_) {
        if (chunk.near.empty()) continue;
        impulses[i] = impulses[i].plus(chunk.loads[i], seconds);
        area += chunk.loads[i].area;
      }
      impulses[i].area = std::max(impulses[i].area, area);
    }
    Extremes extremes;
    for (const Chunk& chunk : chunks_) extremes = extremes.with(chunk.extremes);
    return extremes;
  }

 private:
  // Chunks that a thread takes at once: neighbours, which share its cache.
  [[nodiscard]] std::size_t grain() const {
    return chunks_.size() / (32 * static_cast<std::size_t>(threads_)) + 1;
  }

  void list_neighbours(Chunk& chunk, double skin) {
    chunk.places.clear();
    chunk.runs.clear();
    chunk.first_run.assign(1, 0);
    const auto range = static_cast<float>(support_ + skin);
    for (std::size_t index = chunk.first; index < chunk.end; ++index) {
      grid_.find_neighbours(index, range, kernels_, chunk.places, chunk.runs);
      chunk.first_run.push_back(static_cast<std::uint32_t>(chunk.runs.size()));
    }
  }

  void list_solids(Chunk& chunk, const Solids& solids, double skin) {
    chunk.near.clear();
    chunk.loads.resize(solids.all.size());
    for (std::size_t index = chunk.first; index < chunk.end; ++index) {
      const auto point = [&](std::size_t lane) {
        return vector_at(Lane{grid_.clusters()[index], lane}, position);
      };
      const bool moves = index < chunk.moving_end;
      Eigen::AlignedBox3d box;
      for (std::size_t lane = 0; lane < grid_.count_in(index); ++lane) box.extend(point(lane));
      // A wall cannot strain soil that is held.
      for (std::size_t solid = moves ? 0 : solids.first_body; solid < solids.all.size(); ++solid) {
        const auto distance = [&](const Vector& from) {
          return distance_to(solids.all[solid], from, law_.period());
        };
        const double range = law_.listed_range(solid >= solids.first_body, moves ? skin / 2 : 0);
        if (distance(box.center()) - box.diagonal().norm() / 2 > range) continue;
        NearSolid near{static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(solid), 0};
        for (std::size_t lane = 0; lane < grid_.count_in(index); ++lane) {
          if (distance(point(lane)) < range) near.candidates |= 1U << lane;
        }
        if (near.candidates != 0) chunk.near.push_back(near);
      }
    }
  }

  [[nodiscard]] Neighbours neighbours_of(const Chunk& chunk, std::size_t cluster) {
    const std::uint32_t* first = &chunk.first_run[cluster - chunk.first];
    return {grid_.clusters().data(), chunk.places.data(), chunk.runs.data() + first[0],
            chunk.runs.data() + first[1]};
  }

  void touch(const NearSolid& near, const Solids& solids, Gradient& gradient,
             std::vector<LaneContact>& contacts) {
    for (unsigned left = near.candidates; left != 0; left &= left - 1) {
      const auto lane = static_cast<std::size_t>(std::countr_zero(left));
      const auto sums = [&](std::size_t row) -> float& { return gradient.row[row][lane]; };
      if (Contact contact;
          law_.touch(Lane{grid_.clusters()[near.cluster], lane}, solids.all[near.solid],
                     near.solid >= solids.first_body, sums, contact))
        contacts.push_back({lane, near.solid, contact});
    }
  }

  void update_stress(Chunk& chunk, const Step& step, double sound, const Solids& solids,
                     std::vector<LaneContact>& contacts) {
    std::ranges::fill(chunk.loads, Wrench{});
    chunk.extremes = {};
    auto near = chunk.near.begin();
    for (std::size_t index = chunk.first; index < chunk.end; ++index) {
      Cluster& cluster = grid_.clusters()[index];
      Gradient gradient{};
      contacts.clear();
      for (; near != chunk.near.end() && near->cluster == index; ++near)
        touch(*near, solids, gradient, contacts);
      kernels_.add_gradient(cluster, neighbours_of(chunk, index), step, gradient);
      chunk.extremes = chunk.extremes.with({kernels_.update_stress(cluster, gradient, step)});
      for (const auto& [lane, solid, contact] : contacts) {
        const Vector pushed = law_.push(Lane{cluster, lane}, contact, sound, chunk.loads[solid]);
        for (int i = 0; i < 3; ++i)
          cluster.row[acceleration + i][lane] += static_cast<float>(pushed[i]);
      }
    }
  }

  const Kernels& kernels_;
  int threads_;
  double support_;
  BoundaryLaw law_;
  Grid grid_;
  std::optional<Dormant> dormant_;
  std::vector<Particle> added_, sorting_;
  std::vector<Chunk> chunks_;
};

}  // namespace

std::unique_ptr<Backend> cpu_backend(const SoilOptions& options, const Kernels& kernels) {
  return std::make_unique<CpuBackend>(options, kernels);
}

}  // namespace chronofleet::detail::soil
