#include "search/least_squares/trust_region_model.hpp"

#include <algorithm>
#include <cmath>

#include "search/least_squares/descent.hpp"
#include "search/least_squares/trust_region_step.hpp"
#include "search/least_squares/tuning.hpp"

namespace chronofleet::detail {

TrustRegionModel::TrustRegionModel(const History& history, std::size_t centre, Numbers samples,
                                   const Vector& weights)
    : history_(history),
      centre_(history[centre].point),
      samples_(std::move(samples)),
      residuals_(weights.cwiseProduct(as_vector(history[centre].residuals))) {
  const auto& axes = history.domain().axes();
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].ordered() && std::ranges::count(history.region().dependent_axes(), i) == 0)
      axes_.push_back(i);
  }
  std::erase_if(samples_, [&](std::size_t number) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (!axes[i].ordered() && history[number].point[i] != centre_[i]) return true;
    }
    return false;
  });
  const auto offsets_of = [&](const Numbers& numbers) {
    Matrix offsets(std::ssize(numbers), dimensions());
    for (Index row = 0; const std::size_t number : numbers)
      offsets.row(row++) = offset_of(history[number].point);
    return offsets;
  };
  const Numbers usable = history.usable(samples_);
  const auto regress = [&] {
    pending_ = offsets_of(history.in_state(Sample::State::pending, samples_));
    const Matrix all = offsets_of(usable);
    const std::vector<Index> rows = LocalModel::select(all);
    offsets_ = all(rows, Eigen::placeholders::all);
    Matrix changes(std::ssize(rows), residuals_.size());
    for (Index k = 0; const Index row : rows) {
      const Sample& sample = history[usable[static_cast<std::size_t>(row)]];
      changes.row(k++) = weights.cwiseProduct(as_vector(sample.residuals)) - residuals_;
    }
    if (!rows.empty()) model_.emplace(offsets_, changes);
  };
  scales_ = Vector::Ones(dimensions());
  regress();
  if (!has_jacobian()) return;
  // A strong parameter bends the residuals more too, and in a round region it would hold back the
  // weak ones.
  Eigen::ArrayXd strengths = model_->jacobian().colwise().norm();
  for (Index k = 0; k < dimensions(); ++k) {
    const double reach = gn_tuning.strength_reach;
    strengths[k] += model_->curvature_term(reach * Vector::Unit(dimensions(), k)).norm() / reach;
  }
  if (!(strengths.maxCoeff() > 0) || !strengths.allFinite()) return;
  scales_ = (strengths / strengths.maxCoeff()).sqrt().max(gn_tuning.least_scale);
  regress();
}

Vector TrustRegionModel::offset_of(const Point& point) const {
  return (as_vector(point) - as_vector(centre_))(axes_).cwiseProduct(scales_);
}

Point TrustRegionModel::moved(const Point& from, const Vector& offset) const {
  Point point = from;
  for (Index k = 0; const std::size_t i : axes_) {
    point[i] += offset[k] / scales_[k];
    // Rounding must not leave a step that ends on a bound just short of it.
    if (history_.domain().axes()[i].bounded() && std::abs(point[i] - std::round(point[i])) < 1e-15)
      point[i] = std::round(point[i]);
    ++k;
  }
  return history_.region().completed(point);
}

bool TrustRegionModel::allowed(const Point& point) const {
  return history_.domain().feasible(point) && !in_failing_region(point, history_, samples_);
}

// How far to sample along each axis: no nearer than the noise, or a discrete axis's step, allows.
Vector TrustRegionModel::sampling_radii(double distance) const {
  Vector sampling_radii = Vector::Constant(
      dimensions(), std::max(distance, std::min(2 * noise_distance(), gn_tuning.max_stencil_size)));
  for (Index k = 0; const std::size_t i : axes_) {
    const Axis& axis = history_.domain().axes()[i];
    if (axis.discrete()) {
      const double cell = axis.cell(centre_[i]);
      sampling_radii[k] = std::max(sampling_radii[k], cell > 0 ? cell * scales_[k] : 1e9);
    }
    ++k;
  }
  return sampling_radii;
}

