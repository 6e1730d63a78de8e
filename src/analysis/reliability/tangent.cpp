#include "analysis/reliability/tangent.hpp"

#include <cmath>
#include <tuple>

#include "analysis/reliability/linear_fit.hpp"
#include "analysis/reliability/tuning.hpp"

namespace chronofleet::detail {

namespace {

// `terms` has a column for each run: 1, and its offset from the centre.
std::optional<Tangent> plane_through(const Matrix& terms, const Vector& margins,
                                     const Vector& centre) {
  const Index size = terms.rows();
  const double scale = (margins.array() - margins[0]).abs().maxCoeff();
  if (!(scale > 0 && std::isfinite(scale))) return std::nullopt;
  const Vector changes = (margins.array() - margins[0]) / scale;
  const LinearFit fit(terms, changes);
  const Vector& fitted = fit.coefficients;
  const double slope = fitted.tail(size - 1).norm();
  if (!(slope > 0)) return std::nullopt;
  const auto freedom = static_cast<double>(terms.cols() - size);
  // With few to spare, a small residual may be luck.
  const Vector variances = fit.variances * (1 + 4 / freedom);
  const Vector normal = fitted.tail(size - 1) / slope;
  return Tangent{normal, normal.dot(centre) - (fitted[0] + margins[0] / scale) / slope,
                 std::sqrt(variances.tail(size - 1).sum()) / slope, std::sqrt(variances[0]) / slope,
                 slope * scale};
}

}  // namespace

Vector nearest_corner(std::vector<Tangent>& faces) {
  while (true) {
    Matrix normals(faces.front().normal.size(), std::ssize(faces));
    Vector indices(normals.cols());
    for (Index i = 0; const Tangent& face : faces) {
      normals.col(i) = face.normal;
      indices[i++] = face.index;
    }
    const Vector multipliers =
        solve_factored(ridged_factor(normals.transpose() * normals, 1e-9, 0), indices);
    Index least = 0;
    if (multipliers.minCoeff(&least) > 0 || faces.size() == 1) return normals * multipliers;
    faces.erase(faces.begin() + least);
  }
}

std::optional<Tangent> fit_tangent(const ScoredRuns& runs, std::size_t limit, const Vector& centre,
                                   bool signs_only) {
  constexpr std::size_t most = 4096;
  std::vector<std::tuple<double, std::size_t, double>> nearest;
  for (std::size_t i = 0; const ScoredRun& run : runs.all) {
    if (const auto margin = run.margin(limit, runs.limits))
      nearest.emplace_back((run.scores - centre).squaredNorm(), i, *margin);
    ++i;
  }
  std::ranges::sort(nearest);
  nearest.resize(std::min(nearest.size(), most));
  Matrix terms = Matrix::Ones(centre.size() + 1, std::ssize(nearest));
  Vector margins(terms.cols());
  for (Index i = 0; const auto& [distance, number, margin] : nearest) {
    terms.col(i).tail(centre.size()) = runs.all[number].scores - centre;
    margins[i++] = !signs_only ? margin : margin > 0 ? 1 : -1;
  }
  std::optional<Tangent> best;
  for (auto count = static_cast<Index>(runs_for_tangent(centre.size())); count <= terms.cols();
       count = std::max(count + 1, std::min(count * 3 / 2, terms.cols()))) {
    const auto plane = plane_through(terms.leftCols(count), margins.head(count), centre);
    if (plane && (!best || plane->turn < best->turn)) best = plane;
    // More runs would trade the little noise for a bias, which the error does not show.
    if (best && best->turn < reliability_tuning.clear_gradient / 3) break;
  }
  return best;
}

}  // namespace chronofleet::detail
