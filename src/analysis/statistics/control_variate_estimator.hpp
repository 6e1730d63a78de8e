#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "analysis/statistics/level_fit.hpp"
#include "analysis/statistics/sampling_error.hpp"

namespace chronofleet::detail {

/// A value with its 95% interval. An end that the sample cannot bound is infinite.
struct ConfidenceInterval {
  double value = 0;
  double low = 0;
  double high = 0;
};

/// The distribution of one output at the highest level of fidelity, among the runs that give a
/// value. Cheaper levels are control variates, so that their own errors cancel (multi-fidelity
/// Monte Carlo: Peherstorfer, Willcox and Gunzburger, 2016).
class ControlVariateEstimator {
 public:
  /// `levels` run from the cheapest. `replicated` is false for independent points. Only
  /// `probability_at_most` can take infinite values.
  ControlVariateEstimator(std::vector<LevelValues> levels, bool replicated);

  /// The values at the highest level. The estimates need at least one.
  [[nodiscard]] std::size_t count() const { return count_; }

  [[nodiscard]] ConfidenceInterval mean() const;
  [[nodiscard]] ConfidenceInterval deviation() const;
  [[nodiscard]] ConfidenceInterval quantile(double probability) const;
  [[nodiscard]] ConfidenceInterval probability_at_most(double limit) const;
  /// The half-width of the mean's interval, if the deviation were at the top of its own. To stop on
  /// the plain one would favour the samples that have missed a tail. NaN if it is unknown.
  [[nodiscard]] double cautious_half_width() const;
  /// The values alone, which are quicker.
  [[nodiscard]] double mean_value() const;
  [[nodiscard]] double quantile_value(double probability) const;
  /// The largest share of the variance that is due to one point.
  [[nodiscard]] double largest_share() const;

 private:
  // Every estimate is a weighted average over these. A cheap run has a negative weight where a
  // better one replaces it.
  struct Atom {
    double value = 0;
    double weight = 0;
    std::size_t point = 0;
    std::size_t level = 0;
  };
  struct Control {
    LevelFit fit{};
    std::size_t runs = 0;
    std::size_t replaced = 0;
  };
  // An indicator function of a cheap value predicts less than the value itself does, so it gets
  // less weight.
  enum class Integrand : std::uint8_t { smooth, square, indicator };
  using Function = std::function<double(double)>;

  void add_control(const std::vector<LevelValues>& levels, std::size_t level);
  [[nodiscard]] double weight(const Atom& atom, Integrand integrand) const;
  [[nodiscard]] double total(Integrand integrand) const;
  [[nodiscard]] double average(const Function& function, Integrand integrand) const;
  [[nodiscard]] HalfWidths half_widths(const Function& function, Integrand integrand) const;
  [[nodiscard]] HalfWidths indicator_half_widths(double limit) const;

  bool replicated_;
  std::size_t count_ = 0;
  // Sorted by value.
  std::vector<Atom> atoms_;
  // By point: a bit for each level in use that has run there.
  std::vector<std::uint64_t> groups_;
  // By level. Unused ones have no runs.
  std::vector<Control> controls_;
  std::size_t controls_used_ = 0;
  /// Of the mean, if the highest level had run at every point. A cheap level's scatter can hide a
  /// long tail, but cannot do better than that.
  HalfWidths least_error_{};
};

}  // namespace chronofleet::detail
