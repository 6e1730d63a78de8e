#pragma once

#include "analysis/surrogates/matrices.hpp"
#include "core/domain.hpp"

namespace chronofleet::detail {

/// The part of the ranges that training points fill. They may leave most of it empty, as those of
/// a calibration or of correlated parameters do. Distances are Mahalanobis's, over the ordered
/// axes.
class TrainingSupport {
 public:
  TrainingSupport(const Domain& domain, const Matrix& points);
  /// Throws std::logic_error if `to_table` did not make it.
  TrainingSupport(const Domain& domain, const Table& table);
  [[nodiscard]] Table to_table() const;

  /// False if the point is much further from the training points than they are from each other.
  [[nodiscard]] bool contains(const Point& point) const;

 private:
  Rows axes_;
  Matrix factor_;
  // Whitened by the factor, a row each.
  Matrix points_;
  double radius_ = 0;
};

}  // namespace chronofleet::detail
