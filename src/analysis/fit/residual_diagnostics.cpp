#include "analysis/fit/residual_diagnostics.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/fit/outliers.hpp"
#include "analysis/fit/tuning.hpp"
#include "core/names.hpp"
#include "numerics/linear.hpp"

namespace chronofleet::detail {
namespace {

std::string remedy(const Domain& domain) {
  for (const Axis& axis : domain.axes()) {
    if (axis.kind() != Distribution::Kind::uniform) continue;
    if (const double low = axis.value(0).number();
        low >= 0 && low < 1e-3 * axis.value(1).number()) {
      return fmt::format(
          "Resume with more trials, or narrow the ranges; if {} may be far below its upper bound, "
          "make it loguniform.",
          axis.name());
    }
  }
  return "Resume with more trials, or narrow the ranges.";
}

class Diagnosis {
 public:
  Diagnosis(const Misfit& misfit, const Domain& domain) : misfit_(misfit), domain_(domain) {}

  void add(const Misfit::Part& part, const Comparison& comparison, const Noise& noise) {
    const Target& target = misfit_.target(part);
    const TargetRows rows = misfit_.rows(part);
    const auto count = static_cast<double>(part.values);
    // A surrogate is off by twice its usual error in places.
    const double allowance = std::pow(2 * target.model_error * target.precisions(rows).norm(), 2);
    const ChiSquared own{comparison.losses[part.target], count + allowance,
                         2 * count * (noise.patterned ? 1 : noise.redundancy)};
    all_ += own;

    const Eigen::ArrayXd values = as_vector(target.values)(rows);
    const Eigen::ArrayXd errors = comparison.misses[part.target];
    const Index size = values.size();
    if (size == 1 && !misfit_.knows_noise() && values[0] != 0 &&
        std::abs(errors[0] / values[0]) > fit_tuning.notable_error) {
      miss("The best fit gives {} = {:.4g}, against a target of {:.4g}.", target.label(),
           values[0] + errors[0], values[0]);
    }
    if (size < 3 || (values == values[0]).all()) return;
    // Repeated measurements of one number have no variation that a model could follow.
    const Eigen::ArrayXd fitted = values + errors;
    const bool repeats = target.abscissas.empty() && fitted.isConstant(fitted[0]);
    if (size >= outlier_tuning.min_values) check_sensor(target, rows, fitted, misfit_.loss(part));
    by_position_ += !repeats && target.along.empty();
    const bool as_noise = misfit_.knows_noise() && own.plausible();
    const double squares = errors.square().sum();
    const double unexplained = squares / (values - values.mean()).square().sum();
    const double lag1_autocorrelation =
        size < fit_tuning.min_history
            ? 0
            : (errors.head(size - 1) * errors.tail(size - 1)).sum() / squares;
    const bool streaky = lag1_autocorrelation > fit_tuning.biased_autocorrelation &&
                         (!as_noise || noise.patterned || noise.correlation.white());
    if ((unexplained > fit_tuning.poor_unexplained && !as_noise && !repeats) ||
        (unexplained > fit_tuning.biased_unexplained && streaky)) {
      found_.poor = true;
      miss(
          "The best fit does not follow '{}': it explains {:.0f}% of its variation. The search may "
          "have missed the answer, or the model cannot match the data. {}",
          target.label(), 100 * std::max(1 - unexplained, 0.0), remedy(domain_));
    } else if (noise.patterned && unexplained > noise_tuning.negligible_share &&
               squares > count * std::pow(2 * target.model_error, 2)) {
      miss(
          "The residuals of '{}' have a pattern that looks like a fault of the model, or a drift, "
          "and not like noise. The error bars are widened for it, but cannot be relied on. See the "
          "report; 'time_shift' or 'offsets' may be what is missing.",
          target.label());
    } else if (noise.drifts && unexplained > noise_tuning.negligible_share) {
      found_.warnings.push_back(fmt::format(
          "The residuals of '{}' seem to drift slowly. The error bars are widened for it, but a "
          "record shows a drift only roughly. Record for longer, or repeat the experiment.",
          target.label()));
    } else if (noise.correlation.white() && unexplained > noise_tuning.negligible_share &&
               lag1_autocorrelation > fit_tuning.notable_autocorrelation) {
      found_.warnings.push_back(fmt::format(
          "The misses of '{}' run in streaks, but are taken to be independent, so the error bars "
          "are too small.",
          target.label()));
    }
  }

