#pragma once

#include "soil/sph/gpu/cells.hpp"
#include "soil/sph/physics/contact.hpp"
#include "soil/sph/physics/law.hpp"

namespace chronofleet::detail::soil::gpu {

/// The rows that a particle's neighbours read, as three loads of 16 bytes.
struct alignas(16) Shared {
  float row[hardness];

  [[nodiscard]] CHRONOFLEET_HD float get(std::size_t which) const { return row[which]; }
};

/// All of a particle's rows, in registers.
struct State {
  float row[rows];

  [[nodiscard]] CHRONOFLEET_HD float get(std::size_t which) const { return row[which]; }
  CHRONOFLEET_HD void set(std::size_t which, float value) { row[which] = value; }
};

/// The particles that a step looks at, sorted by cell: those that move, and then those that hold
/// them.
struct WorkingSet {
  static constexpr Index warp = 32;

  Index count = 0, moving = 0;
  /// Where each is in the store of all particles.
  Index* origins = nullptr;
  Shared* shared = nullptr;
  /// The other rows and then the sums, each as an array over the particles.
  float* arrays = nullptr;
  Extremes* extremes = nullptr;

  /// Each particle's list has room for `capacity`.
  Index* lists = nullptr;
  Index* list_sizes = nullptr;
  Index capacity = 0;

  static constexpr std::size_t array_count = std::size_t{rows} - hardness + sum_rows;

  /// For a row from `hardness` on.
  [[nodiscard]] CHRONOFLEET_HD float& own(Index i, std::size_t row) const {
    return arrays[(row - hardness) * count + i];
  }
  [[nodiscard]] CHRONOFLEET_HD float& sum(Index i, std::size_t row) const {
    return own(i, rows + row);
  }
  /// Its neighbour k is `warp * k` further on, so that a warp reads its lists in whole lines.
  [[nodiscard]] CHRONOFLEET_HD Index* list(Index i) const {
    return lists + std::size_t{i / warp} * warp * capacity + i % warp;
  }

  /// Its rows below `end`.
  [[nodiscard]] CHRONOFLEET_HD State load(Index i, std::size_t end) const {
    const Shared first = shared[i];
    State state{};
    CHRONOFLEET_UNROLL
    for (std::size_t row = 0; row < end; ++row)
      state.row[row] = row < hardness ? first.row[row] : own(i, row);
    return state;
  }
  /// Its rows from `first`, and below `end`.
  CHRONOFLEET_HD void store(Index i, const State& state, std::size_t first, std::size_t end) const {
    CHRONOFLEET_UNROLL
    for (std::size_t row = first; row < end; ++row)
      (row < hardness ? shared[i].row[row] : own(i, row)) = state.row[row];
  }
};

/// A solid that a particle may touch before the next sorting. They are in the particles' order.
struct Near {
  Index particle, solid;
  /// Its place if they were in the solids' order.
  Index slot;
  /// In this step.
  bool pushes;
  Contact contact;
};

}  // namespace chronofleet::detail::soil::gpu