Matrix TrustRegionModel::jacobian_covariance(const Vector& at, bool counting_pending) const {
  Matrix runs =
      Matrix::Zero(offsets_.rows() + 1 + (counting_pending ? pending_.rows() : 0), dimensions());
  runs.topRows(offsets_.rows()) = offsets_;
  if (counting_pending) runs.bottomRows(pending_.rows()) = pending_;
  runs.rowwise() -= at.transpose();
  return LocalModel::jacobian_covariance(runs(LocalModel::select(runs), Eigen::placeholders::all),
                                         noise_distance());
}

bool TrustRegionModel::has_jacobian() const { return model_ && well_poised(1, false); }

Matrix TrustRegionModel::jacobian() const {
  Matrix whole = Matrix::Zero(residuals_.size(), std::ssize(centre_));
  whole(Eigen::placeholders::all, axes_) = model_->jacobian() * scales_.asDiagonal();
  return whole;
}

bool TrustRegionModel::well_poised(double distance, bool counting_pending) const {
  const Vector scale = sampling_radii(distance).cwiseInverse();
  const Matrix relative = scale.asDiagonal() *
                          jacobian_covariance(Vector::Zero(dimensions()), counting_pending) *
                          scale.asDiagonal();
  return symmetric_spectrum(relative).values[0] <= gn_tuning.poisedness * gn_tuning.poisedness;
}

std::optional<Point> TrustRegionModel::geometry_step(const Point& from, double distance) const {
  const Vector at = offset_of(from);
  Vector scale = sampling_radii(distance);
  const Matrix relative = scale.cwiseInverse().asDiagonal() * jacobian_covariance(at, true) *
                          scale.cwiseInverse().asDiagonal();
  Vector weakest = symmetric_spectrum(relative).vectors.col(0);
  if (model_ && residuals_.dot(model_->jacobian() * weakest.cwiseProduct(scale)) > 0)
    weakest = -weakest;
  // Further off, a strong parameter's curvature would hide what the weak ones do.
  if (has_jacobian()) {
    const double change = (model_->jacobian() * weakest.cwiseProduct(scale)).norm();
    const double allowed = gn_tuning.probe_change * residuals_.norm();
    if (change > allowed)
      scale = sampling_radii(distance * std::max(allowed / change, gn_tuning.least_probe));
  }

  // Downhill if possible. Bounds, constraints and rounding may leave only an axis, or a shorter
  // way.
  std::vector<Vector> directions{weakest, -weakest};
  for (Index k = 0; k < 2 * dimensions(); ++k)
    directions.emplace_back(Vector::Unit(dimensions(), k / 2) * (k % 2 == 0 ? 1 : -1));
  for (const double share : {1.0, 0.6, 0.2}) {
    std::optional<Point> best;
    double most = 0.1 * share / std::sqrt(static_cast<double>(dimensions()));
    for (const Vector& direction : directions) {
      Point point = moved(from, share * direction.cwiseProduct(scale));
      const double gain = std::abs(weakest.dot((offset_of(point) - at).cwiseQuotient(scale)));
      if (gain > 1.05 * most && history_.admits(point) && allowed(point)) {
        most = gain;
        best = std::move(point);
      }
    }
    if (best) return best;
  }
  return std::nullopt;
}

std::optional<Point> TrustRegionModel::along_axis(const Point& from, Index axis, double distance,
                                                  int sign) const {
  // A positive parameter may be far smaller than its range, and bend on its own scale.
  const std::size_t i = axes_[static_cast<std::size_t>(axis)];
  const Axis& along = history_.domain().axes()[i];
  if (along.kind() == Distribution::Kind::uniform && along.value(0).number() >= 0) {
    distance *= std::clamp(100 * along.value(from[i]).number() / along.slope(from[i]), 1e-4, 1.0);
  }
  const Vector offset =
      Vector::Unit(dimensions(), axis) * sampling_radii(distance * scales_[axis])[axis];
  for (const int multiple : {sign, -2 * sign}) {
    Point point = moved(from, multiple * offset);
    if ((offset_of(point) - offset_of(from)).norm() > offset.norm() / 4 && history_.admits(point))
      return point;
  }
  return std::nullopt;
}

