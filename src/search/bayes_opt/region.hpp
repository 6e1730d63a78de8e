#pragma once

#include "numerics/frame.hpp"
#include "numerics/minimise.hpp"
#include "search/history.hpp"

namespace chronofleet::detail {

/// Where a step may go: a box in some frame, cut off at the domain's bounds.
class TrustRegion {
 public:
  /// What lies within `radius` of a point along each ordered axis of the frame, with every
  /// category. The frame's origin is the point.
  TrustRegion(const Domain& domain, const Point& centre, double radius, const Matrix& map = {});

  /// Keeps the centre's categories.
  void fix_categories(const Domain& domain, const Point& centre);

  [[nodiscard]] const TurnedFrame& frame() const { return frame_; }
  /// In the frame.
  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] Vector into_frame(const Point& point) const;
  /// Not snapped.
  [[nodiscard]] Point from_frame(const Vector& place) const;
  /// A gradient by the coordinates at `from_frame(place)`, as one by the place.
  [[nodiscard]] Vector gradient_in_frame(const Vector& place, Vector gradient) const;
  [[nodiscard]] bool contains(const Point& point) const;

 private:
  [[nodiscard]] Vector unbounded(const Vector& place) const;

  TurnedFrame frame_;
  Matrix inverse_;
  Box bounds_;
  Box box_;
};

/// The map of the frame that `fits` holds, or the identity. It keeps volumes, and categories.
[[nodiscard]] Matrix stored_map(const Domain& domain, const Table& fits);
void store_map(const Domain& domain, const Matrix& map, double memory, Table& fits);

}  // namespace chronofleet::detail
