#pragma once

// The kernels of a step, in order. No two threads write to one place, and each sum has a fixed
// order, so the results are the same in every run.

#include "soil/sph/gpu/solids.hpp"
#include "soil/sph/gpu/working_set.hpp"
#include "soil/sph/physics/pair.hpp"
#include "soil/sph/physics/rheology.hpp"

namespace chronofleet::detail::soil::gpu {

template <class Total>
CHRONOFLEET_HD void add_neighbours(const WorkingSet& set, Index i, const State& own,
                                   const Wrap& wrap, float support, Total& sum) {
  const Index* next = set.list(i);
#ifdef __CUDA_ARCH__
#pragma unroll 4  // So that several loads are under way at once.
#endif
  for (Index left = set.list_sizes[i]; left > 0; --left, next += WorkingSet::warp) {
    const Shared other = set.shared[*next];
    const auto offset = [&](std::size_t k) {
      return other.get(position + k) - own.get(position + k);
    };
    sum.add({wrap(offset(0), 0), wrap(offset(1), 1), offset(2), support}, own, other);
  }
}

/// For each particle.
struct PairGradient {
  WorkingSet set;
  Step step;
  Wrap wrap;

  CHRONOFLEET_HD void operator()(Index i) const {
    physics::GradientSum<float> sum;
    add_neighbours(set, i, set.load(i, stress), wrap, step.support, sum);
    sum.finish(step, [&](std::size_t row, float value, float factor) {
      set.sum(i, row) = value * factor;
    });
    set.sum(i, touching) = 0;
  }
};

/// The solids that one particle may touch are the work of one thread. This is how many begin at k.
[[nodiscard]] CHRONOFLEET_HD inline Index run_from(cuda::std::span<Near> near, Index k) {
  if (k > 0 && near[k - 1].particle == near[k].particle) return 0;
  Index count = 1;
  while (k + count < near.size() && near[k + count].particle == near[k].particle) ++count;
  return count;
}

/// For each Near.
struct Touch {
  WorkingSet set;
  const BoundaryLaw* law;
  DeviceSolids solids;
  cuda::std::span<Near> near;

  CHRONOFLEET_HD void operator()(Index k) const {
    const Index i = near[k].particle;
    const auto sums = [&](std::size_t row) -> float& { return set.sum(i, row); };
    for (Near& one : near.subspan(k, run_from(near, k))) {
      const DeviceSolid& solid = solids[one.solid];
      one.pushes = law->touch(set.shared[i], solid, solid.is_body, sums, one.contact);
    }
  }
};

/// For each particle.
struct Stress {
  WorkingSet set;
  Step step;

  CHRONOFLEET_HD void operator()(Index i) const {
    State state = set.load(i, identity);
    const auto sums = [&](std::size_t row) { return set.sum(i, row); };
    set.extremes[i] = {physics::StressUpdate<float, State>(state, step).apply(sums), 0};
    set.store(i, state, stress, identity);
  }
};

/// For each particle that moves.
struct PairMomentum {
  WorkingSet set;
  Step step;
  Wrap wrap;

  CHRONOFLEET_HD void operator()(Index i) const {
    State own = set.load(i, hardness);
    physics::MomentumSum<float> sum(step);
    add_neighbours(set, i, own, wrap, step.support, sum);
    sum.finish(step, own);
    set.store(i, own, acceleration, rows);
  }
};

/// For each Near.
struct Push {
  WorkingSet set;
  const BoundaryLaw* law;
  double sound;
  cuda::std::span<Near> near;
  /// By slot.
  Wrench* loads;

  CHRONOFLEET_HD void operator()(Index k) const {
    const Index i = near[k].particle;
    for (const Near& one : near.subspan(k, run_from(near, k))) {
      Wrench load{Vector::Zero(), Vector::Zero(), 0};
      if (one.pushes) {
        const Vector pushed = law->push(set.shared[i], one.contact, sound, load);
        for (Index axis = 0; axis < 3 && i < set.moving; ++axis)
          set.own(i, acceleration + axis) += static_cast<float>(pushed[axis]);
      }
      loads[one.slot] = load;
    }
  }
};

/// For each particle that moves.
struct Move {
  WorkingSet set;
  Step step;

  CHRONOFLEET_HD void operator()(Index i) const {
    State own = set.load(i, rows);
    set.extremes[i].fastest = physics::kick_and_drift<float>(own, step, false);
    set.store(i, own, position, stress);
  }
};

/// Sum j is of the loads from bounds[j], and below bounds[j + 1].
struct SumLoads {
  const Wrench* loads;
  const Index* bounds;
  Wrench* sums;

  CHRONOFLEET_HD void operator()(Index j) const {
    Wrench sum{Vector::Zero(), Vector::Zero(), 0};
    for (Index k = bounds[j]; k < bounds[j + 1]; ++k) sum += loads[k];
    sums[j] = sum;
  }
};

struct Greater {
  CHRONOFLEET_HD Extremes operator()(const Extremes& a, const Extremes& b) const {
    return a.with(b);
  }
  CHRONOFLEET_HD Index operator()(Index a, Index b) const { return a < b ? b : a; }
};

}  // namespace chronofleet::detail::soil::gpu
