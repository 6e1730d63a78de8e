#include "search/bayes_opt/region.hpp"

#include <algorithm>

#include "numerics/gaussian_process.hpp"
#include "search/bayes_opt/tuning.hpp"
#include "search/notes.hpp"
#include "search/points.hpp"

namespace chronofleet::detail {
namespace {

Matrix with_values(const Spectrum& spectrum, const Vector& values) {
  return spectrum.vectors * values.asDiagonal() * spectrum.vectors.transpose();
}

}  // namespace

TrustRegion::TrustRegion(const Domain& domain, const Point& centre, double radius,
                         const Matrix& map)
    : frame_{as_vector(centre), map}, bounds_{frame_.origin, frame_.origin} {
  Vector reach(frame_.origin.size());
  for (Index i = 0; const Axis& axis : domain.axes()) {
    // Without bounds: three deviations from the mean, or one beyond the centre if that is further.
    constexpr double deviation = 1 / Axis::deviations;
    bounds_.low(i) = axis.bounded() ? 0 : std::min(deviation, frame_.origin(i) - deviation);
    bounds_.high(i) = axis.bounded() ? 1 : std::max(1 - deviation, frame_.origin(i) + deviation);
    reach(i++) = axis.ordered() ? radius : 1;
  }
  if (!frame_.turns()) {
    box_ = {bounds_.clamp(frame_.origin - reach), bounds_.clamp(frame_.origin + reach)};
    return;
  }
  const Spectrum spectrum = symmetric_spectrum(map);
  inverse_ = with_values(spectrum, spectrum.values.cwiseInverse());
  // No further than the furthest corner of the bounds.
  const Matrix to_low = map * (bounds_.low - frame_.origin).asDiagonal();
  const Matrix to_high = map * (bounds_.high - frame_.origin).asDiagonal();
  box_ = {to_low.cwiseMin(to_high).rowwise().sum().cwiseMax(-reach),
          to_low.cwiseMax(to_high).rowwise().sum().cwiseMin(reach)};
}

void TrustRegion::fix_categories(const Domain& domain, const Point& centre) {
  const Vector place = into_frame(centre);
  for (Index i = 0; const Axis& axis : domain.axes()) {
    if (!axis.ordered()) box_.low(i) = box_.high(i) = place(i);
    ++i;
  }
}

Vector TrustRegion::into_frame(const Point& point) const {
  return frame_.into(as_vector(point).transpose()).transpose();
}

Vector TrustRegion::unbounded(const Vector& place) const {
  return frame_.turns() ? frame_.origin + inverse_ * place : place;
}

Point TrustRegion::from_frame(const Vector& place) const {
  return as_point(bounds_.clamp(unbounded(place)));
}

Vector TrustRegion::gradient_in_frame(const Vector& place, Vector gradient) const {
  if (!frame_.turns()) return gradient;
  const Vector x = unbounded(place);
  return inverse_ * (bounds_.clamp(x).array() == x.array()).select(gradient, 0).matrix();
}

bool TrustRegion::contains(const Point& point) const {
  const Vector place = into_frame(point);
  return (box_.clamp(place) - place).norm() <= 1e-9;
}

// A note has the lower triangle of the map's logarithm, over the ordered axes.
Matrix stored_map(const Domain& domain, const Table& fits) {
  const std::vector<Index> ordered = ordered_axes(domain);
  const Index size = std::ssize(ordered);
  Matrix map = Matrix::Identity(std::ssize(domain.axes()), std::ssize(domain.axes()));
  const Vector stored = read_from_note(fits, "frame");
  if (stored.size() == 0) return map;
  Matrix logarithm(size, size);
  for (Index i = 0, next = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) logarithm(i, j) = logarithm(j, i) = stored(next++);
  }
  const Spectrum spectrum = symmetric_spectrum(logarithm);
  map(ordered, ordered) = with_values(spectrum, spectrum.values.array().exp());
  return map;
}

void store_map(const Domain& domain, const Matrix& map, double memory, Table& fits) {
  const std::vector<Index> ordered = ordered_axes(domain);
  const Spectrum spectrum = singular_spectrum(map(ordered, ordered));
  Eigen::ArrayXd stretches = spectrum.values.array().max(1e-300).log();
  stretches = (memory * (stretches - stretches.mean()))
                  .min(bo_tuning.max_stretch)
                  .max(-bo_tuning.max_stretch);
  const Matrix logarithm = with_values(spectrum, stretches);
  List stored;
  for (Index i = 0; i < logarithm.rows(); ++i) {
    for (Index j = 0; j <= i; ++j)
      stored.emplace_back(std::round(1e8 * logarithm(i, j)) / 1e8 + 0.0);
  }
  fits.set("frame", std::move(stored));
}

}  // namespace chronofleet::detail
