#pragma once

#include "analysis/sensitivity/sobol_indices.hpp"
#include "numerics/linear.hpp"

namespace chronofleet::detail {

[[nodiscard]] inline auto as_matrix(const RunValues& values) {
  using ByRows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<const ByRows>(values.numbers.data(), values.runs(), values.width);
}

/// A row for each of the first `runs` points of a design.
template <class PointOf>
[[nodiscard]] Matrix point_rows(Index runs, std::size_t axes, PointOf point_of) {
  Matrix points(runs, static_cast<Index>(axes));
  for (Index run = 0; run < runs; ++run) points.row(run) = as_vector(point_of(run));
  return points;
}

/// Takes off each column's mean and divides all by one scale, which it returns: 0 if no row
/// differs from the others. Rows that start with NaN take no part, and become zero.
[[nodiscard]] double standardise(Matrix& values);

/// The first principal directions of centred rows, as orthonormal columns: at most `most`, and
/// only those with more than this share of the variance.
[[nodiscard]] Matrix leading_directions(const Matrix& centred, Index most, double least_share);

}  // namespace chronofleet::detail
