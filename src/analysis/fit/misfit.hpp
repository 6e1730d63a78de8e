#pragma once

#include <memory>
#include <vector>

#include "analysis/fit/comparison.hpp"
#include "core/domain.hpp"

namespace chronofleet::detail {

using Recordings = std::vector<std::shared_ptr<const Recording>>;
/// For each recording, and each of its targets.
using Treatments = std::vector<std::vector<Treatment>>;

/// An estimation rule applied to recordings: from comparisons to residuals, and on to the
/// objective.
class Misfit {
 public:
  /// Either every target has sigmas or none has. With no `treatments`, every row counts as it is.
  Misfit(Recordings recordings, Treatments treatments, Rule rule, const Domain& domain);

  /// The targets' in order and then, for `map`, one for each informative prior. A long target's are
  /// a sketch of a few thousand numbers, with the same norm and nearly the same inner products.
  using Residuals = std::vector<double>;
  [[nodiscard]] Residuals residuals(std::span<const Comparison> comparisons,
                                    const Point& point) const;
  [[nodiscard]] Residuals prior_residuals(const Point& point) const;
  /// ls: the sum of squares. mle: the negative log-likelihood. map: that, less the log of the
  /// prior density, up to a constant.
  [[nodiscard]] double objective(const Residuals& residuals) const;
  /// From each target's sum of squares, and without the priors.
  [[nodiscard]] double objective_of_squares(const std::vector<double>& squares) const;
  /// A factor for each target: 1, or in proportion to 1 / the noise level where that is estimated.
  [[nodiscard]] std::vector<double> part_weights(const Residuals& residuals) const;
  /// The same for each residual, and less for one that a robust loss discounts.
  [[nodiscard]] std::vector<double> weights(const Residuals& residuals) const;

  /// One target, among those of all the recordings.
  struct Part {
    std::size_t recording = 0;
    std::size_t target = 0;
    /// The values that are fitted, and the residuals that stand for them.
    Index values = 0;
    Index residuals = 0;
    std::size_t group = 0;
    /// Its noise over its group's level.
    double scale = 1;
  };
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  [[nodiscard]] const Recordings& recordings() const { return recordings_; }
  [[nodiscard]] const Treatments& treatments() const { return treatments_; }
  [[nodiscard]] const Target& target(const Part& part) const {
    return recordings_[part.recording]->targets[part.target];
  }
  [[nodiscard]] const Treatment& treatment(const Part& part) const {
    return treatments_[part.recording][part.target];
  }
  [[nodiscard]] Loss loss(const Part& part) const { return recordings_[part.recording]->loss; }
  [[nodiscard]] TargetRows rows(const Part& part) const {
    return target(part).rows_without(treatment(part).left_out);
  }
  [[nodiscard]] std::vector<std::size_t> group_sizes() const;
  /// The number of values that are fitted.
  [[nodiscard]] Index size() const { return size_; }
  /// The number of shifts and offsets.
  [[nodiscard]] Index nuisances() const;
  [[nodiscard]] bool knows_noise() const { return !target(parts_.front()).sigmas.empty(); }
  /// The prior's curvature along an axis, in coordinates; 0 unless the rule is `map`.
  [[nodiscard]] double prior_precision(const Axis& axis) const;

  /// Outputs that share a level of noise, where that is estimated.
  struct NoiseGroup {
    std::vector<std::string> outputs{};
    Index values = 0;
    /// The least variance that it is taken to have.
    double floor = 0;
  };

  /// The first has the outputs with too few values for a level of their own, and may be empty.
  [[nodiscard]] const std::vector<NoiseGroup>& noise_groups() const { return groups_; }
  /// Each group's mean square, from each target's sum of squares.
  [[nodiscard]] std::vector<double> variances(const std::vector<double>& squares) const;

 private:
  void form_groups();
  [[nodiscard]] bool profiles_noise() const;
  // A sketch has the loss in it already.
  [[nodiscard]] Loss loss_to_apply(const Part& part) const;
  [[nodiscard]] std::vector<double> squares_of(const Residuals& residuals) const;
  [[nodiscard]] double mean_log_variance(const std::vector<double>& variances) const;

  Recordings recordings_;
  Treatments treatments_;
  Rule rule_;
  const Domain& domain_;
  std::vector<Part> parts_;
  std::vector<NoiseGroup> groups_{1};
  Index size_ = 0;
  double log_sigmas_ = 0;
};

}  // namespace chronofleet::detail
