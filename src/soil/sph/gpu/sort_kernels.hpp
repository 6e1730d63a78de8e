#pragma once

// The kernels that make the working set from the store of all particles.

#include "soil/sph/gpu/solids.hpp"
#include "soil/sph/gpu/working_set.hpp"

namespace chronofleet::detail::soil::gpu {

/// Each takes more part in a step than the one before.
enum class Role : std::uint8_t { dormant, held, in_reach, thrown };

/// The bit that sorts a held particle after all that move.
inline constexpr Key held_mark = Key{1} << 63;

/// For each particle of the working set.
struct PutBack {
  WorkingSet set;
  Wrap wrap;
  Particle* store;

  CHRONOFLEET_HD void operator()(Index i) const {
    const State state = set.load(i, acceleration);
    float* to = store[set.origins[i]].row;
    for (std::size_t row = 0; row < acceleration; ++row)
      to[row] = row < position + 2 ? wrap(state.row[row], row) : state.row[row];
  }
};

/// For each stored particle.
struct GiveRoles {
  Particle* store;
  Reach reach;
  DeviceSolids bodies;
  Role* roles;

  CHRONOFLEET_HD void operator()(Index i) const {
    Particle& particle = store[i];
    const Vector point = vector_at(particle, position);
    Role role = Role::dormant;
    for (const DeviceSolid& body : bodies) {
      if (role == Role::in_reach || !reach.covers(body, body.bounds, point, reach.rim)) continue;
      role = reach.covers(body, body.bounds, point, 0) ? Role::in_reach : Role::held;
    }
    if (role != Role::in_reach && reach.is_thrown(particle)) role = Role::thrown;
    for (std::size_t k = 0; k < 3 && role < Role::in_reach; ++k) particle.row[velocity + k] = 0;
    roles[i] = role;
  }
};

/// Of a stored particle. With no roles, all move.
struct HasRole {
  const Role* roles;
  Role least;

  CHRONOFLEET_HD bool operator()(Index i) const { return roles == nullptr || roles[i] >= least; }
};

/// For each chosen particle.
struct MakeKeys {
  const Particle* store;
  const Index* chosen;
  HasRole moves;
  Cells cells;
  Key* keys;

  CHRONOFLEET_HD void operator()(Index k) const {
    keys[k] = cells.key_of(store[chosen[k]].row) | (moves(chosen[k]) ? 0 : held_mark);
  }
};

/// For each stored particle: it holds a thrown grain that is in range.
struct HoldThrown {
  const Particle* store;
  const Index* thrown;
  const Key* keys;
  Index count;
  Cells cells;
  Role* roles;

  CHRONOFLEET_HD void operator()(Index i) const {
    if (roles[i] != Role::dormant) return;
    cells.around(store[i].row, keys, 0, count, 0, [&](Index k) {
      if (cells.in_range(store[i].row, store[thrown[k]].row)) roles[i] = Role::held;
    });
  }
};

/// For each particle of the working set, as are the next two.
struct TakeOut {
  WorkingSet set;
  const Particle* store;

  CHRONOFLEET_HD void operator()(Index i) const {
    State state{};
    for (std::size_t row = 0; row < acceleration; ++row)
      state.row[row] = store[set.origins[i]].row[row];
    set.store(i, state, position, rows);
  }
};

/// A list that does not fit is cut short, but its size is counted in full.
struct ListNeighbours {
  WorkingSet set;
  const Key* keys;
  Cells cells;

  CHRONOFLEET_HD void operator()(Index i) const {
    const Shared own = set.shared[i];
    Index* list = set.list(i);
    Index size = 0;
    const auto consider = [&](Index j) {
      const Shared other = set.shared[j];
      if (j == i || !cells.in_range(own.row, other.row)) return;
      if (size < set.capacity) list[std::size_t{size} * WorkingSet::warp] = j;
      ++size;
    };
    cells.around(own.row, keys, 0, set.moving, 0, consider);
    // Soil that is held is strained only by soil that moves.
    if (i < set.moving) cells.around(own.row, keys, set.moving, set.count, held_mark, consider);
    set.list_sizes[i] = size;
  }
};

/// With no `near`, it counts a particle's solids into `first`. Then it lists them from there.
struct ListSolids {
  WorkingSet set;
  const BoundaryLaw* law;
  DeviceSolids solids;
  double skin;
  Index* first;
  Near* near = nullptr;
  Index* solid_of = nullptr;

  CHRONOFLEET_HD void operator()(Index i) const {
    if (near != nullptr && first[i] == first[i + 1]) return;
    const Vector point = vector_at(set.shared[i], position);
    const bool moves = i < set.moving;
    Index next = near != nullptr ? first[i] : 0;
    for (Index k = 0; k < solids.size(); ++k) {
      const double range = law->listed_range(solids[k].is_body, moves ? skin / 2 : 0);
      // A wall cannot strain soil that is held.
      if (!(moves || solids[k].is_body) ||
          !(distance_to(solids[k], point, law->period(), range) < range))
        continue;
      if (near != nullptr) {
        near[next].particle = i;
        near[next].solid = solid_of[next] = k;
      }
      ++next;
    }
    if (near == nullptr) first[i] = next;
  }
};

/// For each Near, once `order` has them by solid.
struct GiveSlots {
  const Index* order;
  Near* near;

  CHRONOFLEET_HD void operator()(Index slot) const { near[order[slot]].slot = slot; }
};

}  // namespace chronofleet::detail::soil::gpu
