#pragma once

#include <array>
#include <span>
#include <vector>

#include "soil/sph/cpu/kernels.hpp"

namespace chronofleet::detail::soil {

/// Particles sorted into upright columns two spacings wide, and cut by height into clusters.
class Grid {
 public:
  Grid(double spacing, const std::array<double, 2>& period, int threads);

  /// The first `moving` particles go into the first clusters; the rest stay where they are.
  void build(std::span<const Particle> particles, std::size_t moving);
  /// The inverse, in another order but with the moving ones first.
  void collect(std::vector<Particle>& particles) const;

  [[nodiscard]] std::span<Cluster> clusters() { return clusters_; }
  [[nodiscard]] std::size_t moving_clusters() const { return moving_clusters_; }
  [[nodiscard]] std::size_t count_in(std::size_t cluster) const {
    return first_particle_[cluster + 1] - first_particle_[cluster];
  }

  /// Appends all that are within `range` of any particle of the cluster. For a cluster that
  /// stays where it is, only those that move, since no others can strain it.
  void find_neighbours(std::size_t cluster, float range, const Kernels& kernels,
                       std::vector<Place>& places, std::vector<NeighbourRun>& runs) const;

 private:
  struct Entry {
    float height;
    std::uint32_t particle;
  };
  struct Bounds {
    std::array<float, 3> low, high;
  };

  void lay_out(std::span<const Particle> particles);
  [[nodiscard]] std::size_t cell_of(float coordinate, std::size_t axis) const;
  void pack(std::size_t column, std::span<const Particle> particles);
  void search(std::size_t cluster, const float* shift, float range, const Kernels& kernels,
              std::vector<Place>& places) const;

  float spacing_;
  std::array<float, 2> period_;
  int threads_;

  float width_ = 0;
  std::array<float, 2> origin_{};
  std::array<std::size_t, 2> cells_{};
  /// By column: those of the moving particles, and then the same again for the others.
  std::vector<std::uint32_t> first_entry_, first_cluster_;
  std::vector<std::uint32_t> column_of_;
  std::vector<Entry> entries_;

  std::vector<Cluster> clusters_;
  std::vector<Bounds> bounds_;
  std::vector<std::uint32_t> first_particle_{0};
  std::size_t moving_clusters_ = 0;
};

}  // namespace chronofleet::detail::soil
