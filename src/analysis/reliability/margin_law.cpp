#include "analysis/reliability/margin_law.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/reliability/linear_fit.hpp"
#include "analysis/surrogates/matrices.hpp"
#include "numerics/rounding.hpp"

namespace chronofleet::detail {

MarginLaw MarginLaw::fit(const Matrix& scores, const Vector& margins) {
  if (equal_but_for_rounding(margins)) return {margins.maxCoeff()};
  const double mean = margins.mean();
  const double spread = spread_of(margins);
  const Index size = scores.rows();
  if (2 * (size + 2) > margins.size()) return {mean, spread};
  const Vector values = (margins.array() - mean) / spread;
  Matrix terms = Matrix::Ones(size + 2, margins.size());
  terms.middleRows(1, size) = scores;
  const Vector normal =
      LinearFit(terms.topRows(size + 1), values).coefficients.tail(size).normalized();
  terms.bottomRows(1) = ((normal.transpose() * scores).array().square() - 1) / 2;
  const auto [fitted, variances, noise] = LinearFit(terms, values);
  // What the scores do not explain scatters as one more of them.
  const double explained = fitted.segment(1, size).squaredNorm();
  const double slope = std::sqrt(explained + noise);
  const double seen = fitted[size + 1];
  const double curvature = seen * seen * seen / (seen * seen + variances[size + 1] + 1e-300) *
                           explained / (slope * slope);
  constexpr double most_bend = 0.5;
  const double kept = std::clamp(curvature, -most_bend * slope, most_bend * slope);
  return {mean + spread * (fitted[0] - kept / 2),
          spread * std::sqrt(slope * slope + (seen * seen - kept * kept) / 2), kept / slope};
}

// A parabola on the long side. On the short side it would turn back, so a logarithm with the same
// curvature takes its place.
double MarginLaw::at(double score) const {
  const double turn = bend * score;
  return median + slope * score * (turn >= 0 ? 1 + turn / 2 : std::log1p(-turn) / -turn);
}

double MarginLaw::index() const {
  const double plain = -median / slope;
  const double turn = bend * plain;
  // Beyond this the exponential says no more than that the limit is far off.
  constexpr double furthest_turn = 3;
  return plain *
         (turn >= 0 ? 2 / (1 + std::sqrt(1 + 2 * turn))
                    : std::expm1(std::min(-turn, furthest_turn)) / std::min(-turn, furthest_turn));
}

}  // namespace chronofleet::detail
