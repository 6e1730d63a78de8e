#pragma once

#include <xsimd/xsimd.hpp>

#include "soil/sph/kernels.hpp"
#include "soil/sph/rheology.hpp"

namespace chronofleet::detail::soil {

/// The kernels for vectors of type V. The velocity gradient and the momentum sum are each other's
/// adjoints, so the elastic part neither makes nor loses energy.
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
  static V of(const float* neighbour, std::size_t row) { return V(neighbour[row * lanes]); }

  // Calls visit(neighbour, offset to it, squared distance, weight).
  template <class Visit>
  [[gnu::always_inline]] static void for_neighbours(const Cluster& own, std::size_t lane,
                                                    const Neighbours& neighbours, const Step& step,
                                                    const Visit& visit) {
    const auto* floats = reinterpret_cast<const float*>(neighbours.clusters);
    const V support(step.support);
    const V z = load(own, position + 2, lane);
    for (const NeighbourRun* run = neighbours.runs; run != neighbours.end; ++run) {
      const V x = load(own, position, lane) - run->shift[0];
      const V y = load(own, position + 1, lane) - run->shift[1];
      const Place* place = neighbours.places + run->first;
      for (const Place* end = place + run->count; place != end; ++place) {
        const float* other = floats + *place;
        const V d[3]{of(other, position) - x, of(other, position + 1) - y,
                     of(other, position + 2) - z};
        const V r2 = fma(d[0], d[0], fma(d[1], d[1], d[2] * d[2]));
        const V t = max(support - sqrt(r2), V(0));
        visit(other, d, r2, t * t * t);
      }
    }
  }
  static float scale_of(const Step& step) {
    return step.slope / (step.support * step.support * step.support);
  }

  static void add_gradient(const Cluster& own, const Neighbours& neighbours, const Step& step,
                           Gradient& gradient) {
    for (std::size_t lane = 0; lane < lanes; lane += V::size) {
      V sum[9]{};
      for (V& each : sum) each = V(0);
      V lopsided[3]{V(0), V(0), V(0)};
      V moment(0);
      for_neighbours(own, lane, neighbours, step,
                     [&](const float* other, const V(&d)[3], const V& r2, const V& weight) {
                       moment = fma(weight, r2, moment);
#pragma GCC unroll 3
                       for (std::size_t i = 0; i < 3; ++i) {
                         lopsided[i] = fma(weight, d[i], lopsided[i]);
                         const V du =
                             weight * (of(other, velocity + i) - load(own, velocity + i, lane));
#pragma GCC unroll 3
                         for (std::size_t j = 0; j < 3; ++j)
                           sum[3 * i + j] = fma(du, d[j], sum[3 * i + j]);
                       }
                     });
      const auto add = [&](const V& own_sum, float factor, float* row) {
        fma(own_sum, V(factor * scale_of(step)), V::load_aligned(row + lane))
            .store_aligned(row + lane);
      };
#pragma GCC unroll 9
      for (std::size_t k = 0; k < 9; ++k) add(sum[k], 1, gradient.row[k]);
#pragma GCC unroll 3
      for (std::size_t i = 0; i < 3; ++i) add(lopsided[i], step.spacing, gradient.lopsided[i]);
      add(moment, 1.0F / 3, gradient.density);
    }
  }

  static float update_stress(Cluster& own, const Gradient& gradient, const Step& step) {
    V stiffest(0);
    for (std::size_t lane = 0; lane < lanes; lane += V::size)
      stiffest = max(stiffest, StressUpdate<V>(own, lane, step).apply(gradient));
    return reduce_max(stiffest);
  }

  static void add_acceleration(Cluster& own, const Neighbours& neighbours, const Step& step) {
    const V closest(step.support * step.support / 400);
    const V viscosity(step.viscosity);
    for (std::size_t lane = 0; lane < lanes; lane += V::size) {
      V a[3]{V(0), V(0), V(0)};
      V slopes[3]{V(0), V(0), V(0)};
      for_neighbours(own, lane, neighbours, step,
                     [&](const float* other, const V(&d)[3], const V& r2, const V& weight) {
                       const auto du = [&](std::size_t i) {
                         return of(other, velocity + i) - load(own, velocity + i, lane);
                       };
                       const V drag =
                           fma(du(0), d[0], fma(du(1), d[1], du(2) * d[2])) / (r2 + closest);
                       const V g[3]{weight * d[0], weight * d[1], weight * d[2]};
                       const auto normal = [&](std::size_t i) {
                         return fma(drag, viscosity, of(other, stress + i));
                       };
                       const V xy = of(other, stress + 3), yz = of(other, stress + 4),
                               xz = of(other, stress + 5);
                       a[0] += fma(normal(0), g[0], fma(xy, g[1], xz * g[2]));
                       a[1] += fma(normal(1), g[1], fma(xy, g[0], yz * g[2]));
                       a[2] += fma(normal(2), g[2], fma(xz, g[0], yz * g[1]));
                       slopes[0] += g[0];
                       slopes[1] += g[1];
                       slopes[2] += g[2];
                     });
      const auto s = [&](std::size_t i) { return load(own, stress + i, lane); };
      const V total[3]{a[0] + s(0) * slopes[0] + s(3) * slopes[1] + s(5) * slopes[2],
                       a[1] + s(3) * slopes[0] + s(1) * slopes[1] + s(4) * slopes[2],
                       a[2] + s(5) * slopes[0] + s(4) * slopes[1] + s(2) * slopes[2]};
      for (std::size_t i = 0; i < 3; ++i) {
        fma(total[i], V(scale_of(step)), load(own, acceleration + i, lane))
            .store_aligned(&own.row[acceleration + i][lane]);
      }
    }
  }

  static float move(Cluster& own, const Step& step) {
    V fastest(0);
    for (std::size_t lane = 0; lane < lanes; lane += V::size) {
      const auto unused = load(own, position, lane) == V(nowhere);
      V speed2(0);
      for (std::size_t i = 0; i < 3; ++i) {
        const V kick = (load(own, acceleration + i, lane) + step.gravity[i]) * step.seconds;
        const V u = select(unused, V(0), load(own, velocity + i, lane) + kick);
        u.store_aligned(&own.row[velocity + i][lane]);
        fma(u, V(step.seconds), load(own, position + i, lane))
            .store_aligned(&own.row[position + i][lane]);
        V(0).store_aligned(&own.row[acceleration + i][lane]);
        speed2 = fma(u, u, speed2);
      }
      fastest = max(fastest, select(isnan(speed2), V(__builtin_inff()), speed2));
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
