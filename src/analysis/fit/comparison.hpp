#pragma once

#include <chronofleet/workflows.hpp>
#include <optional>
#include <span>
#include <vector>

#include "analysis/fit/target.hpp"
#include "numerics/arma.hpp"

namespace chronofleet::detail {

/// All that one experiment measured, and how that is to be fitted.
struct Recording {
  /// Empty if there is only one.
  std::string name{};
  std::vector<Target> targets{};
  /// On s, where data(t) = model(t - s). If they are equal, s is known.
  std::pair<double, double> shift_bounds{};
  /// Outputs with an unknown b, where data = model + b.
  std::vector<std::string> offsets{};
  Loss loss = Loss::linear;
  NoiseModel noise_model = NoiseModel::automatic;
  bool keep_outliers = false;

  [[nodiscard]] bool fits_shift() const { return shift_bounds.first < shift_bounds.second; }
};

/// How one target's misses become residuals. A fit takes this from its best run so far, and applies
/// it to every run alike.
struct Treatment {
  TargetRows outliers{};
  /// The outliers, unless they are kept, and the rows beyond the model's abscissas.
  TargetRows left_out{};
  /// Where a robust loss sets in, in sigmas.
  double loss_scale = 1;
  /// The residuals are whitened for this, and divided by `level` if that is set.
  Arma correlation{};
  std::optional<double> level{};

  /// Where a robust loss sets in, among the residuals.
  [[nodiscard]] double loss_onset() const { return loss_scale / level.value_or(1); }
  bool operator==(const Treatment&) const = default;
};

/// A run against a recording, at the shift and offsets that fit it best.
struct Comparison {
  double shift = 0;
  /// In the recording's order.
  std::vector<double> offsets{};
  /// The rest have an entry for each target, with a value for each row that is not left out.
  /// These are model less data.
  std::vector<Vector> misses{};
  /// Their derivatives by the shift, if that is fitted.
  std::vector<Vector> slopes{};
  /// Weighted and whitened.
  std::vector<Vector> residuals{};
  /// The sum of their squares, or of the robust loss of each.
  std::vector<double> losses{};
};

/// 0 for an output that has none.
[[nodiscard]] double offset_of(const Recording& recording, const Comparison& comparison,
                               const std::string& output);

/// `shift` is near the best one. Throws Mismatch.
[[nodiscard]] Comparison compare(const Recording& recording, std::span<const Treatment> treatments,
                                 const Outputs& outputs, double shift);

/// A run, judged by itself.
struct Screening {
  /// As if it were the best run.
  std::vector<Treatment> treatments{};
  Comparison comparison{};
  /// Each target's loss, with a charge for the rows left out. Without that, a run would gain by
  /// missing a real impact altogether.
  std::vector<double> charged_squares{};
  /// The next best minimum over the shift, if there is one.
  std::optional<double> rival_shift{};
};

/// Throws Mismatch.
[[nodiscard]] Screening screen(const Recording& recording, const Outputs& outputs);

}  // namespace chronofleet::detail
