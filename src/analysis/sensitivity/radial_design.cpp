#include "analysis/sensitivity/radial_design.hpp"

namespace chronofleet::detail {

std::vector<double> RadialDesign::probabilities(std::int64_t run) {
  if (group_ != run / group_size()) {
    group_ = run / group_size();
    pairs_ = sobol_.point(group_);
  }
  const std::int64_t place = run % group_size();
  std::vector<double> point(axes_);
  for (std::size_t i = 0; i < axes_; ++i) {
    const bool from_partner =
        place == partner || place == first_mixed + static_cast<std::int64_t>(i);
    point[i] = pairs_[2 * i + (from_partner ? 1 : 0)];
  }
  return point;
}

}  // namespace chronofleet::detail
