#pragma once

#include "core/random.hpp"
#include "numerics/linear.hpp"
#include "workflows/calibrate/likelihood.hpp"

namespace chronofleet::detail {

/// What a calibrated model predicts, from the stored runs of points drawn from its posterior.
class Prediction {
 public:
  /// Points count from `first`. Everything must outlive it.
  Prediction(const StoreReader& store, const Groups& groups, const Likelihood& likelihood,
             Index first)
      : store_(store),
        groups_(groups),
        likelihood_(likelihood),
        experiments_(likelihood.experiments()),
        first_(first) {}

  /// The mean and the standard deviation of each shift and offset, as `nuisances_of` orders them.
  [[nodiscard]] std::pair<Vector, Vector> nuisances(const std::vector<Index>& points) const;

  /// By output whose noise is estimated: one draw of its standard deviation for each point.
  [[nodiscard]] Named<Vector> noise(const std::vector<Index>& points, Random& random) const;

  /// The summary's "predictive". `noise` is for the same points.
  [[nodiscard]] Table bands(const std::vector<Index>& points, const Named<Vector>& noise,
                            Random& random) const;

 private:
  [[nodiscard]] Outputs outputs(Index point, std::size_t member) const;
  [[nodiscard]] const Scoring::Scored& scored(Index point) const {
    return experiments_->scoring()->points().at(first_ + point);
  }
  [[nodiscard]] Table bands_of(std::size_t member, const std::vector<Index>& points,
                               const Named<Vector>& noise, Random& random) const;

  const StoreReader& store_;
  const Groups& groups_;
  const Likelihood& likelihood_;
  const Experiments* experiments_;
  Index first_;
};

}  // namespace chronofleet::detail
