#include <algorithm>
#include <cmath>
#include <span>

#include "analysis/reliability/tail_density.hpp"
#include "analysis/reliability/tuning.hpp"
#include "numerics/clustering.hpp"
#include "numerics/resampling.hpp"

namespace chronofleet::detail {

namespace {

using TailGaussians = std::vector<TailDensity::Gaussian>;

// Adds what is new in a direction, if that is more than `least` of it.
void extend_basis(Matrix& basis, const Vector& direction, double least) {
  const Vector unit = direction.normalized();
  const Vector across = unit - basis * (basis.transpose() * unit);
  if (across.norm() <= least || basis.cols() == basis.rows()) return;
  basis.conservativeResize(Eigen::NoChange, basis.cols() + 1);
  basis.rightCols(1) = across.normalized();
}

// The directions of the design points, and those in which the failures differ from the inputs by
// more than a sample of their size would by chance (Marchenko and Pastur, 1967).
Matrix telling_directions(const TailGaussians& gaussians, const Matrix& scores,
                          const Vector& weights) {
  const Index size = scores.rows();
  Matrix basis(size, 0);
  for (const auto& gaussian : gaussians) extend_basis(basis, gaussian.centre, 0.2);
  if (size <= reliability_tuning.full_space) {
    for (Index i = 0; i < size; ++i) extend_basis(basis, Vector::Unit(size, i), 0.2);
    return basis;
  }
  const Index most = basis.cols() + reliability_tuning.most_extra;
  const auto free = static_cast<double>(size - basis.cols());
  const double noise = free / effective_sample_size(weights);
  const auto across = [&] { return Matrix(scores - basis * (basis.transpose() * scores)); };
  if (const Vector mean = across() * weights;
      mean.squaredNorm() > noise * (2 + 6 / std::max(free, 1.0)))
    extend_basis(basis, mean, 0.2);
  const Matrix spread = across() * weights.cwiseSqrt().asDiagonal();
  const Spectrum spectrum = symmetric_spectrum(spread * spread.transpose());
  const double usual = std::max(spectrum.values.sum() / std::max(free, 1.0), 1.0);
  const double widest = 1.2 * usual * std::pow(1 + std::sqrt(noise), 2);
  const double narrowest = 0.5 * std::pow(std::max(1 - std::sqrt(noise), 0.0), 2);
  for (Index i = 0; i < size && basis.cols() < most; ++i) {
    if (spectrum.values[i] > widest || spectrum.values[i] < narrowest)
      extend_basis(basis, spectrum.vectors.col(i), 0.9);
  }
  if (basis.cols() == 0) extend_basis(basis, spectrum.vectors.col(0), 0.2);
  return basis;
}

std::optional<TailDensity::Fitted> fit_mixture(const TailGaussians& gaussians,
                                               const WeightedFailures& failures) {
  const auto& [scores, given] = failures;
  if (static_cast<double>(given.size()) < 1.5 * reliability_tuning.least_to_fit)
    return std::nullopt;
  // Tempered, so that a few heavy runs draw the density towards them, but do not rule it.
  Vector weights = given;
  while (effective_sample_size(weights) < reliability_tuning.least_to_fit)
    weights = weights.array().pow(0.8);
  weights /= weights.sum();
  const Matrix basis = telling_directions(gaussians, scores, weights);
  if (effective_sample_size(weights) < 1.5 * static_cast<double>(basis.cols()) + 3)
    return std::nullopt;
  const Matrix inside = basis.transpose() * scores;
  std::vector<Cluster> clusters = find_clusters(inside, weights);
  // The heaviest failures are the rarest, on the side of the origin, so a wider one covers those.
  Cluster& wide = clusters.emplace_back(one_cluster(inside, weights));
  wide.factor = ridged_factor(
      wide.factor * wide.factor.transpose() +
          reliability_tuning.added_variance * Matrix::Identity(inside.rows(), inside.rows()),
      1e-12, 0);
  wide.mean -= reliability_tuning.inward_shift * wide.mean.normalized();
  wide.share = reliability_tuning.wide_share * weights.sum();
  const double across = (scores - basis * inside).colwise().squaredNorm().dot(weights);
  const double rest =
      std::sqrt(across / static_cast<double>(std::max<Index>(basis.rows() - basis.cols(), 1)));
  return TailDensity::Fitted{
      1, basis, Mixture(std::move(clusters)),
      basis.rows() > basis.cols() ? std::max(rest, reliability_tuning.least_rest) : 1};
}

// Each gets the share of the failures for which it is the likeliest source, and some anyway.
void share_out(std::span<TailDensity::Gaussian> gaussians, const WeightedFailures& failures,
               double total) {
  const Index count = std::ssize(gaussians);
  Vector earned = Vector::Zero(count);
  for (Index i = 0; i < failures.weights.size() && count > 0; ++i) {
    Vector ratios(count);
    for (Index k = 0; const auto& [share, centre, spread] : gaussians)
      ratios[k++] = TailDensity::ratio({1, centre, spread}, failures.scores.col(i)) + 1e-300;
    earned += failures.weights[i] * ratios / ratios.sum();
  }
  double given = 0;
  for (const auto& gaussian : gaussians) given += gaussian.share;
  const double trust = failures.weights.size() > 0 ? 0.7 : 0;
  for (Index k = 0; auto& gaussian : gaussians)
    gaussian.share = total * std::lerp(gaussian.share / given,
                                       earned[k++] / std::max(earned.sum(), 1e-300), trust);
}

}  // namespace

TailDensity fit_tail_density(TailGaussians gaussians, const WeightedFailures& failures) {
  const double free = 1 - gaussians.front().share;
  std::optional<TailDensity::Fitted> fitted =
      free > 0 ? fit_mixture(gaussians, failures) : std::nullopt;
  if (!fitted && (gaussians.size() == 1 || free <= 0))
    return TailDensity({{1, gaussians.front().centre}});
  const auto with_fitted = [&](double share) {
    TailGaussians own = gaussians;
    if (own.size() == 1) own.front().share = 1 - free * share;
    share_out(std::span(own).subspan(1), failures, free * (1 - share));
    if (share == 0) return TailDensity(std::move(own));
    fitted->share = free * share;
    return TailDensity(std::move(own), fitted);
  };
  const auto second_moment = [&failures](const TailDensity& density) {
    double sum = 0;
    for (Index i = 0; i < failures.weights.size(); ++i)
      sum += failures.weights[i] / density.ratio(failures.scores.col(i));
    return sum;
  };
  if (!fitted) return with_fitted(0);
  TailDensity bold = with_fitted(0.75);
  TailDensity careful = with_fitted(0.3);
  // The fit flatters itself on the failures that made it.
  return 1.15 * second_moment(bold) < second_moment(careful) ? bold : careful;
}

}  // namespace chronofleet::detail
