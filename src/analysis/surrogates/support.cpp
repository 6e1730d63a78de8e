#include "analysis/surrogates/support.hpp"

#include <algorithm>

#include "analysis/surrogates/tuning.hpp"
#include "numerics/gaussian_process.hpp"
#include "numerics/quantile.hpp"

namespace chronofleet::detail {

TrainingSupport::TrainingSupport(const Domain& domain, const Matrix& points)
    : axes_(ordered_axes(domain)) {
  if (axes_.empty()) return;
  const Matrix own = points(Eigen::placeholders::all, axes_);
  const Matrix centred = own.rowwise() - own.colwise().mean();
  factor_ = ridged_factor(gram(centred) / static_cast<double>(own.rows()), 1e-6, 1e-6);
  points_ = whiten(factor_, own.transpose()).transpose();
  points_ = pick(points_, farthest_point_rows(points_, surrogate_tuning.support_points));
  std::vector<double> gaps;
  for (const auto row : points_.rowwise()) {
    const Eigen::ArrayXd distances = (points_.rowwise() - row).rowwise().norm();
    gaps.push_back((distances > 1e-9).select(distances, distances.maxCoeff()).minCoeff());
  }
  std::ranges::sort(gaps);
  radius_ = surrogate_tuning.support_gaps * sample_quantile(gaps, surrogate_tuning.wide_gap) + 1e-6;
}

TrainingSupport::TrainingSupport(const Domain& domain, const Table& table)
    : axes_(ordered_axes(domain)),
      factor_(read_matrix(table.at("factor"), std::ssize(axes_))),
      points_(read_matrix(table.at("points"), std::ssize(axes_))),
      radius_(table.at("radius").number()) {
  if (factor_.rows() != factor_.cols())
    throw std::invalid_argument("the support's factor is not square");
}

Table TrainingSupport::to_table() const {
  return {
      {"factor", write_matrix(factor_)}, {"points", write_matrix(points_)}, {"radius", radius_}};
}

bool TrainingSupport::contains(const Point& point) const {
  if (axes_.empty()) return true;
  const Vector place = whiten(factor_, Vector(as_vector(point)(axes_)));
  for (Index i = 0; i < points_.rows(); ++i) {
    if ((points_.row(i).transpose() - place).squaredNorm() <= radius_ * radius_) return true;
  }
  return false;
}

}  // namespace chronofleet::detail
