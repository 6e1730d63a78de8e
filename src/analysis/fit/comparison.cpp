#include "analysis/fit/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <numeric>

#include "analysis/fit/loss.hpp"
#include "analysis/fit/outliers.hpp"
#include "analysis/fit/tuning.hpp"
#include "core/interruption.hpp"
#include "numerics/quantile.hpp"

namespace chronofleet::detail {
namespace {

using Predictors = std::vector<Predictor>;

Predictors predictors_of(const Recording& recording, const Outputs& outputs) {
  Predictors predictors;
  predictors.reserve(recording.targets.size());
  for (const Target& target : recording.targets)
    predictors.emplace_back(target, outputs, recording.shift_bounds);
  return predictors;
}

// The shift and the offsets cost no runs: for each run they are solved for, and so projected out
// (Golub and Pereyra, 1973).
class VariableProjection {
 public:
  // Of each target it takes at most about `most` rows.
  VariableProjection(const Recording& recording, std::span<const Treatment> treatments,
                     Predictors& predictors, Index most = std::numeric_limits<Index>::max())
      : recording_(recording), treatments_(treatments), predictors_(predictors) {
    for (std::size_t t = 0; const Target& target : recording.targets) {
      const Treatment& treatment = treatments[t++];
      Part& part = parts_.emplace_back(Part{target.rows_without(treatment.left_out)});
      if (const Index stride = std::ssize(part.rows) / most; stride > 1)
        std::erase_if(part.rows, [stride](Index row) { return row % stride != 0; });
      part.values = as_vector(target.values)(part.rows);
      part.weights = target.precisions(part.rows) / treatment.level.value_or(1);
      if (std::ranges::count(recording.offsets, target.name) > 0)
        part.of_offset = treatment.correlation.whiten(part.weights);
    }
  }

  [[nodiscard]] Comparison at(double shift) const {
    check_interruption();
    Comparison found{.shift = shift};
    for (std::size_t t = 0; t < parts_.size(); ++t) {
      const Vector& misses =
          found.misses.emplace_back(predictors_[t].at(parts_[t].rows, shift) - parts_[t].values);
      found.residuals.push_back(
          treatments_[t].correlation.whiten(misses.cwiseProduct(parts_[t].weights)));
    }
    for (const std::string& output : recording_.offsets)
      found.offsets.push_back(fit_offset(output, found));
    for (std::size_t t = 0; t < parts_.size(); ++t) {
      found.losses.push_back(
          under_loss(recording_.loss, treatments_[t].loss_onset(), found.residuals[t])
              .squaredNorm());
    }
    return found;
  }

  // The best first. The grid is as fine as the histories, since one that oscillates has many.
  [[nodiscard]] std::vector<double> coarse_minima() const {
    const auto shift_at = [this](std::size_t i) {
      return recording_.shift_bounds.first + static_cast<double>(i) * cell();
    };
    std::vector<double> gains;
    while (std::ssize(gains) <= cells()) gains.push_back(-cost(shift_at(gains.size())));
    std::vector<double> minima;
    for (const std::size_t i : descending_order(gains)) {
      if (minima.empty() || ((i == 0 || gains[i] > gains[i - 1]) &&
                             (i + 1 == gains.size() || gains[i] > gains[i + 1])))
        minima.push_back(shift_at(i));
    }
    return minima.empty() ? std::vector{shift_at(0)} : minima;
  }

  [[nodiscard]] Comparison best_near(double shift) const {
    if (!recording_.fits_shift()) return at(recording_.shift_bounds.first);
    const double low = std::max(shift - cell(), recording_.shift_bounds.first);
    const double high = std::min(shift + cell(), recording_.shift_bounds.second);
    const auto cost_at = [&](double share) { return cost(std::lerp(low, high, share)); };
    Comparison found = at(
        std::lerp(low, high, boost::math::tools::brent_find_minima(cost_at, 0.0, 1.0, 24).first));
    const double step = 1e-4 * cell();
    for (std::size_t t = 0; t < parts_.size(); ++t) {
      found.slopes.emplace_back((predictors_[t].at(parts_[t].rows, found.shift + step) -
                                 predictors_[t].at(parts_[t].rows, found.shift - step)) /
                                (2 * step));
    }
    return found;
  }

 private:
  struct Part {
    TargetRows rows;
    Vector values{};
    Vector weights{};
    // What an offset of 1 adds to the residuals.
    Vector of_offset{};
  };

  [[nodiscard]] int cells() const {
    double step = HUGE_VAL;
    for (const Predictor& predictor : predictors_) step = std::min(step, predictor.step());
    const auto [low, high] = recording_.shift_bounds;
    return static_cast<int>(std::clamp((high - low) / (2 * step), 4.0, fit_tuning.max_shift_cells));
  }
  [[nodiscard]] double cell() const {
    return (recording_.shift_bounds.second - recording_.shift_bounds.first) / cells();
  }

  // Where the noise is unknown, each target has a level of its own.
  [[nodiscard]] double cost(double shift) const {
    const Comparison found = at(shift);
    double sum = 0;
    for (std::size_t t = 0; const Target& target : recording_.targets) {
      const double squares = found.losses[t];
      const auto count = static_cast<double>(found.residuals[t].size());
      const double floor = count * std::pow(fit_tuning.noise_floor * target.magnitude, 2);
      const bool scaled = !target.sigmas.empty() || treatments_[t].level || parts_.size() == 1;
      sum += scaled ? squares : count * std::log(squares + floor);
      ++t;
    }
    return sum;
  }

