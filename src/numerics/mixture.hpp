#pragma once

#include <chronofleet/value.hpp>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// A component of a mixture.
struct Cluster {
  double share = 1;
  Vector mean{};
  /// The lower Cholesky factor of its covariance, or of its scale matrix.
  Matrix factor{};
};

/// A mixture of Student's t distributions. Their tails are heavier than a Gaussian's, as those of
/// an importance sampler's proposal must be.
class Mixture {
 public:
  /// At least one. The shares need not add up to 1.
  explicit Mixture(std::vector<Cluster> clusters);
  /// From what `to_list` gave. Stored studies hold these, so neither they nor the density may
  /// change.
  explicit Mixture(const List& stored);
  [[nodiscard]] List to_list() const;

  [[nodiscard]] double log_density(std::span<const double> x) const;
  /// `unit` is uniform in the unit cube, with one coordinate more than the result.
  [[nodiscard]] std::vector<double> draw(std::span<const double> unit, Random& random) const;

 private:
  void prepare();

  std::vector<Cluster> clusters_;
  Index dimensions_ = 0;
  Index freedom_ = 0;
  std::vector<double> log_peaks_;
};

/// log(exp(a) + exp(b)).
[[nodiscard]] double log_add(double a, double b);

}  // namespace chronofleet::detail
