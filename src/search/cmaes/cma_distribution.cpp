#include "search/cmaes/cma_distribution.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/resampling.hpp"
#include "search/cmaes/tuning.hpp"
#include "search/points.hpp"

namespace chronofleet::detail {
namespace {

// The least chance that a draw leaves a discrete axis's favourite value. Without it the axis
// freezes as soon as the distribution is narrower than a step (Hamano et al., 2022).
double discrete_margin(const Domain& domain) {
  return cmaes_tuning.margin / static_cast<double>(domain.dimensions() + 2);
}

}  // namespace

CmaDistribution::CmaDistribution(const Domain& domain, const Point& mean, double step)
    : domain_(&domain), step_(step) {
  std::vector<double> start;
  std::vector<double> widths;
  for (std::size_t i = 0; const Axis& axis : domain.axes()) {
    const Index categories = axis.ordered() ? 0 : axis.count();
    probabilities_.emplace_back(Vector::Ones(categories) / static_cast<double>(categories));
    if (axis.ordered()) {
      ordered_.push_back(i);
      start.push_back(mean[i]);
      widths.push_back(axis.bounded() ? 1 : cmaes_tuning.unbounded_width);
    }
    ++i;
  }
  mean_ = as_vector(start);
  root_ = as_vector(widths).asDiagonal();
  inverse_root_ = as_vector(widths).cwiseInverse().asDiagonal();
  covariance_ = root_.cwiseAbs2();
  step_path_ = covariance_path_ = Vector::Zero(mean_.size());
  widen_discrete_axes();
}

Point CmaDistribution::draw(double stretch, Random& random) const {
  Vector normal(mean_.size());
  for (double& z : normal) z = random.normal();
  const Vector x = mean_ + stretch * step_ * widening_.cwiseProduct(root_ * normal);
  Point point(probabilities_.size());
  for (Index j = 0; const std::size_t i : ordered_)
    point[i] = reflect_at_bounds(domain_->axes()[i], x(j++), random);
  for (std::size_t i = 0; i < point.size(); ++i) {
    const Vector& probabilities = probabilities_[i];
    if (probabilities.size() == 0) continue;
    const Index category =
        std::min(index_at(probabilities, random.uniform()), probabilities.size() - 1);
    point[i] = (static_cast<double>(category) + 0.5) / static_cast<double>(probabilities.size());
  }
  return domain_->snap(std::move(point));
}

void CmaDistribution::update(const std::vector<Point>& ranked) {
  const auto size = static_cast<double>(ranked.size());
  Vector weights =
      std::log((size + 1) / 2) - Eigen::ArrayXd::LinSpaced(std::ssize(ranked), 1, size).log();
  weights /= weights.cwiseMax(0).sum();
  update_probabilities(ranked, weights.cwiseMax(0));
  if (!ordered_.empty()) update_normal(ranked, std::move(weights));
}

Point CmaDistribution::whitened(Point point) const {
  const Vector z = inverse_root_ * offset(point);
  for (Index j = 0; const std::size_t i : ordered_) point[i] = z(j++);
  return point;
}

bool CmaDistribution::degenerate() const {
  if (ordered_.empty()) return false;
  const double widest = step_ * std::sqrt(covariance_.diagonal().maxCoeff());
  return !(widest > 1e-10 && widest < 1e6 && condition_ < cmaes_tuning.max_condition);
}

Vector CmaDistribution::offset(const Point& point) const {
  return (as_vector(point)(ordered_) - mean_).cwiseQuotient(step_ * widening_);
}

// The symbols are the tutorial's.
void CmaDistribution::update_normal(const std::vector<Point>& ranked, Vector weights) {
  const auto n = static_cast<double>(mean_.size());
  const Vector positive = weights.cwiseMax(0);
  const Vector negative = weights.cwiseMin(0);
  const double mu_eff = 1 / positive.squaredNorm();
  const double c_sigma = (mu_eff + 2) / (n + mu_eff + 5);
  const double d_sigma = 1 + 2 * std::max(0.0, std::sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma;
  const double c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n);
  const double c_1 = 2 / ((n + 1.3) * (n + 1.3) + mu_eff);
  const double c_mu =
      std::min(0.9 - c_1, 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((n + 2) * (n + 2) + mu_eff));
  const double mu_negative = negative.sum() * negative.sum() / negative.squaredNorm();
  const double negative_scale =
      std::min({1 + c_1 / c_mu, 1 + 2 * mu_negative / (mu_eff + 2), (1 - c_1 - c_mu) / (n * c_mu)});
  weights = positive - negative * (negative_scale / negative.sum());

  Vector shift = Vector::Zero(mean_.size());
  Matrix rank_mu = Matrix::Zero(mean_.size(), mean_.size());
  for (Index k = 0; const Point& point : ranked) {
    Vector y = offset(point);
    const double length = std::max((inverse_root_ * y).norm(), 1e-9);
    const double weight = weights(k++);
    // A point from elsewhere counts as if it lay at the edge of this distribution.
    y *= weight < 0 ? std::sqrt(n) / length
                    : std::min(1.0, (std::sqrt(n) + 2 * n / (n + 2)) / length);
    shift += std::max(weight, 0.0) * y;
    rank_mu += weight * y * y.transpose();
  }
  mean_ += step_ * widening_.cwiseProduct(shift);

  step_path_ = (1 - c_sigma) * step_path_ +
               std::sqrt(c_sigma * (2 - c_sigma) * mu_eff) * (inverse_root_ * shift);
  const double relative_path_length =
      step_path_.norm() / (std::sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n)));
  step_ *= std::exp(std::min(1.0, c_sigma / d_sigma * (relative_path_length - 1)));
  const bool h_sigma_off =
      relative_path_length / std::sqrt(1 - std::pow(1 - c_sigma, 2 * ++generations_)) >
      1.4 + 2 / (n + 1);
  covariance_path_ *= 1 - c_c;
  if (!h_sigma_off) covariance_path_ += std::sqrt(c_c * (2 - c_c) * mu_eff) * shift;
  covariance_ *= 1 + (h_sigma_off ? c_1 * c_c * (2 - c_c) : 0) - c_1 - c_mu * weights.sum();
  covariance_ += c_1 * covariance_path_ * covariance_path_.transpose() + c_mu * rank_mu;

  const auto [values, vectors] = symmetric_spectrum(covariance_);
  const Vector deviations = values.cwiseMax(1e-15 * values(0)).cwiseSqrt();
  condition_ = std::pow(deviations(0) / deviations.minCoeff(), 2);
  root_ = vectors * deviations.asDiagonal() * vectors.transpose();
  inverse_root_ = vectors * deviations.cwiseInverse().asDiagonal() * vectors.transpose();
  widen_discrete_axes();
}

