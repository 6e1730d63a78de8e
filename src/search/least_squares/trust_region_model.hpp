#pragma once

#include <optional>
#include <vector>

#include "numerics/local_model.hpp"
#include "search/history.hpp"

namespace chronofleet::detail {

/// A model of the residuals around a centre, by regression on the samples, and the steps that it
/// suggests. Offsets have a component for each ordered axis that no equality fixes; categories stay
/// as they are at the centre.
class TrustRegionModel {
 public:
  /// `weights` multiply the residuals.
  TrustRegionModel(const History& history, std::size_t centre, Numbers samples,
                   const Vector& weights);

  /// False until the samples span every direction.
  [[nodiscard]] bool has_jacobian() const;
  /// By the coordinates, with a column for every axis. It needs `has_jacobian`.
  [[nodiscard]] Matrix jacobian() const;
  /// True if the samples determine the Jacobian about as well as finite differences of this size
  /// would.
  [[nodiscard]] bool well_poised(double distance, bool counting_pending) const;
  [[nodiscard]] double noise_distance() const { return model_ ? model_->noise_distance() : 0; }
  [[nodiscard]] Vector offset_of(const Point& point) const;

  struct Step {
    Point point;
    double length = 0;
    /// The reduction in the weighted sum of squares that the model expects.
    double reduction = 0;
    /// True if the residuals should change by less than their noise.
    bool lost_in_noise = false;
    /// True if a constraint or a failing region turned it aside.
    bool blocked = false;
  };
  /// The best move within the radius that keeps to the bounds and constraints, and out of regions
  /// that fail. It may be no move.
  [[nodiscard]] Step step(double radius, Random& random) const;

  /// A new point at this distance from `from`, in the direction in which the Jacobian there is
  /// least certain.
  [[nodiscard]] std::optional<Point> geometry_step(const Point& from, double distance) const;

  /// A new point along one axis, on the side of `sign` if there is room.
  [[nodiscard]] std::optional<Point> along_axis(const Point& from, Index axis, double distance,
                                                int sign) const;
  [[nodiscard]] Index dimensions() const { return std::ssize(axes_); }

 private:
  [[nodiscard]] Point moved(const Point& from, const Vector& offset) const;
  [[nodiscard]] bool allowed(const Point& point) const;
  [[nodiscard]] Vector sampling_radii(double distance) const;
  [[nodiscard]] Matrix jacobian_covariance(const Vector& at, bool counting_pending) const;
  [[nodiscard]] Vector solve(const Vector& residuals, double radius) const;
  [[nodiscard]] Vector search_allowed(Vector blocked, double radius, Random& random) const;

  const History& history_;
  const Point& centre_;
  Numbers samples_;
  std::vector<std::size_t> axes_;
  // What offsets are multiplied by: 1 for the strongest parameter, and less for the others.
  Vector scales_;
  Vector residuals_;
  Matrix offsets_;
  Matrix pending_;
  std::optional<LocalModel> model_;
};

}  // namespace chronofleet::detail
