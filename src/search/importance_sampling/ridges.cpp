#include "search/importance_sampling/ridges.hpp"

#include <algorithm>
#include <cmath>

#include "core/interruption.hpp"
#include "search/importance_sampling/tuning.hpp"
#include "search/points.hpp"

namespace chronofleet::detail {
namespace {

// Laplace's approximation at a point of a ridge.
struct Station {
  Vector point;
  Matrix covariance;
  double log_mass;
};

bool in_range(const Axis& axis, double x) { return !axis.bounded() || (x > 0 && x < 1); }

// Climbs the surface within the bounds, with one axis held unless that is -1.
Station climb(const Domain& domain, const ResidualSurface& surface, Vector point, Index held) {
  for (int step = 0;; ++step) {
    for (Index i = 0; const Axis& axis : domain.axes()) {
      if (axis.bounded()) point[i] = std::clamp(point[i], 0.0, 1.0);
      ++i;
    }
    auto [value, gradient, hessian] = surface.at(point);
    if (step == ridge_tuning.newton_steps) {
      const Matrix root =
          whiten(ridged_factor(hessian, 1e-14, 0), Matrix::Identity(point.size(), point.size()));
      return {point, root.transpose() * root, root.diagonal().array().log().sum() - value};
    }
    for (Index i = 0; const Axis& axis : domain.axes()) {
      if (i == held || (!in_range(axis, point[i]) && (point[i] > 0) == (gradient[i] < 0)))
        hessian(i, i) *= 1e12;
      ++i;
    }
    point -= solve_factored(ridged_factor(hessian, 1e-14, 0), gradient);
  }
}

// A slice of the ridge for each step. Its share is its mass over the peak's.
std::vector<Cluster> trace_profiles(const Domain& domain, const ResidualSurface& surface,
                                    const Station& peak) {
  std::vector<Cluster> slices;
  for (Index axis = 0; axis < peak.point.size(); ++axis) {
    check_interruption();
    for (const double stride : {-ridge_tuning.stride, ridge_tuning.stride}) {
      const auto tangent = [axis](const Station& station) -> Vector {
        return station.covariance.col(axis) / std::sqrt(station.covariance(axis, axis));
      };
      Station station = peak;
      for (int step = 0; step < ridge_tuning.max_strides; ++step) {
        const Vector ahead = station.point + stride * tangent(station);
        if (!in_range(domain.axes()[static_cast<std::size_t>(axis)], ahead[axis])) break;
        station = climb(domain, surface, ahead, axis);
        const double depth = peak.log_mass - station.log_mass;
        if (!(depth < ridge_tuning.max_depth) || !domain.feasible(as_point(station.point))) break;
        const Vector along = tangent(station) * std::sqrt(1 - std::pow(ridge_tuning.thickness, 2));
        slices.push_back({std::exp(-std::max(depth, 0.0)), station.point,
                          ridged_factor(station.covariance - along * along.transpose(), 1e-14, 0)});
      }
    }
  }
  return slices;
}

}  // namespace

std::vector<Cluster> ridge_clusters(const Domain& domain, const ResidualSurface& surface,
                                    const Vector& start, const Mixture& present, Random& random) {
  const std::vector<Cluster> slices = trace_profiles(
      domain, surface, climb(domain, surface, climb(domain, surface, start, -1).point, -1));
  if (slices.empty()) return {};

  // Points of each slice, which are never run, show how well it is covered.
  const Index count = std::ssize(slices);
  const Matrix normals =
      Matrix::NullaryExpr(start.size(), ridge_tuning.probes, [&random] { return random.normal(); });
  Matrix probes(start.size(), count * normals.cols());
  for (Index k = 0; const Cluster& slice : slices) {
    probes.middleCols(k++ * normals.cols(), normals.cols()) =
        (slice.factor * normals).colwise() + slice.mean;
  }
  const auto log_densities = [](const Mixture& mixture, const Matrix& points) {
    Eigen::ArrayXd found(points.cols());
    for (Index i = 0; i < points.cols(); ++i)
      found[i] = mixture.log_density(as_point(points.col(i)));
    return found;
  };
  Eigen::ArrayXd log_shares(count);
  Eigen::ArrayXd wanted(count);
  for (Index k = 0; const Cluster& slice : slices) {
    log_shares[k] = std::log(slice.share);
    wanted[k] = log_shares[k] + log_densities(Mixture({slice}),
                                              probes.middleCols(k * normals.cols(), normals.cols()))
                                    .mean();
    ++k;
  }

  Eigen::ArrayXd covered = log_densities(present, probes);
  std::vector<Cluster> chosen;
  double total = 0;
  while (chosen.size() < ridge_tuning.max_clusters) {
    const Eigen::ArrayXd lack =
        wanted - covered.reshaped(normals.cols(), count).colwise().mean().transpose();
    Index neediest = 0;
    if ((lack > ridge_tuning.min_lack)
            .select(lack.min(ridge_tuning.max_lack) + log_shares / 2, -HUGE_VAL)
            .maxCoeff(&neediest) == -HUGE_VAL)
      break;
    Cluster& slice = chosen.emplace_back(slices[static_cast<std::size_t>(neediest)]);
    covered = covered.binaryExpr(log_shares[neediest] + log_densities(Mixture({slice}), probes),
                                 [](double a, double b) { return log_add(a, b); });
    // The far end of an arm moves a mean by more than its mass would say.
    slice.share = std::sqrt(slice.share);
    total += slice.share;
  }
  for (Cluster& slice : chosen) slice.share *= std::min(ridge_tuning.max_share, 1 / total);
  return chosen;
}

}  // namespace chronofleet::detail
