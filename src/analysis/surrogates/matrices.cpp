#include "analysis/surrogates/matrices.hpp"

#include <cmath>
#include <numeric>

#include "core/random.hpp"

namespace chronofleet::detail {

Rows shuffled_rows(Index count, std::uint64_t seed) {
  Rows rows(static_cast<std::size_t>(count));
  std::iota(rows.begin(), rows.end(), 0);
  Random random(seed, -1);
  for (std::size_t left = rows.size(); left > 1; --left)
    std::swap(rows[left - 1], rows[random.below(left)]);
  return rows;
}

Rows rows_outside(Index fold, Index folds, Index count, Index most) {
  Rows rows;
  for (Index i = 0; i < count && std::ssize(rows) < most; ++i) {
    if (i % folds != fold) rows.push_back(i);
  }
  return rows;
}

Vector held_out_by_folds(Index count, Index folds,
                         const std::function<Vector(Index fold)>& predict_all) {
  Vector held_out(count);
  for (Index fold = 0; fold < folds; ++fold) {
    const auto rows = Eigen::seq(fold, count - 1, folds);
    held_out(rows) = predict_all(fold)(rows);
  }
  return held_out;
}

Rows farthest_point_rows(const Matrix& points, Index most) {
  if (points.rows() <= most) return rows_outside(-1, 1, points.rows(), most);
  Rows rows;
  Vector gaps = Vector::Constant(points.rows(), HUGE_VAL);
  for (Index next = 0; std::ssize(rows) < most; gaps.maxCoeff(&next)) {
    rows.push_back(next);
    gaps = gaps.cwiseMin((points.rowwise() - points.row(next)).rowwise().squaredNorm());
    gaps(next) = -1;
  }
  return rows;
}

Matrix pick(const Matrix& matrix, const Rows& rows) {
  return matrix(rows, Eigen::placeholders::all);
}

double spread_of(const Vector& values) {
  const Vector centred = values.array() - values.mean();
  return centred.stableNorm() / std::sqrt(static_cast<double>(values.size()));
}

Matrix gram(const Matrix& a) {
  Matrix lower = Matrix::Zero(a.cols(), a.cols());
  lower.selfadjointView<Eigen::Lower>().rankUpdate(a.transpose());
  return lower.selfadjointView<Eigen::Lower>();
}

List write_vector(const Vector& vector) { return {vector.begin(), vector.end()}; }

List write_matrix(const Matrix& matrix) {
  List rows;
  for (Index i = 0; i < matrix.rows(); ++i) rows.emplace_back(write_vector(matrix.row(i)));
  return rows;
}

Vector read_vector(const Value& list, Index size) {
  if (size >= 0 && std::ssize(list.list()) != size)
    throw std::invalid_argument("a list has the wrong length");
  Vector vector(std::ssize(list.list()));
  for (Index i = 0; const Value& item : list.list()) vector(i++) = item.number();
  return vector;
}

Matrix read_matrix(const Value& rows, Index columns) {
  Matrix matrix(std::ssize(rows.list()), columns);
  for (Index i = 0; const Value& row : rows.list()) matrix.row(i++) = read_vector(row, columns);
  return matrix;
}

}  // namespace chronofleet::detail
