#pragma once

#include <cstdint>
#include <vector>

#include "numerics/sobol.hpp"

namespace chronofleet::detail {

/// Groups of runs (Saltelli et al., 2010): a base point, an independent partner, and for each axis
/// the base with that one coordinate taken from the partner. Stored studies rest on this layout.
class RadialDesign {
 public:
  /// Places in a group.
  static constexpr std::int64_t base = 0;
  static constexpr std::int64_t partner = 1;
  static constexpr std::int64_t first_mixed = 2;

  RadialDesign(std::size_t axes, std::uint64_t seed) : axes_(axes), sobol_(2 * axes, seed) {}

  [[nodiscard]] static std::int64_t group_size(std::size_t axes) {
    return first_mixed + static_cast<std::int64_t>(axes);
  }
  [[nodiscard]] std::int64_t group_size() const { return group_size(axes_); }
  /// The run's point in the unit cube.
  [[nodiscard]] std::vector<double> probabilities(std::int64_t run);
  /// The base shares its random numbers with the mixed runs, so that only a parameter can make
  /// them differ. The partner has its own, so that chance is no part of a first-order index.
  [[nodiscard]] std::int64_t stream(std::int64_t run) const {
    return 2 * (run / group_size()) + (run % group_size() == partner ? 1 : 0);
  }

 private:
  std::size_t axes_;
  Sobol sobol_;
  std::int64_t group_ = -1;
  std::vector<double> pairs_;
};

}  // namespace chronofleet::detail
