#pragma once

#include <optional>
#include <vector>

#include "numerics/linear.hpp"

namespace chronofleet::detail {

/// The Jacobian of a vector function at a centre, from runs scattered around it at any distances.
/// The method is our own.
///
/// It is a Bayesian regression: change = J·offset + curvature + noise, with a flat prior on J and a
/// random polynomial for the curvature. Near runs therefore count most, far ones serve to cancel
/// curvature, and once the runs are so near that noise shows, they are averaged instead. Offsets
/// should be scaled so that the function bends over a distance of about 1.
class LocalModel {
 public:
  /// A row for each run: its offset from the centre (never zero), and its change from the centre's
  /// values.
  /// The noise distance is estimated unless it is given.
  LocalModel(Matrix offsets, const Matrix& changes, std::optional<double> noise_distance = {});

  /// Tries a range of noise distances, and keeps the fit whose Jacobian has the least jackknife
  /// error. Slower, and surer of slight noise.
  [[nodiscard]] static LocalModel with_least_jackknife_error(const Matrix& offsets,
                                                             const Matrix& changes);

  /// The rows worth fitting: the nearest few at each scale of distance.
  [[nodiscard]] static std::vector<Index> select(const Matrix& offsets);

  /// A row for each value, a column for each dimension.
  [[nodiscard]] const Matrix& jacobian() const { return jacobian_; }
  /// A column for each run: the Jacobian's transpose is this times the changes.
  [[nodiscard]] const Matrix& influence() const { return influence_; }
  /// What curvature adds to `jacobian() * offset`.
  [[nodiscard]] Vector curvature_term(const Vector& offset) const;
  /// The standard deviation of each value's noise; zero unless the runs show some.
  [[nodiscard]] const Vector& noise() const { return noise_; }
  /// The distance at which curvature and noise are equally large.
  [[nodiscard]] double noise_distance() const { return noise_distance_; }

  /// The covariance of a row of the Jacobian, for runs at these offsets and unit curvature.
  /// One run at distance h along each axis gives h² times the identity.
  [[nodiscard]] static Matrix jacobian_covariance(const Matrix& offsets, double noise_distance);
  /// How far each value of `jacobian() * direction` moves when runs are left out in turn: an error
  /// estimate that assumes nothing about the curvature. Infinite if some run is indispensable.
  [[nodiscard]] Vector jackknife_error(const Vector& direction) const;

 private:
  Matrix offsets_;
  double noise_distance_ = 0;
  Matrix jacobian_;
  Vector noise_;
  // Each run's share in the Jacobian, its weight in the curvature, and its leave-one-out precision.
  Matrix influence_;
  Matrix weights_;
  Vector precision_;
};

}  // namespace chronofleet::detail
