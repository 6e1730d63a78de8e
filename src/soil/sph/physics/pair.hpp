#pragma once

// What a particle gets from each neighbour, and how it then moves. The velocity gradient and the
// momentum sum are each other's adjoints, so the elastic part neither makes nor loses energy.
// `own` and `other` can `get` a particle's rows.

#include "soil/sph/physics/law.hpp"
#include "soil/sph/physics/scalar.hpp"

namespace chronofleet::detail::soil::physics {

template <class V>
struct Pair {
  /// From the particle to its neighbour.
  [[gnu::always_inline]] CHRONOFLEET_HD Pair(const V& x, const V& y, const V& z, const V& support)
      : d{x, y, z}, r2(fma(x, x, fma(y, y, z * z))), weight(max(support - sqrt(r2), V(0))) {
    weight = weight * weight * weight;
  }

  V d[3], r2;
  /// The kernel's gradient is `scale_of(step) * weight * d`.
  V weight;
};

CHRONOFLEET_HD inline float scale_of(const Step& step) {
  return step.slope / (step.support * step.support * step.support);
}

template <class V>
class GradientSum {
 public:
  template <class Own, class Other>
  [[gnu::always_inline]] CHRONOFLEET_HD void add(const Pair<V>& pair, const Own& own,
                                                 const Other& other) {
    moment_ = fma(pair.weight, pair.r2, moment_);
    CHRONOFLEET_UNROLL
    for (std::size_t i = 0; i < 3; ++i) {
      lopsided_[i] = fma(pair.weight, pair.d[i], lopsided_[i]);
      const V du = pair.weight * (other.get(velocity + i) - own.get(velocity + i));
      CHRONOFLEET_UNROLL
      for (std::size_t j = 0; j < 3; ++j)
        gradient_[3 * i + j] = fma(du, pair.d[j], gradient_[3 * i + j]);
    }
  }

  /// Calls take(row, sum, factor) for each Sum but `touching`. Its value is their product.
  template <class Take>
  [[gnu::always_inline]] CHRONOFLEET_HD void finish(const Step& step, const Take& take) const {
    const float scale = scale_of(step);
    CHRONOFLEET_UNROLL
    for (std::size_t k = 0; k < 9; ++k) take(velocity_gradient + k, gradient_[k], scale);
    CHRONOFLEET_UNROLL
    for (std::size_t i = 0; i < 3; ++i) take(lopsided + i, lopsided_[i], step.spacing * scale);
    take(density, moment_, 1.0F / 3 * scale);
  }

 private:
  V gradient_[9]{V(0), V(0), V(0), V(0), V(0), V(0), V(0), V(0), V(0)};
  V lopsided_[3]{V(0), V(0), V(0)}, moment_ = V(0);
};

template <class V>
class MomentumSum {
 public:
  [[gnu::always_inline]] CHRONOFLEET_HD explicit MomentumSum(const Step& step)
      : closest_(step.support * step.support / 400), viscosity_(step.viscosity) {}

  template <class Own, class Other>
  [[gnu::always_inline]] CHRONOFLEET_HD void add(const Pair<V>& pair, const Own& own,
                                                 const Other& other) {
    const V(&d)[3] = pair.d;
    const auto du = [&](std::size_t i) { return other.get(velocity + i) - own.get(velocity + i); };
    const V drag = fma(du(0), d[0], fma(du(1), d[1], du(2) * d[2])) / (pair.r2 + closest_);
    const V g[3]{pair.weight * d[0], pair.weight * d[1], pair.weight * d[2]};
    const auto normal = [&](std::size_t i) { return fma(drag, viscosity_, other.get(stress + i)); };
    const V xy = other.get(stress + 3), yz = other.get(stress + 4), xz = other.get(stress + 5);
    a_[0] += fma(normal(0), g[0], fma(xy, g[1], xz * g[2]));
    a_[1] += fma(normal(1), g[1], fma(xy, g[0], yz * g[2]));
    a_[2] += fma(normal(2), g[2], fma(xz, g[0], yz * g[1]));
    slopes_[0] += g[0];
    slopes_[1] += g[1];
    slopes_[2] += g[2];
  }

  /// Adds to the particle's acceleration, which `own` can also `set`.
  template <class Own>
  [[gnu::always_inline]] CHRONOFLEET_HD void finish(const Step& step, Own& own) const {
    const auto s = [&](std::size_t i) { return own.get(stress + i); };
    const V total[3]{a_[0] + s(0) * slopes_[0] + s(3) * slopes_[1] + s(5) * slopes_[2],
                     a_[1] + s(3) * slopes_[0] + s(1) * slopes_[1] + s(4) * slopes_[2],
                     a_[2] + s(5) * slopes_[0] + s(4) * slopes_[1] + s(2) * slopes_[2]};
    for (std::size_t i = 0; i < 3; ++i)
      own.set(acceleration + i, fma(total[i], V(scale_of(step)), own.get(acceleration + i)));
  }

 private:
  V closest_, viscosity_;
  V a_[3]{V(0), V(0), V(0)}, slopes_[3]{V(0), V(0), V(0)};
};

/// Leapfrog's kick and drift, unless the particle is `idle`. Returns its squared speed, or infinity
/// if that is not finite.
template <class V, class Own, class Mask>
CHRONOFLEET_HD V kick_and_drift(Own& own, const Step& step, const Mask& idle) {
  V speed2(0);
  for (std::size_t i = 0; i < 3; ++i) {
    const V kick = (own.get(acceleration + i) + step.gravity[i]) * step.seconds;
    const V u = select(idle, V(0), own.get(velocity + i) + kick);
    own.set(velocity + i, u);
    own.set(position + i, fma(u, V(step.seconds), own.get(position + i)));
    own.set(acceleration + i, V(0));
    speed2 = fma(u, u, speed2);
  }
  return select(isnan(speed2), V(HUGE_VALF), speed2);
}

}  // namespace chronofleet::detail::soil::physics
