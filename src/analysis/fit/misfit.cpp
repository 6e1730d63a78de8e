#include "analysis/fit/misfit.hpp"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <numbers>
#include <utility>

#include "analysis/fit/loss.hpp"
#include "analysis/fit/tuning.hpp"
#include "core/random.hpp"

namespace chronofleet::detail {
namespace {

// Minus the log of the density of the value at a coordinate, up to a constant.
double prior_depth(const Axis& axis, double x) {
  return std::pow(axis.score_at(x), 2) / 2 + std::log(std::max(axis.slope(x), 1e-300));
}

double warped_prior_residual(const Axis& axis, double x) {
  // Six deviations out. Beyond them, the slope at a bound is lost in rounding.
  constexpr double reach = 0.75;
  const auto depth = [&axis](double at) {
    return prior_depth(axis, std::clamp(at, 0.5 - reach, 0.5 + reach));
  };
  const auto [mode, least] =
      boost::math::tools::brent_find_minima(depth, 0.5 - reach, 0.5 + reach, 20);
  return std::copysign(std::sqrt(2 * std::max(depth(x) - least, 0.0)), x - mode);
}

// Half its square is minus the log of the density of the value itself, up to a constant.
std::optional<double> prior_residual(const Axis& axis, double x) {
  if (axis.warped()) return warped_prior_residual(axis, x);
  const double log_span = axis.logarithmic() ? axis.slope(x) / axis.value(x).number() : 0;
  if (!axis.bounded()) return (x - 0.5) * Axis::deviations + log_span / Axis::deviations;
  if (axis.logarithmic()) return std::sqrt(2 * log_span * x + 1);
  return std::nullopt;
}

// A CountSketch (Charikar, Chen and Farach-Colton, 2002) keeps inner products to about 2%, which is
// enough for a Jacobian, but not to find a minimum. So one more entry makes the norm exact.
Vector sketch_of(const Vector& residuals) {
  constexpr auto buckets = static_cast<std::uint64_t>(fit_tuning.sketch_size - 1);
  Vector sketch = Vector::Zero(fit_tuning.sketch_size);
  for (std::uint64_t i = 0; const double residual : residuals) {
    const std::uint64_t bits = mix(++i);
    sketch[static_cast<Index>((bits >> 1U) % buckets)] += (bits & 1U) != 0 ? residual : -residual;
  }
  sketch *= std::sqrt(fit_tuning.sketch_share);
  const double rest = residuals.squaredNorm() - sketch.squaredNorm();
  if (rest < 0) return sketch.normalized() * residuals.norm();
  sketch.tail(1).setConstant(std::sqrt(rest));
  return sketch;
}

bool is_sketched(Index values) { return values > 2 * fit_tuning.sketch_size; }

}  // namespace

Misfit::Misfit(Recordings recordings, Treatments treatments, Rule rule, const Domain& domain)
    : recordings_(std::move(recordings)),
      treatments_(std::move(treatments)),
      rule_(rule),
      domain_(domain) {
  treatments_.resize(recordings_.size());
  for (std::size_t r = 0; r < recordings_.size(); ++r) {
    treatments_[r].resize(recordings_[r]->targets.size());
    for (std::size_t t = 0; t < treatments_[r].size(); ++t) {
      Part& part = parts_.emplace_back(Part{r, t});
      part.values = target(part).size() - std::ssize(treatment(part).left_out);
      part.residuals = is_sketched(part.values)
                           ? fit_tuning.sketch_size
                           : treatment(part).correlation.whiten(Vector::Zero(part.values)).size();
      size_ += part.values;
      if (rule != Rule::ls && knows_noise())
        log_sigmas_ -= target(part).precisions(rows(part)).array().log().sum();
    }
  }
  form_groups();
}

// An output that the parameters could fit exactly would seem to have no noise. Such outputs share
// one level, relative to their sizes, so that their units do not matter.
void Misfit::form_groups() {
  struct Measured {
    Index values = 0;
    double magnitude = 0;
    std::size_t group = 0;
  };
  Named<Measured> outputs;
  for (const Part& part : parts_) {
    const std::string& name = target(part).name;
    const Measured earlier = outputs.contains(name) ? outputs.at(name) : Measured();
    outputs.set(
        name, {earlier.values + part.values, std::max(earlier.magnitude, target(part).magnitude)});
  }
  const Index unknowns = std::ssize(domain_.axes());
  // Levels from a handful of values each would let the fit follow one output and trust it.
  const bool ample = rule_ != Rule::ls || std::ranges::any_of(outputs, [unknowns](const auto& one) {
                       return one.value.values >= unknowns + fit_tuning.min_history;
                     });
  for (const std::string& name : outputs.names()) {
    Measured& output = *outputs.find(name);
    output.group = ample && output.values > unknowns ? groups_.size() : 0;
    NoiseGroup& group = output.group > 0 ? groups_.emplace_back() : groups_.front();
    group.outputs.push_back(name);
    group.values += output.values;
  }
  // If even together they are too few, least squares gives them the level of the first other one.
  const bool joins = rule_ == Rule::ls && groups_.size() > 1 && groups_[0].values <= unknowns;
  if (joins) groups_[1].values += std::exchange(groups_[0].values, 0);
  for (Part& part : parts_) {
    const Measured& output = outputs.at(target(part).name);
    part.group = joins ? std::max<std::size_t>(output.group, 1) : output.group;
    NoiseGroup& group = groups_[part.group];
    const double leading = outputs.at(group.outputs.front()).magnitude;
    part.scale = output.magnitude / leading;
    group.floor = std::pow(fit_tuning.noise_floor * leading, 2);
  }
}

std::vector<std::size_t> Misfit::group_sizes() const {
  std::vector<std::size_t> sizes;
  sizes.reserve(parts_.size());
  for (const Part& part : parts_) sizes.push_back(static_cast<std::size_t>(part.residuals));
  return sizes;
}

Index Misfit::nuisances() const {
  Index count = 0;
  for (const auto& recording : recordings_)
    count += std::ssize(recording->offsets) + (recording->fits_shift() ? 1 : 0);
  return count;
}

Misfit::Residuals Misfit::residuals(std::span<const Comparison> comparisons,
                                    const Point& point) const {
  Residuals all;
  for (const Part& part : parts_) {
    const Vector& own = comparisons[part.recording].residuals[part.target];
    const Vector kept = is_sketched(part.values)
                            ? sketch_of(under_loss(loss(part), treatment(part).loss_onset(), own))
                            : own;
    all.insert(all.end(), kept.begin(), kept.end());
  }
  std::ranges::copy(prior_residuals(point), std::back_inserter(all));
  return all;
}

Misfit::Residuals Misfit::prior_residuals(const Point& point) const {
  Residuals all;
  for (std::size_t i = 0; rule_ == Rule::map && i < point.size(); ++i) {
    if (const auto residual = prior_residual(domain_.axes()[i], point[i])) all.push_back(*residual);
  }
  return all;
}

double Misfit::prior_precision(const Axis& axis) const {
  return rule_ == Rule::map && !axis.bounded() ? Axis::deviations * Axis::deviations : 0;
}

bool Misfit::profiles_noise() const { return !knows_noise() && !treatment(parts_.front()).level; }

Loss Misfit::loss_to_apply(const Part& part) const {
  return is_sketched(part.values) ? Loss::linear : loss(part);
}

// The last is that of the priors.
std::vector<double> Misfit::squares_of(const Residuals& residuals) const {
  std::vector<double> squares;
  Index first = 0;
  for (const Part& part : parts_) {
    squares.push_back(under_loss(loss_to_apply(part), treatment(part).loss_onset(),
                                 as_vector(residuals).segment(first, part.residuals))
                          .squaredNorm());
    first += part.residuals;
  }
  squares.push_back(as_vector(residuals).tail(std::ssize(residuals) - first).squaredNorm());
  return squares;
}

std::vector<double> Misfit::variances(const std::vector<double>& squares) const {
  std::vector<double> means(groups_.size());
  for (std::size_t k = 0; const Part& part : parts_) {
    means[part.group] +=
        squares[k++] / (part.scale * part.scale * static_cast<double>(groups_[part.group].values));
  }
  // The floor keeps an exact fit's likelihood finite.
  const bool alone = std::ranges::count(groups_, size_, &NoiseGroup::values) > 0;
  for (std::size_t g = 0; g < means.size(); ++g)
    means[g] = std::max(means[g] + (alone ? 0 : groups_[g].floor), 1e-60);
  return means;
}

double Misfit::mean_log_variance(const std::vector<double>& variances) const {
  double sum = 0;
  for (const Part& part : parts_) {
    sum += static_cast<double>(part.values) *
           std::log(variances[part.group] * part.scale * part.scale);
  }
  return sum / static_cast<double>(size_);
}

std::vector<double> Misfit::part_weights(const Residuals& residuals) const {
  std::vector<double> weights(parts_.size(), 1);
  if (!profiles_noise()) return weights;
  const std::vector<double> variance = variances(squares_of(residuals));
  // The weighted squares of ls add up to its objective.
  const double common = rule_ == Rule::ls ? std::exp(mean_log_variance(variance)) : 1;
  for (std::size_t k = 0; const Part& part : parts_)
    weights[k++] = std::sqrt(common / variance[part.group]) / part.scale;
  return weights;
}

// A robust loss enters by reweighting. Its roots would bend too sharply for a linear model of them.
std::vector<double> Misfit::weights(const Residuals& residuals) const {
  std::vector<double> weights;
  for (auto part = parts_.begin(); const double own : part_weights(residuals)) {
    for (Index i = 0; i < part->residuals; ++i) {
      const double r = residuals[weights.size()] / treatment(*part).loss_onset();
      weights.push_back(own * std::sqrt(LossAt(loss_to_apply(*part), r * r).weight));
    }
    ++part;
  }
  weights.resize(residuals.size(), 1);
  return weights;
}

double Misfit::objective_of_squares(const std::vector<double>& squares) const {
  const auto count = static_cast<double>(size_);
  const double constant = count * std::log(2 * std::numbers::pi) / 2;
  const bool one_output = std::ranges::all_of(parts_, [this](const Part& part) {
    return target(part).name == target(parts_.front()).name;
  });
  if (!profiles_noise() || (rule_ == Rule::ls && one_output)) {
    const double sum = as_vector(squares).head(std::ssize(parts_)).sum();
    return rule_ == Rule::ls ? sum : sum / 2 + log_sigmas_ + constant;
  }
  const double log_variance = mean_log_variance(variances(squares));
  return rule_ == Rule::ls ? count * std::exp(log_variance)
                           : count * (1 + log_variance) / 2 + constant;
}

double Misfit::objective(const Residuals& residuals) const {
  const std::vector<double> squares = squares_of(residuals);
  return objective_of_squares(squares) + squares.back() / 2;
}

}  // namespace chronofleet::detail
