#pragma once

#include <thrust/binary_search.h>

#include <cmath>

#include "soil/sph/gpu/runtime.hpp"
#include "soil/sph/physics/proximity.hpp"

namespace chronofleet::detail::soil::gpu {

/// Brings an offset along x or y within half a period.
class Wrap {
 public:
  explicit Wrap(const Period& period) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      period_[axis] = static_cast<float>(period[axis]);
      inverse_[axis] = period[axis] > 0 ? 1 / period_[axis] : 0;
    }
  }

  [[nodiscard]] CHRONOFLEET_HD float operator()(float offset, std::size_t axis) const {
    // Adding this rounds to a whole number, in a cheaper instruction than rint's.
    constexpr float large = 12582912;
    return offset - period_[axis] * (offset * inverse_[axis] + large - large);
  }
  [[nodiscard]] CHRONOFLEET_HD float squared_distance(const float* a, const float* b) const {
    const float x = (*this)(b[0] - a[0], 0), y = (*this)(b[1] - a[1], 1), z = b[2] - a[2];
    return x * x + y * y + z * z;
  }

 private:
  float period_[2]{}, inverse_[2]{};
};

/// Orders points by upright column, and then by height. Its top bit is free.
using Key = std::uint64_t;

/// Columns at least `range` wide. They are found by bisection among sorted keys, so empty ones
/// cost nothing, however far a grain flies.
class Cells {
 public:
  Cells(double range, const Period& period) : wrap_(period), range_(static_cast<float>(range)) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      if (period[axis] > 0)
        count_[axis] = static_cast<int>(std::clamp(period[axis] / range, 1.0, 1e6));
      per_length_[axis] =
          static_cast<float>(period[axis] > 0 ? count_[axis] / period[axis] : 1 / range);
    }
    per_length_[2] = layers_a_range / range_;
  }

  [[nodiscard]] CHRONOFLEET_HD bool in_range(const float* a, const float* b) const {
    return wrap_.squared_distance(a, b) < range_ * range_;
  }
  [[nodiscard]] CHRONOFLEET_HD Key key_of(const float* point) const {
    return key(column(point, 0), column(point, 1), cell(point[2], 2));
  }

  /// Calls visit(j) once for each j from `first` to `last` that may be in range of the point. Those
  /// keys are sorted, and have the top bit of `mark`.
  template <class Visit>
  CHRONOFLEET_HD void around(const float* point, const Key* keys, Index first, Index last, Key mark,
                             const Visit& visit) const {
    if (first == last) return;
    const int x = column(point, 0), y = column(point, 1);
    const int low = cell(point[2] - range_, 2), high = cell(point[2] + range_, 2);
    // A short period has fewer than three columns.
    for (int i = 0; i < 3 && i < count_[0]; ++i) {
      for (int j = 0; j < 3 && j < count_[1]; ++j) {
        const Key base =
            mark | key((x + i - 1 + count_[0]) % count_[0], (y + j - 1 + count_[1]) % count_[1], 0);
        const Key* next = thrust::lower_bound(thrust::seq, keys + first, keys + last,
                                              base + static_cast<Key>(low));
        for (; next != keys + last && *next <= base + static_cast<Key>(high); ++next)
          visit(static_cast<Index>(next - keys));
      }
    }
  }

 private:
  static constexpr int bits = 21, middle = 1 << (bits - 1);
  static constexpr float layers_a_range = 4;

  [[nodiscard]] CHRONOFLEET_HD static Key key(int x, int y, int z) {
    return static_cast<Key>(x) << 2 * bits | static_cast<Key>(y) << bits | static_cast<Key>(z);
  }
  // What lies beyond the last cell is in it.
  [[nodiscard]] CHRONOFLEET_HD int cell(float coordinate, std::size_t axis) const {
    const float most = middle - 1;
    return middle +
           static_cast<int>(std::floor(std::clamp(coordinate * per_length_[axis], -most, most)));
  }
  [[nodiscard]] CHRONOFLEET_HD int column(const float* point, std::size_t axis) const {
    return cell(wrap_(point[axis], axis), axis) % count_[axis];
  }

  Wrap wrap_;
  float range_;
  int count_[2]{2 * middle, 2 * middle};
  float per_length_[3]{};
};

}  // namespace chronofleet::detail::soil::gpu
