#include "analysis/sensitivity/tables.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/surrogates/matrices.hpp"

namespace chronofleet::detail {

double standardise(Matrix& values) {
  const Vector present = values.col(0).array().isFinite().cast<double>();
  Index reference = 0;
  present.maxCoeff(&reference);
  // From one of the runs first, which is exact however large the mean is.
  for (auto column : values.colwise())
    column = (present.array() > 0).select(column.array() - double{column(reference)}, 0);
  const double scale = values.cwiseAbs().maxCoeff();
  if (!(scale > 0 && std::isfinite(scale))) return 0;
  values /= scale;
  for (auto column : values.colwise()) column -= present * (column.sum() / present.sum());
  return scale;
}

Matrix leading_directions(const Matrix& centred, Index most, double least_share) {
  if (centred.cols() == 1) return Matrix::Ones(1, 1);
  constexpr std::size_t most_rows = 256;
  Rows rows = shuffled_rows(centred.rows(), 0);
  rows.resize(std::min(rows.size(), most_rows));
  const Matrix sample = pick(centred, rows).transpose();
  const Spectrum spectrum = symmetric_spectrum(gram(sample));
  const Index count =
      std::min(most, (spectrum.values.array() > least_share * spectrum.values.sum()).count());
  return (sample * spectrum.vectors.leftCols(count)).colwise().normalized();
}

}  // namespace chronofleet::detail