Vector TrustRegionModel::solve(const Vector& residuals, double radius) const {
  const auto& axes = history_.domain().axes();
  Vector lower(dimensions());
  Vector upper(dimensions());
  for (Index k = 0; const std::size_t i : axes_) {
    lower[k] =
        axes[i].bounded() ? scales_[k] * std::min(axes[i].snap(0) - centre_[i], 0.0) : -radius;
    upper[k] =
        axes[i].bounded() ? scales_[k] * std::max(axes[i].snap(1) - centre_[i], 0.0) : radius;
    ++k;
  }
  const Matrix& jacobian = model_->jacobian();
  Vector step = trust_region_step(jacobian, residuals, radius, lower, upper);
  if (std::ranges::none_of(axes, &Axis::discrete)) return step;

  // Round the discrete components, and let the others make up for it.
  Vector rounded = offset_of(moved(centre_, step));
  for (Index k = 0; const std::size_t i : axes_) {
    (axes[i].discrete() ? lower[k] = upper[k] : rounded[k]) = 0;
    ++k;
  }
  return rounded +
         trust_region_step(jacobian, residuals + jacobian * rounded, radius, lower, upper);
}

// Constraints and failing regions have no gradients to follow, but testing a point and the linear
// model are both cheap: a (1+1) evolution strategy slides along them.
Vector TrustRegionModel::search_allowed(Vector blocked, double radius, Random& random) const {
  const Matrix normal = model_->jacobian().transpose() * model_->jacobian();
  const Vector gradient = model_->jacobian().transpose() * residuals_;
  Vector best = Vector::Zero(dimensions());
  double least = 0;
  const auto improves = [&](const Vector& wanted) {
    const Point point = moved(centre_, wanted * std::min(1.0, radius / wanted.norm()));
    const Vector offset = offset_of(point);
    const double rise = offset.dot(2 * gradient + normal * offset);
    if (!(rise < least) || !allowed(point)) return false;
    least = rise;
    best = offset;
    return true;
  };
  const double length = blocked.norm();
  for (int halvings = 0; halvings < 30 && !improves(blocked); ++halvings) blocked /= 2;
  for (int i = 0; i < gn_tuning.constrained_draws; ++i) {
    const double spread = length * std::pow(1e-3, random.uniform());
    improves(best + Vector::NullaryExpr(dimensions(), [&] { return spread * random.normal(); }));
  }
  return best;
}

TrustRegionModel::Step TrustRegionModel::step(double radius, Random& random) const {
  const Matrix& jacobian = model_->jacobian();
  Vector offset = solve(residuals_, radius);
  Vector change = jacobian * offset;
  const auto reduction = [this](const Vector& by) { return -by.dot(2 * residuals_ + by); };

  // A second-order correction for the model's curvature, which follows a curved valley much
  // further.
  for (int pass = 0; pass < gn_tuning.curvature_passes; ++pass) {
    const Vector corrected = solve(residuals_ + model_->curvature_term(offset), radius);
    const Vector corrected_change = jacobian * corrected + model_->curvature_term(corrected);
    if ((corrected - offset).norm() > offset.norm() / 2 ||
        reduction(corrected_change) <=
            std::max(0.0, reduction(jacobian * offset + model_->curvature_term(offset))))
      break;
    offset = corrected;
    change = corrected_change;
  }
  const bool blocked = offset.norm() > 0 && !allowed(moved(centre_, offset));
  if (blocked) {
    offset = search_allowed(offset, radius, random);
    change = jacobian * offset;
  }
  return {.point = moved(centre_, offset),
          .length = offset.norm(),
          .reduction = reduction(change),
          .lost_in_noise = change.norm() < gn_tuning.noise_share * model_->noise().norm(),
          .blocked = blocked};
}

}  // namespace chronofleet::detail
