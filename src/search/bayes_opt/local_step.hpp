#pragma once

#include "search/bayes_opt/surrogates.hpp"

namespace chronofleet::detail {

/// A step near the sample `from`, in the frame that the last step of this kind left. `finished` has
/// the best first. `share` multiplies the radius. Empty once the region has closed.
[[nodiscard]] std::optional<GpStep> local_step(const History& history, const Numbers& finished,
                                               std::size_t from, const std::string& kind,
                                               double share);

}  // namespace chronofleet::detail
