#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "analysis/statistics/control_variate_estimator.hpp"

namespace chronofleet::detail {

/// The error of a statistic whose runs take some parameters from rows that are themselves a sample,
/// as a calibration's are. No number of runs lowers it. docs/methods/uncertainty.md has the method.
class RowError {
 public:
  /// `effective` counts the rows. `runs` has each one's row and value. With none, it is no error.
  RowError(double effective, std::vector<std::pair<std::uint64_t, double>> runs);

  /// Each is the estimator's own, with a wider interval.
  [[nodiscard]] ConfidenceInterval mean(const ControlVariateEstimator& scatter) const;
  [[nodiscard]] ConfidenceInterval deviation(const ControlVariateEstimator& scatter) const;
  [[nodiscard]] ConfidenceInterval quantile(const ControlVariateEstimator& scatter,
                                            double probability) const;
  /// Widens a chance that a value is at most `limit`.
  [[nodiscard]] ConfidenceInterval chance(ConfidenceInterval own, double limit) const;

 private:
  struct Spread {
    double deviation;
    /// The independent values whose mean would have the rows' error.
    double count;
  };
  [[nodiscard]] Spread spread_of(const std::function<double(double)>& function) const;
  [[nodiscard]] HalfWidths error_of_share(double share, double limit) const;

  double effective_;
  // By row.
  std::vector<std::pair<std::uint64_t, double>> runs_;
};

}  // namespace chronofleet::detail
