#pragma once

#include "analysis/reliability/runs.hpp"

namespace chronofleet::detail {

/// A plane that stands for a limit near a point: it is missed where `normal · u > index`.
struct Tangent {
  Vector normal;
  double index = 0;
  /// Standard errors: of the normal's direction, and of the plane's place at that point.
  double turn = 0;
  double shift = 0;
  /// Of the margin, along the normal.
  double slope = 0;

  /// As the plane has it.
  [[nodiscard]] double margin_at(const Vector& scores) const {
    return slope * (normal.dot(scores) - index);
  }
  /// The nearest point to the origin.
  [[nodiscard]] Vector design_point() const { return index * normal; }
};

/// The fewest runs that give a plane with an error.
[[nodiscard]] inline std::size_t runs_for_tangent(Index dimensions) {
  return static_cast<std::size_t>(dimensions + 1 + std::max<Index>(3, dimensions / 4));
}

/// The nearest point to the origin that lies beyond all these planes. Those that do not touch it
/// are removed.
[[nodiscard]] Vector nearest_corner(std::vector<Tangent>& faces);

/// A linear response surface through the runs nearest to `centre`. It takes as many as give the
/// surest direction: few where the limit is smooth, and many where it is noisy or only passed and
/// failed. Empty if all have the same margin. With `signs_only`, each margin counts as 1 or -1.
[[nodiscard]] std::optional<Tangent> fit_tangent(const ScoredRuns& runs, std::size_t limit,
                                                 const Vector& centre, bool signs_only = false);

}  // namespace chronofleet::detail