  // By iteratively reweighted least squares. It is added to what `found` has.
  double fit_offset(const std::string& output, Comparison& found) const {
    std::vector<std::size_t> own;
    for (std::size_t t = 0; t < parts_.size(); ++t) {
      if (recording_.targets[t].name == output && !parts_[t].rows.empty()) own.push_back(t);
    }
    const bool robust = recording_.loss != Loss::linear;
    double offset = robust && !own.empty() ? -upper_median(found.misses[own[0]]) : 0;
    for (int pass = 0; pass < (robust ? fit_tuning.offset_passes : 1) && !own.empty(); ++pass) {
      double pull = 0;
      double weight = 0;
      for (const std::size_t t : own) {
        const Vector& response = parts_[t].of_offset;
        for (Index i = 0; i < response.size(); ++i) {
          const double r = found.residuals[t][i] + offset * response[i];
          const double share =
              LossAt(recording_.loss, std::pow(r / treatments_[t].loss_onset(), 2)).weight;
          pull += share * r * response[i];
          weight += share * response[i] * response[i];
        }
      }
      offset -= pull / weight;
      if (std::abs(pull) <= 1e-9 * std::sqrt(weight) * treatments_[own[0]].loss_onset()) break;
    }
    for (const std::size_t t : own) {
      found.misses[t].array() += offset;
      found.residuals[t] += offset * parts_[t].of_offset;
    }
    return offset;
  }

  const Recording& recording_;
  std::span<const Treatment> treatments_;
  Predictors& predictors_;
  std::vector<Part> parts_;
};

// In steps, so that it seldom changes from one best run to the next. While the fit is far off, a
// scale of one sigma would make every residual an outlier.
double loss_scale_of(const Target& target, const TargetRows& rows, Vector misses, bool has_offset) {
  misses -= as_vector(target.values)(rows);
  if (has_offset) misses.array() -= upper_median(misses);
  const double scatter = robust_scale(misses.cwiseProduct(target.precisions(rows)));
  const double scale = target.sigmas.empty()
                           ? std::max(scatter, fit_tuning.noise_floor * target.magnitude)
                           : std::max(scatter / 2, 1.0);
  return std::exp2(std::round(4 * std::log2(scale)) / 4);
}

// Sets the treatments, and in place of `charged_squares` the outliers' charges.
void screen_at(const Recording& recording, Predictors& predictors, double shift, Screening& found) {
  // In steps again, and with a margin, since other runs will have other shifts.
  const auto [low, high] = recording.shift_bounds;
  const double step = (high - low) / fit_tuning.shift_steps;
  const double rounded = step > 0 ? low + step * std::round((shift - low) / step) : low;
  found = {};
  for (std::size_t t = 0; const Target& target : recording.targets) {
    Predictor& predictor = predictors[t++];
    const TargetRows uncovered = predictor.uncovered(rounded - step, rounded + step);
    const TargetRows rows = target.rows_without(uncovered);
    if (rows.empty()) {
      throw Mismatch(
          fmt::format("no value of '{}' lies within the model's {}. Simulate for longer, or narrow "
                      "'time_shift'.",
                      target.name, target.along));
    }
    Vector predicted = predictor.at(rows, shift);
    Outliers outliers = find_outliers(target, rows, predicted);
    Treatment& treatment = found.treatments.emplace_back(Treatment{std::move(outliers.rows)});
    std::ranges::merge(uncovered, recording.keep_outliers ? TargetRows() : treatment.outliers,
                       std::back_inserter(treatment.left_out));
    if (recording.loss != Loss::linear) {
      treatment.loss_scale = loss_scale_of(target, rows, std::move(predicted),
                                           std::ranges::count(recording.offsets, target.name) > 0);
    }
    const double unit = std::pow(treatment.loss_scale, 2);
    double loss = 0;
    for (const double square : outliers.squares)
      loss += unit * LossAt(recording.loss, square / unit).value;
    found.charged_squares.push_back(recording.keep_outliers ? 0 : outlier_tuning.charge * loss);
  }
}

}  // namespace

double offset_of(const Recording& recording, const Comparison& comparison,
                 const std::string& output) {
  const auto found = std::ranges::find(recording.offsets, output);
  return found == recording.offsets.end()
             ? 0
             : comparison.offsets.begin()[found - recording.offsets.begin()];
}

Comparison compare(const Recording& recording, std::span<const Treatment> treatments,
                   const Outputs& outputs, double shift) {
  Predictors predictors = predictors_of(recording, outputs);
  return VariableProjection(recording, treatments, predictors).best_near(shift);
}

Screening screen(const Recording& recording, const Outputs& outputs) {
  Predictors predictors = predictors_of(recording, outputs);
  Screening found;
  double shift = std::midpoint(recording.shift_bounds.first, recording.shift_bounds.second);
  // The gross outliers show at any shift, and must be out of the way before it is sought.
  screen_at(recording, predictors, shift, found);
  if (recording.fits_shift()) {
    const VariableProjection rough(recording, found.treatments, predictors, fit_tuning.rough_rows);
    const std::vector<double> minima = rough.coarse_minima();
    shift = rough.best_near(minima.front()).shift;
    screen_at(recording, predictors, shift, found);
    if (minima.size() > 1) found.rival_shift = minima[1];
  }
  found.comparison = VariableProjection(recording, found.treatments, predictors).best_near(shift);
  for (std::size_t t = 0; const Vector& residuals : found.comparison.residuals) {
    found.charged_squares[t] += found.comparison.losses[t] / static_cast<double>(residuals.size()) *
                                static_cast<double>(recording.targets[t].size());
    ++t;
  }
  return found;
}

}  // namespace chronofleet::detail
