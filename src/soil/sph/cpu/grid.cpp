#include "soil/sph/cpu/grid.hpp"

#include <algorithm>
#include <cmath>

namespace chronofleet::detail::soil {
namespace {

// Without the doubling of std::vector, which would be most of a large soil's memory.
template <class T>
void resize_tightly(std::vector<T>& items, std::size_t size) {
  if (size > items.capacity()) {
    items = std::vector<T>();
    items.reserve(size + size / 16);
  }
  items.resize(size);
}

}  // namespace

Grid::Grid(double spacing, const std::array<double, 2>& period, int threads)
    : spacing_(static_cast<float>(spacing)),
      period_{static_cast<float>(period[0]), static_cast<float>(period[1])},
      threads_(threads) {}

void Grid::lay_out(std::span<const Particle> particles) {
  float x0 = nowhere, y0 = nowhere, x1 = -nowhere, y1 = -nowhere;
#pragma omp parallel for num_threads(threads_) reduction(min : x0, y0) reduction(max : x1, y1)
  for (const Particle& particle : particles) {
    x0 = std::min(x0, particle.row[position]);
    x1 = std::max(x1, particle.row[position]);
    y0 = std::min(y0, particle.row[position + 1]);
    y1 = std::max(y1, particle.row[position + 1]);
  }
  origin_ = {x0 - spacing_ / 4, y0 - spacing_ / 4};  // Between the first lattice's rows.
  const auto across = [this](float extent) {
    return std::floor(std::max(extent, 0.0F) / width_) + 1;
  };
  // Wider if a few particles have flown far, or the empty columns would cost the most.
  const auto most = static_cast<float>(4 * particles.size() + 20'000);
  width_ = 2 * spacing_;
  while (across(x1 - origin_[0]) * across(y1 - origin_[1]) > most) width_ *= 2;
  cells_ = {static_cast<std::size_t>(across(x1 - origin_[0])),
            static_cast<std::size_t>(across(y1 - origin_[1]))};
}

std::size_t Grid::cell_of(float coordinate, std::size_t axis) const {
  const float cell = (coordinate - origin_[axis]) / width_;
  return static_cast<std::uint32_t>(std::clamp(cell, 0.0F, static_cast<float>(cells_[axis] - 1)));
}

void Grid::build(std::span<const Particle> particles, std::size_t moving) {
  lay_out(particles);
  const std::size_t area = cells_[0] * cells_[1];
  const std::size_t columns = moving == particles.size() ? area : 2 * area;
  resize_tightly(column_of_, particles.size());
  resize_tightly(entries_, particles.size());
  first_entry_.assign(columns + 2, 0);
#pragma omp parallel for num_threads(threads_)
  for (std::size_t i = 0; i < particles.size(); ++i) {
    const float* row = particles[i].row;
    column_of_[i] =
        static_cast<std::uint32_t>((i < moving ? 0 : area) + cell_of(row[position], 0) * cells_[1] +
                                   cell_of(row[position + 1], 1));
#pragma omp atomic
    ++first_entry_[column_of_[i] + 2];
  }
  first_cluster_.assign(columns + 1, 0);
  for (std::size_t column = 0; column < columns; ++column) {
    const std::size_t count = first_entry_[column + 2];
    first_cluster_[column + 1] =
        first_cluster_[column] + static_cast<std::uint32_t>((count + lanes - 1) / lanes);
    first_entry_[column + 2] += first_entry_[column + 1];
  }
#pragma omp parallel for num_threads(threads_)
  for (std::size_t i = 0; i < particles.size(); ++i) {
    std::uint32_t entry = 0;
#pragma omp atomic capture
    entry = first_entry_[column_of_[i] + 1]++;
    entries_[entry].particle = static_cast<std::uint32_t>(i);
  }

  moving_clusters_ = first_cluster_[area];
  resize_tightly(clusters_, first_cluster_.back());
  resize_tightly(bounds_, clusters_.size());
  resize_tightly(first_particle_, clusters_.size() + 1);
  first_particle_.back() = static_cast<std::uint32_t>(particles.size());
#pragma omp parallel for num_threads(threads_) schedule(dynamic, 32)
  for (std::size_t column = 0; column < columns; ++column) pack(column, particles);
}

void Grid::pack(std::size_t column, std::span<const Particle> particles) {
  const std::span entries(entries_.data() + first_entry_[column],
                          entries_.data() + first_entry_[column + 1]);
  // Threads that shared a column filled it in any order.
  if (!std::ranges::is_sorted(entries, {}, &Entry::particle))
    std::ranges::sort(entries, {}, &Entry::particle);
  for (Entry& entry : entries) entry.height = particles[entry.particle].row[position + 2];
  if (!std::ranges::is_sorted(entries, {}, &Entry::height))
    std::ranges::sort(entries, {}, &Entry::height);
  for (std::size_t start = 0; start < entries.size(); start += lanes) {
    const std::size_t index = first_cluster_[column] + start / lanes;
    first_particle_[index] = first_entry_[column] + static_cast<std::uint32_t>(start);
    Cluster& cluster = clusters_[index] = {};
    Bounds& bounds = bounds_[index] = {{nowhere, nowhere, nowhere}, {-nowhere, -nowhere, -nowhere}};
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      if (start + lane >= entries.size()) {
        cluster.row[position][lane] = nowhere;
        cluster.row[volume_ratio][lane] = cluster.row[hardness][lane] = 1;
        continue;
      }
      const Particle& particle = particles[entries[start + lane].particle];
      for (std::size_t row = 0; row < acceleration; ++row)
        cluster.row[row][lane] = particle.row[row];
      for (std::size_t axis = 0; axis < 3; ++axis) {
        bounds.low[axis] = std::min(bounds.low[axis], particle.row[position + axis]);
        bounds.high[axis] = std::max(bounds.high[axis], particle.row[position + axis]);
      }
    }
  }
}

void Grid::collect(std::vector<Particle>& particles) const {
  resize_tightly(particles, first_particle_.back());
#pragma omp parallel for num_threads(threads_)
  for (std::size_t index = 0; index < clusters_.size(); ++index) {
    for (std::size_t lane = 0; lane < count_in(index); ++lane) {
      float* to = particles[first_particle_[index] + lane].row;
      for (std::size_t row = 0; row < acceleration; ++row)
        to[row] = clusters_[index].row[row][lane];
      for (std::size_t axis = 0; axis < 2; ++axis) {
        if (std::abs(to[axis]) > period_[axis] / 2 && period_[axis] > 0)
          to[axis] = std::remainder(to[axis], period_[axis]);
      }
    }
  }
}

void Grid::find_neighbours(std::size_t cluster, float range, const Kernels& kernels,
                           std::vector<Place>& places, std::vector<NeighbourRun>& runs) const {
  const Bounds& own = bounds_[cluster];
  const auto sees = [&](std::size_t axis, int side) {
    const float edge = period_[axis] / 2 - range;
    return side == 0 || (period_[axis] > 0 && (side > 0 ? own.high[axis] : -own.low[axis]) > edge);
  };
  for (const int x : {0, -1, 1}) {
    for (const int y : {0, -1, 1}) {
      if (!sees(0, x) || !sees(1, y)) continue;
      NeighbourRun run{static_cast<std::uint32_t>(places.size()),
                       0,
                       {static_cast<float>(x) * period_[0], static_cast<float>(y) * period_[1]}};
      search(cluster, run.shift, range, kernels, places);
      run.count = static_cast<std::uint32_t>(places.size()) - run.first;
      runs.push_back(run);
    }
  }
}

void Grid::search(std::size_t cluster, const float* shift, float range, const Kernels& kernels,
                  std::vector<Place>& places) const {
  constexpr std::size_t most_at_once = 32;
  std::array<Place, most_at_once * lanes + 1> found;
  const Bounds& own = bounds_[cluster];
  const float left = own.low[0] - shift[0], right = own.high[0] - shift[0];
  const std::size_t last_x = cell_of(right + range, 0);
  const std::size_t area = cells_[0] * cells_[1];
  const std::size_t columns = cluster < moving_clusters_ ? first_cluster_.size() - 1 : area;
  for (std::size_t set = 0; set < columns; set += area) {
    for (std::size_t x = cell_of(left - range, 0); x <= last_x; ++x) {
      const float edge = origin_[0] + static_cast<float>(x) * width_;
      const float apart = std::max({0.0F, edge - right, left - edge - width_});
      const float sideways = std::sqrt(std::max(0.0F, range * range - apart * apart));
      const std::size_t last_y = cell_of(own.high[1] - shift[1] + sideways, 1);
      for (std::size_t y = cell_of(own.low[1] - shift[1] - sideways, 1); y <= last_y; ++y) {
        const std::size_t column = set + x * cells_[1] + y;
        const Bounds* const end = bounds_.data() + first_cluster_[column + 1];
        const Bounds* next = std::partition_point(
            bounds_.data() + first_cluster_[column], end,
            [&](const Bounds& other) { return other.high[2] < own.low[2] - range; });
        const auto in_range = [&] { return next != end && next->low[2] < own.high[2] + range; };
        while (in_range()) {
          const auto first = static_cast<std::size_t>(next - bounds_.data());
          std::size_t last = first;
          for (; in_range() && last - first < most_at_once; ++next) ++last;
          places.insert(places.end(), found.data(),
                        kernels.find_near(clusters_[cluster], count_in(cluster), shift, range,
                                          clusters_.data(), first, last, found.data()));
        }
      }
    }
  }
}

}  // namespace chronofleet::detail::soil
