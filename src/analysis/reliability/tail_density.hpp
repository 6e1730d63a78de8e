#pragma once

#include <optional>

#include "numerics/mixture.hpp"

namespace chronofleet::detail {

/// What a round of importance sampling draws from: round Gaussians, and perhaps a mixture that was
/// fitted to the failures in the few directions that matter.
class TailDensity {
 public:
  struct Gaussian {
    double share = 1;
    Vector centre{};
    double spread = 1;
  };
  struct Fitted {
    double share = 0;
    /// Orthonormal columns. The mixture lies in their span.
    Matrix basis;
    Mixture mixture;
    /// The spread across them.
    double rest = 1;
  };

  /// All the shares add up to 1. The first Gaussian is the inputs' own distribution.
  explicit TailDensity(std::vector<Gaussian> gaussians, std::optional<Fitted> fitted = {})
      : gaussians_(std::move(gaussians)), fitted_(std::move(fitted)) {}
  explicit TailDensity(const Table& stored);
  [[nodiscard]] Table to_table() const;

  [[nodiscard]] double plain_share() const { return gaussians_.front().share; }
  /// `unit` is uniform in a cube with one coordinate more.
  [[nodiscard]] Vector draw(std::vector<double> unit, Random& random) const;
  /// This density over that of the inputs: the inverse of a run's weight.
  [[nodiscard]] double ratio(const Vector& scores) const;
  /// One Gaussian's part in that.
  [[nodiscard]] static double ratio(const Gaussian& gaussian, const Vector& scores);

 private:
  std::vector<Gaussian> gaussians_;
  std::optional<Fitted> fitted_;
};

/// The failures so far, a column each, with weights that make them a sample of all failures.
struct WeightedFailures {
  Matrix scores;
  Vector weights;
};

/// The cross-entropy method (Rubinstein, 1997) in a subspace (Uribe et al., 2021). `gaussians` are
/// the plain one, which keeps its share, and those to share out the rest among.
[[nodiscard]] TailDensity fit_tail_density(std::vector<TailDensity::Gaussian> gaussians,
                                           const WeightedFailures& failures);

}  // namespace chronofleet::detail
