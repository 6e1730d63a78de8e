#pragma once

#include "analysis/fit/target.hpp"

namespace chronofleet::detail {

struct Outliers {
  TargetRows rows{};
  /// For each spike among them, the square of its jump in sigmas, capped.
  std::vector<double> squares{};
  /// Those that would be outliers, but for an impact of the model that may explain them.
  TargetRows spared{};
};

/// Those of `rows` that are plainly no measurements: the data jump away from their neighbours and
/// back, far beyond the residuals' scatter, where the model's `predicted` values are smooth. It is
/// Hampel's filter on the residuals; the guards for real impacts are our own. The rows at which a
/// noisy sensor is saturated are among them.
[[nodiscard]] Outliers find_outliers(const Target& target, const TargetRows& rows,
                                     const Vector& predicted);

/// The data's highest and lowest value, each if they dwell on it while the model moves on.
[[nodiscard]] std::vector<double> find_saturation(const Vector& values, const Vector& predicted);

/// Of values about zero: their standard deviation if they are normal, whatever a few of them are.
[[nodiscard]] double robust_scale(const Vector& values);

}  // namespace chronofleet::detail
