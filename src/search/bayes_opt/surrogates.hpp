#pragma once

#include <string>

#include "search/bayes_opt/acquisition.hpp"
#include "search/bayes_opt/tuning.hpp"
#include "search/searcher.hpp"

namespace chronofleet::detail {

/// One step of Bayesian optimisation, for one objective or several.
struct GpStep {
  /// The key under which the note keeps the fits, from which the next step of this kind starts.
  std::string kind;
  /// Candidates are drawn around these too. The first is the step's centre.
  std::vector<Point> incumbents;
  /// If its frame turns, so does the model of the objective, and the note keeps the new frame.
  TrustRegion region;
  /// Multiplies the deviations of the objectives' models.
  double exploration;
  /// The finished samples that the models see. One at least must be usable.
  Numbers modelled;
  /// The share of the frame's stretch that the note keeps.
  double frame_memory = bo_tuning.frame_memory;
};

/// Fits Gaussian processes to the objectives, the limits and the failures, allows for the pending
/// samples, and maximises the acquisition in the region.
[[nodiscard]] std::optional<Proposal> take_step(const History& history, const GpStep& step,
                                                Random& random);

/// The samples that a local model wants.
[[nodiscard]] inline std::size_t local_model_size(const Domain& domain) {
  return 20 + 10 * domain.dimensions();
}

/// Those of the latest step of this kind.
[[nodiscard]] Table last_fits(const History& history, const std::string& kind);

}  // namespace chronofleet::detail
