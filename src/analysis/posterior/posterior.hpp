#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/domain.hpp"
#include "core/random.hpp"
#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// What weighted points say of the parameters. Some weight must be above 0.
class Posterior {
 public:
  /// `domain` must outlive it.
  Posterior(const Domain& domain, const std::vector<Point>& points, Vector weights);

  /// By parameter: "mean", "std" and "interval", or null where its values are not numbers; and for
  /// one with a few values, "probabilities".
  [[nodiscard]] Table marginals() const;
  [[nodiscard]] Table correlations() const;
  /// The furthest that a parameter's mean is from that under other weights, in deviations.
  [[nodiscard]] double shift_from(const Vector& other) const;
  /// In plain words: separate modes, bounds that cut it off, and priors that the data left as they
  /// were.
  [[nodiscard]] std::vector<std::string> findings() const;
  [[nodiscard]] bool has_separate_modes() const;
  /// The continuous parameters with a longer tail on one side, for which no bound accounts.
  [[nodiscard]] std::vector<std::string> skewed_beyond(double skewness) const;
  [[nodiscard]] Index dimensions() const { return coordinates_.cols(); }

  /// True if points that failed together, and so not by chance, lie beside likely ones.
  [[nodiscard]] bool borders(const std::vector<Index>& failed) const;

  static constexpr std::size_t chains = 4;
  /// Equally likely points, in random order: in all, about as many as are effective. Each chain has
  /// its own quarter of the points, so that their agreement is a test.
  [[nodiscard]] std::array<std::vector<Index>, chains> draw(Random& random) const;

 private:
  [[nodiscard]] double share_at(Index axis, double bound) const;
  [[nodiscard]] bool is_cut_off(Index axis) const;
  [[nodiscard]] std::optional<std::string> two_modes(Index axis) const;

  const Domain& domain_;
  Vector weights_;
  // A column for each axis. Values that are not numbers are NaN.
  Matrix coordinates_;
  Matrix values_;
};

/// "mean", "std" and the 95% "interval".
[[nodiscard]] Table describe_weighted(const Vector& values, const Vector& weights);

}  // namespace chronofleet::detail
