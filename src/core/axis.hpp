#pragma once

#include <array>
#include <chronofleet/space.hpp>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace chronofleet::detail {

class Marginal;

inline constexpr auto distribution_names = std::to_array<std::string_view>(
    {"fixed", "uniform", "loguniform", "normal", "lognormal", "randint", "choice", "grid", "spline",
     "piecewise", "triangular", "weibull", "gumbel", "gamma", "beta", "empirical", "tabulated"});

[[nodiscard]] inline std::string kind_name(const Distribution& distribution) {
  return std::string(distribution_names.at(static_cast<std::size_t>(distribution.kind)));
}

/// Calls `visit(key, field)` for each optional field of a Distribution. Studies and surrogates both
/// store these, and differ only in how they spell the kind and its arguments.
void for_each_option(auto& distribution, auto&& visit) {
  visit("step", distribution.step);
  visit("knots", distribution.knots);
  visit("duration", distribution.duration);
  visit("bounds", distribution.bounds);
}

/// `entry`, with the options that are set.
[[nodiscard]] inline Table with_options(Table entry, const Distribution& distribution) {
  for_each_option(distribution, [&entry](const char* key, const auto& field) {
    if (field) entry.set(key, *field);
  });
  return entry;
}

/// A parameter that varies, laid along a coordinate so that no searcher needs to know its kind.
/// The coordinate runs from 0 to 1, and is linear in the value or in its logarithm. Discrete values
/// each own a cell of it. For a normal or lognormal parameter, 0 and 1 are four deviations out.
/// Any other continuous distribution is laid out as a normal one, by its quantiles.
class Axis {
 public:
  /// Throws InputError if the distribution makes no sense.
  Axis(std::string name, const Distribution& distribution);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Distribution::Kind kind() const { return kind_; }
  /// True if its values were given one by one.
  [[nodiscard]] bool listed() const { return !values_.empty(); }
  /// True if it is laid out by its quantiles.
  [[nodiscard]] bool warped() const { return marginal_ != nullptr; }
  /// False if coordinates outside [0, 1] are values too.
  [[nodiscard]] bool bounded() const;
  [[nodiscard]] bool logarithmic() const;
  [[nodiscard]] bool discrete() const { return step_ > 0 || count_ > 0; }
  /// False for categories, whose coordinates say nothing about how alike they are.
  [[nodiscard]] bool ordered() const { return ordered_; }
  /// How many values there are; 0 if there is no end of them.
  [[nodiscard]] std::int64_t count() const { return count_; }

  /// The coordinate below which this share of the distribution lies.
  [[nodiscard]] double quantile(double probability) const;
  /// The same for a share of Φ(score), with no loss of digits in a long tail.
  [[nodiscard]] double at_score(double score) const;
  /// Its inverse.
  [[nodiscard]] double score_at(double coordinate) const;
  [[nodiscard]] Value value(double coordinate) const;
  /// The value before it is rounded to a discrete one. For ordered axes only.
  [[nodiscard]] double unrounded(double coordinate) const;
  [[nodiscard]] double coordinate(const Value& value) const;
  /// The coordinate of the value at this coordinate.
  [[nodiscard]] double snap(double x) const { return discrete() ? coordinate(value(x)) : x; }
  /// The coordinate of the next discrete value up (+1) or down (-1); `x` itself at the end.
  [[nodiscard]] double neighbour(double x, int direction) const;
  /// The wider of the gaps to the discrete values on each side. 0 for a continuous axis.
  [[nodiscard]] double cell(double x) const;
  /// Change of the value for a unit change of the coordinate. For ordered axes only.
  [[nodiscard]] double slope(double coordinate) const;
  /// One of the `count()` values, in order.
  [[nodiscard]] Value level(std::int64_t index) const;

  /// Standard deviations in a unit of an unbounded coordinate.
  static constexpr double deviations = 8;

 private:
  void read_list(const Distribution& distribution);
  void read_range(const Distribution& distribution);
  void read_marginal(const Distribution& distribution);
  [[nodiscard]] double on_lattice(double index) const;
  [[nodiscard]] double place(double number) const;

  std::string name_;
  Distribution::Kind kind_;
  bool ordered_ = true;
  bool whole_ = false;
  List values_;
  std::shared_ptr<const Marginal> marginal_;
  double low_ = 0;
  double high_ = 0;
  double step_ = 0;
  std::int64_t count_ = 0;
  // The value, or its logarithm, is origin_ + span_ * coordinate.
  double origin_ = 0;
  double span_ = 1;
};

}  // namespace chronofleet::detail