void CmaDistribution::update_probabilities(const std::vector<Point>& ranked,
                                           const Vector& weights) {
  for (std::size_t i = 0; i < probabilities_.size(); ++i) {
    Vector& probabilities = probabilities_[i];
    if (probabilities.size() == 0) continue;
    const auto count = static_cast<double>(probabilities.size());
    const double forgetting = cmaes_tuning.category_rate * discrete_margin(*domain_);
    probabilities *= 1 - cmaes_tuning.category_rate;
    for (Index k = 0; const Point& point : ranked)
      probabilities(static_cast<Index>(point[i] * count)) +=
          cmaes_tuning.category_rate * weights(k++);
    probabilities = (1 - forgetting) * probabilities.array() + forgetting / count;
  }
}

void CmaDistribution::widen_discrete_axes() {
  widening_.setOnes(mean_.size());
  const double deviations = -normal_quantile(discrete_margin(*domain_) / 2);
  for (Index j = 0; j < mean_.size(); ++j) {
    const Axis& axis = domain_->axes()[ordered_[static_cast<std::size_t>(j)]];
    if (!axis.discrete()) continue;
    const double x = axis.snap(mean_(j));
    const double gap = axis.cell(x);
    widening_(j) = std::max(1.0, gap / 2 / deviations / (step_ * root_.row(j).norm()));
  }
}

}  // namespace chronofleet::detail
