#include "search/importance_sampling/proposal.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "numerics/clustering.hpp"
#include "numerics/quantile.hpp"
#include "numerics/resampling.hpp"
#include "search/importance_sampling/residual_surface.hpp"
#include "search/importance_sampling/tuning.hpp"
#include "search/points.hpp"

namespace chronofleet::detail {
namespace {

// A heavy point stands where too few were drawn, perhaps in a part that no cluster has yet. Each
// gets a cluster of its own, shaped like the nearest (incremental mixture importance sampling:
// Raftery and Bao, 2010).
void add_imis_clusters(const Matrix& points, Vector weights, std::vector<Cluster>& clusters) {
  const double typical = std::min(weights.squaredNorm(), 0.03);
  const std::vector<Cluster> fitted = clusters;
  for (Index count = 0, heaviest = 0; count < importance_tuning.max_imis_clusters; ++count) {
    if (weights.maxCoeff(&heaviest) < importance_tuning.heavy_weight * typical) return;
    const Matrix point = points.col(heaviest);
    const Cluster& nearest = *std::ranges::max_element(
        fitted, {}, [&point](const Cluster& cluster) { return log_densities(cluster, point)[0]; });
    clusters.push_back(
        {importance_tuning.min_imis_weight + weights[heaviest], point, nearest.factor});
    weights[heaviest] = 0;
  }
}

struct Thinned {
  std::vector<std::size_t> indices;
  /// A column each.
  Matrix points;
  /// They add up to 1.
  Vector shares;
};

// Light points are thinned out, and heavy ones keep their weights.
Thinned thin_points(const std::vector<Point>& points, const Vector& weights, Random& random) {
  const double light = weights.sum() / importance_tuning.max_fitted_points;
  std::map<Index, double> kept;
  for (const Index i : resample(weights, importance_tuning.max_fitted_points, random))
    kept[i] = std::max(weights[i], light);
  Thinned thinned{
      {}, Matrix(std::ssize(points.front()), std::ssize(kept)), Vector(std::ssize(kept))};
  for (Index k = 0; const auto& [index, weight] : kept) {
    thinned.points.col(k) = as_vector(points[thinned.indices.emplace_back(index)]);
    thinned.shares[k++] = weight;
  }
  thinned.shares /= thinned.shares.sum();
  return thinned;
}

}  // namespace

std::optional<Cluster> laplace_approximation(const std::vector<Point>& points,
                                             const std::vector<double>& log_densities,
                                             Index least_points) {
  const Index size = std::ssize(points.front());
  const Index unknowns = (size + 1) * (size + 2) / 2;
  const Index count = std::max(least_points, 2 * unknowns + 10);
  const std::vector<std::size_t> order = descending_order(log_densities);
  if (std::ssize(order) < count || size > importance_tuning.max_laplace_axes) return std::nullopt;
  Matrix best(size, count);
  Vector values(count);
  for (Index k = 0; k < count; ++k) {
    best.col(k) = as_vector(points[order[static_cast<std::size_t>(k)]]);
    values[k] = log_densities[order[static_cast<std::size_t>(k)]];
  }
  values.array() -= values.mean();

  // In units in which the best points are a standard Gaussian cloud.
  const Cluster cloud = one_cluster(best, Vector::Ones(count));
  const Matrix terms = quadratic_terms(whiten(cloud.factor, best.colwise() - cloud.mean));
  Matrix normal = terms.transpose() * terms;
  if (!factorise(normal)) return std::nullopt;
  const Vector fitted = normal.triangularView<Eigen::Lower>().transpose().solve(
      Vector(whiten(normal, terms.transpose() * values)));
  const double residual_deviation =
      (terms * fitted - values).norm() / std::sqrt(static_cast<double>(count - unknowns));
  if (!(residual_deviation < importance_tuning.max_laplace_residual * values.norm() /
                                 std::sqrt(static_cast<double>(count))))
    return std::nullopt;

  Matrix hessian(size, size);
  for (Index i = 0, next = size + 1; i < size; ++i) {
    for (Index j = 0; j <= i; ++j)
      hessian(i, j) = hessian(j, i) = -fitted[next++] * (i == j ? 2 : 1);
  }
  // No finer than the quadratic is right, and no wider than the cloud.
  const double trust = 1 / std::max(1.0, residual_deviation);
  const Spectrum axes = symmetric_spectrum(trust * hessian);
  const Matrix inverse = axes.vectors * axes.values.cwiseMax(0.7).cwiseInverse().asDiagonal() *
                         axes.vectors.transpose();
  const Vector step = trust * inverse * fitted.segment(1, size);
  Matrix covariance = cloud.factor * inverse * cloud.factor.transpose();
  if (!(step.norm() < importance_tuning.max_laplace_step) || !factorise(covariance))
    return std::nullopt;
  return Cluster{1, cloud.mean + cloud.factor * step, covariance.triangularView<Eigen::Lower>()};
}

Vector with_heavier_tails(const std::vector<Point>& points, const Vector& weights) {
  const Vector shares = weights / weights.sum();
  const Matrix rows = as_rows(points);
  const Eigen::ArrayXXd squares = (rows.rowwise() - shares.transpose() * rows).array().square();
  const Eigen::RowVectorXd variances = (shares.transpose() * squares.matrix()).cwiseMax(1e-300);
  const Eigen::ArrayXd furthest = (squares.rowwise() / variances.array()).rowwise().maxCoeff();
  return weights.array() *
         (furthest / importance_tuning.tail_start).max(1).min(importance_tuning.max_tail_favour);
}

std::vector<Cluster> fit_proposal(const std::vector<Point>& points, const Vector& weights,
                                  Random& random) {
  const auto [indices, columns, shares] = thin_points(points, weights, random);
  // Covariances need many points, so heavy weights are truncated here, and get clusters of their
  // own.
  Vector even = shares;
  const double least = std::min(3 * static_cast<double>(columns.rows()) + 8,
                                static_cast<double>(columns.cols()) / 2);
  while (effective_sample_size(even) < least) even = even.cwiseMin(even.maxCoeff() / 2);
  std::vector<Cluster> clusters = find_clusters(columns, even / even.sum());
  // A mode that looks minor may only have been found late, so it must not be starved.
  for (Cluster& cluster : clusters)
    cluster.share = importance_tuning.fitted_share * cluster.share +
                    importance_tuning.even_share / static_cast<double>(clusters.size());
  add_imis_clusters(columns, shares, clusters);
  return clusters;
}

std::vector<Cluster> per_mode_clusters(const std::vector<Point>& points, const Vector& weights,
                                       const std::vector<double>& log_targets, Random& random) {
  const Thinned thinned = thin_points(points, weights, random);
  // Only where the points are matters here, and even weights let more clusters be told apart.
  const Vector even = thinned.shares.cwiseMin(0.3 / effective_sample_size(thinned.shares));
  std::vector<Cluster> clusters = find_clusters(thinned.points, even / even.sum());
  if (clusters.size() < 2) return {};
  Matrix densities(thinned.points.cols(), std::ssize(clusters));
  for (Index k = 0; const Cluster& cluster : clusters)
    densities.col(k++) = log_densities(cluster, thinned.points);

  const std::size_t fewest = 2 * points.front().size() + 4;
  for (Index k = 0; Cluster& cluster : clusters) {
    std::vector<std::size_t> members;
    for (Index i = 0; const std::size_t index : thinned.indices) {
      if (densities(i, k) == densities.row(i).maxCoeff()) members.push_back(index);
      ++i;
    }
    ++k;
    std::ranges::stable_sort(members, std::greater(),
                             [&](std::size_t i) { return log_targets[i]; });
    std::vector<Point> own;
    std::vector<double> own_log_targets;
    for (const std::size_t index : members) {
      own.push_back(points[index]);
      own_log_targets.push_back(log_targets[index]);
    }
    if (own.size() > fewest) {
      const auto peak = laplace_approximation(own, own_log_targets, 0);
      own.resize(std::max(fewest, own.size() / 4));
      cluster = peak ? *peak : one_cluster(as_rows(own).transpose(), Vector::Ones(std::ssize(own)));
      cluster.factor *= importance_tuning.per_mode_inflation;
    }
    cluster.share = 1 / static_cast<double>(clusters.size());
  }
  return clusters;
}

std::vector<Cluster> widened(std::vector<Cluster> clusters) {
  for (Cluster& cluster : clusters) {
    const Spectrum axes = symmetric_spectrum(cluster.factor * cluster.factor.transpose());
    // A flat range has a variance of 1/12, which this triples.
    const Vector added =
        importance_tuning.widening * axes.values.cwiseMax(0).cwiseMin(1.0 / 12).array().cube();
    Matrix covariance = cluster.factor * cluster.factor.transpose() +
                        axes.vectors * added.asDiagonal() * axes.vectors.transpose();
    if (axes.values[0] > 0.01 && factorise(covariance))
      cluster.factor = covariance.triangularView<Eigen::Lower>();
  }
  return clusters;
}

}  // namespace chronofleet::detail
