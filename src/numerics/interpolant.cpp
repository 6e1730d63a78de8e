#include "numerics/interpolant.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace chronofleet::detail {
namespace {

// Places that strictly ascend, and their values.
struct SmoothPiece {
  std::span<const double> x;
  std::span<const double> y;

  [[nodiscard]] double step(std::size_t i) const { return x[i + 1] - x[i]; }
  [[nodiscard]] double secant(std::size_t i) const { return (y[i + 1] - y[i]) / step(i); }

  [[nodiscard]] double bend(std::size_t i) const {
    return (secant(i) - secant(i - 1)) / (x[i + 1] - x[i - 1]);
  }

  // At place i, of the polynomial through `count` places from `first`, by divided differences.
  [[nodiscard]] double polynomial_slope(std::size_t i, std::size_t first, std::size_t count) const {
    std::array<double, 5> c{};
    std::ranges::copy(y.subspan(first, count), c.begin());
    for (std::size_t order = 1; order < count; ++order) {
      for (std::size_t k = count - 1; k >= order; --k)
        c[k] = (c[k] - c[k - 1]) / (x[first + k] - x[first + k - order]);
    }
    double value = 0;
    double derivative = 0;
    for (std::size_t k = count; k-- > 0;) {
      derivative = derivative * (x[i] - x[first + k]) + value;
      value = value * (x[i] - x[first + k]) + c[k];
    }
    return derivative;
  }

  [[nodiscard]] double slope(std::size_t i) const {
    const std::size_t count = std::min<std::size_t>(x.size(), 5);
    if (count == 1) return 0;
    const double wanted =
        polynomial_slope(i, std::min(std::max<std::size_t>(i, 2) - 2, x.size() - count), count);
    const auto limited = [wanted](double direction, double most) {
      return wanted * direction > 0 ? std::clamp(wanted, -most, most) : 0;
    };
    if (i == 0 || i + 1 == x.size()) {
      const double only = secant(i == 0 ? 0 : i - 1);
      return limited(only, 3 * std::abs(only));
    }
    const double before = secant(i - 1);
    const double after = secant(i);
    const double central = (before * step(i) + after * step(i - 1)) / (step(i - 1) + step(i));
    double most = before * after > 0 ? 3 * std::min(std::abs(before), std::abs(after)) : 0;
    if (std::abs(wanted) <= most) return limited(central, most);
    // Where the curve bends alike at the next place towards its peak, that peak is smooth.
    const std::size_t next = central * (after - before) > 0 ? i - 1 : i + 1;
    if (next > 0 && next + 1 < x.size() && bend(next) / bend(i) > 0.25)
      most = std::max(most, 1.5 * std::abs(central));
    return limited(central, most);
  }
};

}  // namespace

Interpolant::Interpolant(std::vector<double> places, std::vector<double> values)
    : places_(std::move(places)), values_(std::move(values)) {
  if (places_.front() > places_.back()) {
    std::ranges::reverse(places_);
    std::ranges::reverse(values_);
  }
}

bool Interpolant::covers(double place) const {
  const double slack = 1e-6 * (places_.back() - places_.front());
  return place >= places_.front() - slack && place <= places_.back() + slack;
}

double Interpolant::operator()(double place) { return covers(place) ? held(place) : std::nan(""); }

double Interpolant::held(double place) {
  if (place <= places_.front()) return values_.front();
  if (place > places_.back()) return values_.back();
  if (places_[next_] < place) ++next_;
  if (next_ == 0 || places_[next_] < place || places_[next_ - 1] >= place)
    next_ = static_cast<std::size_t>(std::ranges::lower_bound(places_, place) - places_.begin());
  if (places_[next_] == place) return values_[next_];
  // Only now, since the places asked for are often the given ones.
  for (std::size_t first = slopes_.size(), end = first + 1; first < places_.size(); first = end++) {
    while (end < places_.size() && places_[end] > places_[end - 1]) ++end;
    const SmoothPiece piece{std::span(places_).subspan(first, end - first),
                            std::span(values_).subspan(first, end - first)};
    for (std::size_t i = 0; i < end - first; ++i) slopes_.push_back(piece.slope(i));
  }
  const std::size_t last = next_ - 1;
  const double step = places_[next_] - places_[last];
  const double rise = values_[next_] - values_[last];
  const double u = (place - places_[last]) / step;
  const double bulge = (1 - u) * (slopes_[last] * step - rise) - u * (slopes_[next_] * step - rise);
  return values_[last] + u * (rise + (1 - u) * bulge);
}

}  // namespace chronofleet::detail
