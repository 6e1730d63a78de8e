#pragma once

#include "analysis/surrogates/regression.hpp"

namespace chronofleet::detail {

/// One output's values in the trials that have it.
struct Observations {
  bool array = false;
  /// Which trials those are.
  std::vector<Index> rows{};
  /// A row for each, with one column unless it is an array.
  Matrix values{};
  /// The span that each column stands for, over the average. Empty: all alike.
  Vector spans{};

  /// Of each row of a matrix like `values`.
  [[nodiscard]] Vector mean_squares(const Matrix& errors) const;
};

/// One output as a function of the coordinates: its mean, plus a few principal components that each
/// have a regression for their score. A single number has one component. It fits the logarithm of
/// an output that keeps its sign, if that validates better.
class Response {
 public:
  Response() = default;
  /// `points` has a row for each of `observed.rows`.
  Response(const Domain& domain, const Matrix& points, const Observations& observed,
           const FitOptions& options);
  /// Throws std::logic_error if `to_table` did not make it.
  Response(const Domain& domain, const Table& table);
  [[nodiscard]] Table to_table() const;

  [[nodiscard]] bool array() const { return array_; }
  [[nodiscard]] bool constant() const { return scores_.empty() && rest_.isZero(0); }
  [[nodiscard]] bool logarithmic() const { return sign_ != 0; }
  /// A row for each point.
  [[nodiscard]] Matrix predict(const Matrix& points) const;
  [[nodiscard]] Matrix deviation(const Matrix& points) const;
  /// From a fit that was validated: the mean square of each row's held-out errors.
  [[nodiscard]] const Vector& squared_errors() const { return squared_errors_; }
  /// Likewise: one of the observed values, as it was predicted when its row was held out.
  [[nodiscard]] double held_out(Index row, Index entry) const;

 private:
  /// Returns the log-likelihood of a held-out value, up to a constant.
  double fit(const Domain& domain, const Matrix& points, const Observations& observed,
             const FitOptions& options);
  [[nodiscard]] double unscaled(double fitted) const;

  bool array_ = false;
  double sign_ = 0;  // Of an output whose logarithm is fitted.
  Vector mean_;
  Matrix components_;  // A row each.
  std::vector<std::shared_ptr<const Regression>> scores_;
  Vector rest_;  // The deviation of what the components leave out.
  Vector squared_errors_;
  Matrix held_out_scores_;  // A column for each component.
};

}  // namespace chronofleet::detail
