#pragma once

#include <xsimd/xsimd.hpp>

#include "soil/sph/cpu/kernels.hpp"
#include "soil/sph/physics/pair.hpp"
#include "soil/sph/physics/rheology.hpp"

namespace chronofleet::detail::soil {

/// The kernels for vectors of type V.
template <class V>
class PairSums {
 public:
  static constexpr Kernels kernels() {
    return {V::arch_type::name(), add_gradient, update_stress, add_acceleration, move, find_near};
  }

 private:
  static V load(const Cluster& cluster, std::size_t row, std::size_t lane) {
    return V::load_aligned(&cluster.row[row][lane]);
  }

  // The particles of one vector. C is Cluster or const Cluster.
  template <class C>
  struct Lanes {
    C& cluster;
    std::size_t lane;

    [[nodiscard]] V get(std::size_t row) const { return load(cluster, row, lane); }
    void set(std::size_t row, const V& value) { value.store_aligned(&cluster.row[row][lane]); }
  };
  // One particle, in every lane.
  struct Broadcast {
    const float* first;

    [[nodiscard]] V get(std::size_t row) const { return V(first[row * lanes]); }
  };

  template <class Own, class Total>
  [[gnu::always_inline]] static void add_neighbours(const Own& own, const Neighbours& neighbours,
                                                    const Step& step, Total& sum) {
    const auto* floats = reinterpret_cast<const float*>(neighbours.clusters);
    const V support(step.support);
    const V z = own.get(position + 2);
    for (const NeighbourRun* run = neighbours.runs; run != neighbours.end; ++run) {
      const V x = own.get(position) - run->shift[0];
      const V y = own.get(position + 1) - run->shift[1];
      const Place* place = neighbours.places + run->first;
      for (const Place* end = place + run->count; place != end; ++place) {
        const Broadcast other{floats + *place};
        sum.add({other.get(position) - x, other.get(position + 1) - y, other.get(position + 2) - z,
                 support},
                own, other);
      }
    }
  }

  static void add_gradient(const Cluster& own, const Neighbours& neighbours, const Step& step,
                           Gradient& gradient) {
    for (std::size_t lane = 0; lane < lanes; lane += V::size) {
      physics::GradientSum<V> sum;
      add_neighbours(Lanes<const Cluster>{own, lane}, neighbours, step, sum);
      sum.finish(step, [&](std::size_t row, const V& value, float factor) {
        float* to = &gradient.row[row][lane];
        fma(value, V(factor), V::load_aligned(to)).store_aligned(to);
      });
    }
  }

  static float update_stress(Cluster& own, const Gradient& gradient, const Step& step) {
    V stiffest(0);
    for (std::size_t lane = 0; lane < lanes; lane += V::size) {
      Lanes<Cluster> state{own, lane};
      const auto sums = [&](std::size_t row) { return V::load_aligned(&gradient.row[row][lane]); };
      stiffest = max(stiffest, physics::StressUpdate<V, Lanes<Cluster>>(state, step).apply(sums));
    }
    return reduce_max(stiffest);
  }

  static void add_acceleration(Cluster& own, const Neighbours& neighbours, const Step& step) {
    for (std::size_t lane = 0; lane < lanes; lane += V::size) {
      Lanes<Cluster> state{own, lane};
      physics::MomentumSum<V> sum(step);
      add_neighbours(state, neighbours, step, sum);
      sum.finish(step, state);
    }
  }

  static float move(Cluster& own, const Step& step) {
    V fastest(0);
    for (std::size_t lane = 0; lane < lanes; lane += V::size) {
      Lanes<Cluster> state{own, lane};
      const auto unused = state.get(position) == V(nowhere);
      fastest = max(fastest, physics::kick_and_drift<V>(state, step, unused));
    }
    return reduce_max(fastest);
  }

  static Place* find_near(const Cluster& around, std::size_t count, const float* shift, float range,
                          const Cluster* clusters, std::size_t first, std::size_t last,
                          Place* out) {
    for (std::size_t index = first; index < last; ++index) {
      for (std::size_t lane = 0; lane < lanes; lane += V::size) {
        const V x = load(clusters[index], position, lane) + shift[0];
        const V y = load(clusters[index], position + 1, lane) + shift[1];
        const V z = load(clusters[index], position + 2, lane);
        V nearest(__builtin_inff());
        for (std::size_t i = 0; i < count; ++i) {
          const V dx = x - around.row[position][i];
          const V dy = y - around.row[position + 1][i];
          const V dz = z - around.row[position + 2][i];
          nearest = min(nearest, fma(dx, dx, fma(dy, dy, dz * dz)));
        }
        const auto near = static_cast<unsigned>((nearest < V(range * range)).mask());
        const auto start = static_cast<Place>(index * floats_a_cluster + lane);
        // Without a branch, which could not be predicted.
#pragma GCC unroll 8
        for (unsigned bit = 0; bit < V::size; ++bit) {
          *out = start + bit;
          out += (near >> bit) & 1U;
        }
      }
    }
    return out;
  }
};

}  // namespace chronofleet::detail::soil
