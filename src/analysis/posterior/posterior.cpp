#include "analysis/posterior/posterior.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/statistics/weighted.hpp"
#include "core/finite.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "numerics/resampling.hpp"

namespace chronofleet::detail {
namespace {

// The tuning constants of a posterior's summary.
struct PosteriorTuning {
  std::int64_t max_listed_values = 50;  // A longer list of probabilities is unreadable.
  double unlearned_spread = 0.85;       // Of the prior's: the data have taught next to nothing.
  double edge_width = 0.25;             // In deviations: the strip along a bound.
  double edge_share = 0.03;             // With more in it, the bound cuts the posterior.
  double conflict_deviations = 3.5;     // A normal prior all but rules such a mean out.
  int border_weight = 3;                // Over the largest: more than one stray point.
  double min_chain = 25.0;              // Diagnostics of chains need some draws.
  double max_chain = 2500.0;            // Bounds the size of the stored draws.
};
constexpr PosteriorTuning posterior_tuning;

double deviation(const Vector& values, const Vector& weights) {
  return std::sqrt(weighted_covariance(values, values, weights));
}

}  // namespace

Table describe_weighted(const Vector& values, const Vector& weights) {
  if (values.hasNaN()) return {{"mean", {}}, {"std", {}}, {"interval", {}}};
  const Vector ends = weighted_quantiles(values, weights, Eigen::Vector2d(0.025, 0.975));
  return {{"mean", weighted_mean(values, weights)},
          {"std", deviation(values, weights)},
          {"interval", List{ends[0], ends[1]}}};
}

Posterior::Posterior(const Domain& domain, const std::vector<Point>& points, Vector weights)
    : domain_(domain),
      weights_(std::move(weights)),
      coordinates_(std::ssize(points), std::ssize(domain.axes())),
      values_(coordinates_.rows(), coordinates_.cols()) {
  for (Index i = 0; const Point& point : points) {
    coordinates_.row(i) = as_vector(point);
    for (Index k = 0; const Axis& axis : domain.axes()) {
      const Value value = axis.value(coordinates_(i, k));
      values_(i, k++) = value.is_number() ? value.number() : std::nan("");
    }
    ++i;
  }
}

Table Posterior::marginals() const {
  Table marginals;
  for (Index k = 0; const Axis& axis : domain_.axes()) {
    Table marginal = describe_weighted(values_.col(k), weights_);
    Table probabilities;
    for (std::int64_t level = 0;
         axis.count() <= posterior_tuning.max_listed_values && level < axis.count(); ++level) {
      const Value value = axis.level(level);
      const Vector is_it = coordinates_.col(k).unaryExpr(
          [&](double x) { return axis.value(x) == value ? 1.0 : 0.0; });
      probabilities.set(value.is_text() ? value.text() : to_json(value),
                        weighted_mean(is_it, weights_));
    }
    if (!probabilities.empty()) marginal.set("probabilities", std::move(probabilities));
    marginals.set(axis.name(), std::move(marginal));
    ++k;
  }
  return marginals;
}

Table Posterior::correlations() const {
  Table correlations;
  for (Index k = 0; const Axis& first : domain_.axes()) {
    Table row;
    for (Index j = 0; const Axis& second : domain_.axes()) {
      const double scale =
          deviation(values_.col(k), weights_) * deviation(values_.col(j), weights_);
      row.set(
          second.name(),
          finite_or_null(std::clamp(
              weighted_covariance(values_.col(k), values_.col(j++), weights_) / scale, -1.0, 1.0)));
    }
    correlations.set(first.name(), std::move(row));
    ++k;
  }
  return correlations;
}

double Posterior::shift_from(const Vector& other) const {
  double most = 0;
  for (const auto column : coordinates_.colwise()) {
    most = std::max(most, std::abs(weighted_mean(column, weights_) - weighted_mean(column, other)) /
                              deviation(column, weights_));
  }
  return most;
}

// Two humps, with a gap between them that is wider than either.
std::optional<std::string> Posterior::two_modes(Index axis) const {
  constexpr Index steps = 200;
  constexpr Index fewest = 4;
  const Vector sorted = weighted_quantiles(coordinates_.col(axis), weights_,
                                           Vector::LinSpaced(steps, 0.0025, 0.9975));
  Index last = 0;
  const double gap = (sorted.segment(fewest, steps - 2 * fewest + 1) -
                      sorted.segment(fewest - 1, steps - 2 * fewest + 1))
                         .maxCoeff(&last);
  const Vector low = sorted.head(last + fewest);
  const Vector high = sorted.tail(steps - low.size());
  const auto width = [](const Vector& hump) { return deviation(hump, Vector::Ones(hump.size())); };
  if (!(gap > std::max(width(low), width(high)) && gap > 2 * std::min(width(low), width(high))))
    return std::nullopt;
  const Axis& own = domain_.axes()[static_cast<std::size_t>(axis)];
  const auto hump = [&own](const Vector& part) {
    return fmt::format("{:.4g} ({:.0f}%)", own.value(part[part.size() / 2]).number(),
                       100 * static_cast<double>(part.size()) / steps);
  };
  return fmt::format("{} near {} or near {}", own.name(), hump(low), hump(high));
}

double Posterior::share_at(Index axis, double bound) const {
  const double width = posterior_tuning.edge_width * deviation(coordinates_.col(axis), weights_);
  return weighted_mean(((coordinates_.col(axis).array() - bound).abs() < width).cast<double>(),
                       weights_);
}

bool Posterior::is_cut_off(Index axis) const {
  return domain_.axes()[static_cast<std::size_t>(axis)].bounded() &&
         std::max(share_at(axis, 0), share_at(axis, 1)) > posterior_tuning.edge_share;
}

std::vector<std::string> Posterior::skewed_beyond(double skewness) const {
  std::vector<std::string> names;
  for (Index k = 0; k < coordinates_.cols(); ++k) {
    const Axis& axis = domain_.axes()[static_cast<std::size_t>(k)];
    if (axis.discrete() || is_cut_off(k)) continue;
    const Vector x = coordinates_.col(k);
    const Vector cubes = ((x.array() - weighted_mean(x, weights_)) / deviation(x, weights_)).cube();
    if (std::abs(weighted_mean(cubes, weights_)) > skewness) names.push_back(axis.name());
  }
  return names;
}

bool Posterior::has_separate_modes() const {
  for (Index k = 0; const Axis& axis : domain_.axes()) {
    if (!axis.discrete() && two_modes(k)) return true;
    ++k;
  }
  return false;
}

std::vector<std::string> Posterior::findings() const {
  std::vector<std::string> modes;
  std::vector<std::string> unlearned;
  std::vector<std::string> findings;
  for (Index k = 0; k < coordinates_.cols(); ++k) {
    const Axis& axis = domain_.axes()[static_cast<std::size_t>(k)];
    if (axis.discrete()) continue;
    const double mean = weighted_mean(coordinates_.col(k), weights_);
    const double spread = deviation(coordinates_.col(k), weights_);
    const double prior = axis.bounded() ? std::sqrt(1.0 / 12) : 1 / Axis::deviations;
    if (const auto found = two_modes(k)) {
      modes.push_back(*found);
    } else if (spread > posterior_tuning.unlearned_spread * prior &&
               std::abs(mean - 0.5) < 0.5 * prior) {
      unlearned.push_back(axis.name());
    } else if (spread < 0.5 * prior && is_cut_off(k)) {
      findings.push_back(
          fmt::format("The posterior of {} is cut off by its {} bound. Widen the range, unless "
                      "that is a physical limit.",
                      axis.name(), share_at(k, 0) > share_at(k, 1) ? "lower" : "upper"));
    } else if (!axis.bounded() &&
               std::abs(mean - 0.5) > posterior_tuning.conflict_deviations * prior) {
      findings.push_back(fmt::format(
          "The data put {} {:.1f} deviations from the middle of its prior. Check the prior.",
          axis.name(), std::abs(mean - 0.5) / prior));
    }
  }
  if (!modes.empty()) {
    findings.push_back(
        fmt::format("The posterior has separate modes: {}. A mean between them is no good fit, so "
                    "use the draws.",
                    join_words(modes)));
  }
  if (!unlearned.empty()) {
    findings.push_back(
        fmt::format("The posterior of {} is about as wide as the prior, so it rests on the range "
                    "that was given. "
                    "To narrow it, fit an output that depends on it in another way.",
                    join_words(unlearned)));
  }
  return findings;
}

bool Posterior::borders(const std::vector<Index>& failed) const {
  Matrix scaled = coordinates_;
  for (auto column : scaled.colwise()) column /= std::max(deviation(column, weights_), 1e-9);
  Vector barred = Vector::Zero(weights_.size());
  barred(failed).setConstant(HUGE_VAL);
  // Each costs a pass over all points.
  const std::size_t stride = failed.size() / 200 + 1;
  double beside = 0;
  for (std::size_t k = 0; k < failed.size(); k += stride) {
    Vector distances = (scaled.rowwise() - scaled.row(failed[k])).rowwise().squaredNorm();
    distances[failed[k]] = HUGE_VAL;
    Index nearest = 0;
    const double to_complete = (distances + barred).minCoeff(&nearest);
    if ((distances.array() < to_complete).count() >= 2) beside += weights_[nearest];
  }
  return beside * static_cast<double>(stride) >=
         posterior_tuning.border_weight * weights_.maxCoeff();
}

std::array<std::vector<Index>, Posterior::chains> Posterior::draw(Random& random) const {
  const auto length =
      static_cast<Index>(std::clamp(effective_sample_size(weights_) / chains,
                                    posterior_tuning.min_chain, posterior_tuning.max_chain));
  std::vector<std::size_t> owners(static_cast<std::size_t>(weights_.size()));
  std::ranges::generate(owners, [&random] { return random.below(chains); });
  std::array<std::vector<Index>, chains> drawn;
  for (std::size_t chain = 0; chain < chains; ++chain) {
    Vector own = weights_;
    for (Index i = 0; const std::size_t owner : owners) own[i++] *= owner == chain ? 1 : 0;
    std::vector<Index>& draws = drawn.at(chain) =
        resample(own.sum() > 0 ? own : weights_, length, random);
    for (std::size_t i = draws.size(); i > 1; --i) std::swap(draws[i - 1], draws[random.below(i)]);
  }
  return drawn;
}

}  // namespace chronofleet::detail