  void add_shift(const Recording& recording, double shift) {
    const auto [low, high] = recording.shift_bounds;
    if (recording.fits_shift() && std::min(shift - low, high - shift) < 1e-5 * (high - low)) {
      miss("The time shift{} is held at its bound, {:.4g}. Widen 'time_shift'.",
           recording.name.empty() ? "" : fmt::format(" of '{}'", recording.name), shift);
    }
  }

  ResidualDiagnostics conclude(Index fitted) {
    const double lost = static_cast<double>(std::min(fitted, misfit_.size()));
    const ChiSquared left{all_.squares, all_.mean - lost, all_.variance - 2 * lost};
    if (misfit_.knows_noise() && !left.plausible()) {
      miss(
          "The best fit misses the data by {:.3g} sigma on average. The error bars take the "
          "misses for noise, and hold only if they are. Check sigma, the ranges and the model.",
          std::sqrt(all_.squares / static_cast<double>(misfit_.size())));
    }
    if (found_.misses && by_position_ > std::ssize(misfit_.recordings())) {
      found_.warnings.emplace_back(
          "Several arrays are matched by position. If one is the abscissa of the others, name it "
          "as "
          "'along'.");
    }
    return std::move(found_);
  }

 private:
  void check_sensor(const Target& target, const TargetRows& rows, const Vector& fitted, Loss loss) {
    constexpr std::size_t most_named = 3;
    for (const double limit : find_saturation(as_vector(target.values)(rows), fitted)) {
      miss(
          "'{}' dwells at {:g} while the model moves on, as a saturated sensor does. That biases "
          "the "
          "fit. Leave those values out, with the file's 'missing' or as NaN.",
          target.label(), limit);
    }
    if (loss != Loss::linear) return;
    std::vector<std::string> named;
    for (const Index row : find_outliers(target, rows, fitted).spared) {
      if (named.size() < most_named) named.push_back(target.describe(row));
    }
    if (named.empty()) return;
    miss(
        "The fit misses {} by far more than the noise, where the model has an impact. Such values "
        "are fitted, since they may be real. Delete any that is not, or give loss = \"cauchy\".",
        join_words(named));
  }

  template <class... Arguments>
  void miss(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    found_.misses = true;
    found_.warnings.push_back(fmt::format(text, std::forward<Arguments>(arguments)...));
  }

  const Misfit& misfit_;
  const Domain& domain_;
  ChiSquared all_;
  Index by_position_ = 0;
  ResidualDiagnostics found_;
};

}  // namespace

ResidualDiagnostics diagnose_residuals(const Misfit& misfit, const Domain& domain,
                                       const Comparisons& comparisons,
                                       const Uncertainty& uncertainty, Index fitted) {
  Diagnosis diagnosis(misfit, domain);
  for (std::size_t k = 0; const Misfit::Part& part : misfit.parts())
    diagnosis.add(part, comparisons[part.recording], uncertainty.noise()[k++]);
  for (std::size_t r = 0; r < comparisons.size(); ++r)
    diagnosis.add_shift(*misfit.recordings()[r], comparisons[r].shift);
  ResidualDiagnostics found = diagnosis.conclude(fitted);
  if (uncertainty.surrogate_widening() > fit_tuning.notable_widening) {
    found.warnings.push_back(fmt::format(
        "The surrogate's own error makes the error bars up to {:.3g} times as wide as the noise "
        "would. Train it on more trials or narrower ranges, or fit the model itself.",
        uncertainty.surrogate_widening()));
  }
  return found;
}

}  // namespace chronofleet::detail
