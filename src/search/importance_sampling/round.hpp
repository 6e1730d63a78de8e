#pragma once

#include <optional>
#include <vector>

#include "numerics/feasible_region.hpp"
#include "numerics/mixture.hpp"

namespace chronofleet::detail {

/// The points that the posterior sampler runs at once, and the distribution that they come from.
/// Draws outside the bounds and constraints are dropped, and cost no run.
class Round {
 public:
  /// From the mixture, or with none from the prior. `size()` may be less than asked, even 0, if
  /// next to no draw is allowed.
  Round(const Domain& domain, std::optional<Mixture> mixture, std::size_t size, std::uint64_t seed);
  /// From its `note`.
  Round(const Domain& domain, const Table& note, std::uint64_t seed);
  [[nodiscard]] Table note() const;

  /// True if the posterior's ridges were traced for it, whether or not any needed points.
  bool follows_ridges = false;

  [[nodiscard]] std::size_t size() const { return size_; }
  /// The acceptance rate: the share of draws within the bounds and constraints.
  [[nodiscard]] double kept() const { return acceptance_; }
  /// Not snapped.
  [[nodiscard]] const Point& point(std::size_t index);
  [[nodiscard]] double log_density(const Point& point) const;

 private:
  double draw(std::size_t count);

  const Domain* domain_;
  std::optional<Mixture> mixture_;
  std::uint64_t seed_;
  std::size_t size_;
  double acceptance_ = 1;
  std::vector<Point> points_;
};

}  // namespace chronofleet::detail
