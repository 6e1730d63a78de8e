#pragma once

#include <chronofleet/value.hpp>
#include <functional>
#include <vector>

#include "numerics/linear.hpp"

namespace chronofleet::detail {

using Rows = std::vector<Index>;

/// From 0 to `count`, in an order that the seed fixes.
[[nodiscard]] Rows shuffled_rows(Index count, std::uint64_t seed);
/// The first `most` of `count` rows, leaving out every `folds`th one from `fold` on.
[[nodiscard]] Rows rows_outside(Index fold, Index folds, Index count, Index most);
/// For each row, its prediction by the fit that left its fold out. `predict_all` gives that fit's
/// for every row.
[[nodiscard]] Vector held_out_by_folds(Index count, Index folds,
                                       const std::function<Vector(Index fold)>& predict_all);
/// At most so many. Each is the farthest from those before it, so that a cluster does not use them
/// all up.
[[nodiscard]] Rows farthest_point_rows(const Matrix& points, Index most);
[[nodiscard]] Matrix pick(const Matrix& matrix, const Rows& rows);
/// The root of the mean square about the mean.
[[nodiscard]] double spread_of(const Vector& values);

/// AᵀA.
[[nodiscard]] Matrix gram(const Matrix& a);

[[nodiscard]] List write_vector(const Vector& vector);
/// A list for each row.
[[nodiscard]] List write_matrix(const Matrix& matrix);
/// These throw std::invalid_argument for anything but numbers in that shape. -1 is any size.
[[nodiscard]] Vector read_vector(const Value& list, Index size = -1);
[[nodiscard]] Matrix read_matrix(const Value& rows, Index columns);

}  // namespace chronofleet::detail
