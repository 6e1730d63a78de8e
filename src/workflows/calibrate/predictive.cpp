#include "workflows/calibrate/predictive.hpp"

#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

#include "analysis/statistics/weighted.hpp"
#include "core/interruption.hpp"
#include "core/json.hpp"
#include "numerics/time_series.hpp"
#include "workflows/common/fit_answer.hpp"

namespace chronofleet::detail {
namespace {

// An output that is not fitted gets no band beyond this length, to keep the summary small.
constexpr std::size_t longest_unfitted = 2000;
// One that is fitted has its band at so many of its values.
constexpr Index longest_fitted = 50'000;

Value numbers(const Vector& values, bool as_list) {
  return as_list ? Value(List(values.begin(), values.end())) : Value(values[0]);
}

// `draws` has a row for each draw. The result's columns are the median, and the ends of 95%.
Matrix band(const Matrix& draws) {
  Matrix ends(draws.cols(), 3);
  for (Index j = 0; j < draws.cols(); ++j) {
    check_interruption();
    ends.row(j) = weighted_quantiles(draws.col(j), Vector::Ones(draws.rows()),
                                     Eigen::Vector3d(0.025, 0.5, 0.975));
  }
  return ends;
}

Table describe_band(const Matrix& draws, bool as_list) {
  const Matrix ends = band(draws);
  return {{"median", numbers(ends.col(1), as_list)},
          {"low", numbers(ends.col(0), as_list)},
          {"high", numbers(ends.col(2), as_list)}};
}

// Empty unless every run has it, at the same length.
std::optional<Table> unfitted_band(const std::string& name, const std::vector<Outputs>& runs,
                                   const std::string& along) {
  const auto* first = std::get_if<std::vector<double>>(runs.front().find(name));
  const Series* times = clock_values(runs.front(), along);
  if (first != nullptr && (first->empty() || first == times)) return std::nullopt;
  const bool timed = first != nullptr && times != nullptr && times->size() == first->size();
  Matrix draws(std::ssize(runs), first != nullptr ? std::ssize(*first) : 1);
  for (Index i = 0; const Outputs& run : runs) {
    const auto* array = std::get_if<std::vector<double>>(run.find(name));
    if (const auto* number = std::get_if<double>(run.find(name));
        number != nullptr && first == nullptr) {
      draws(i++, 0) = *number;
    } else if (array != nullptr && std::ssize(*array) == draws.cols()) {
      draws.row(i++) = as_vector(*array);
    } else {
      return std::nullopt;
    }
  }
  Table described = describe_band(draws, first != nullptr);
  if (timed) described.set("time", numbers(as_vector(*times), true));
  if (timed && !along.empty() && !is_time_name(along)) described.set("along", along);
  return described;
}

// A target's band is at these rows.
TargetRows rows_for_band(TargetRows rows) {
  const Index stride = (std::ssize(rows) - 1) / longest_fitted + 1;
  std::erase_if(rows, [stride](Index row) { return row % stride != 0; });
  return rows;
}

// `levels` has each draw's estimated noise; it is null if the target has sigmas.
Table fitted_band(const Target& target, const TargetRows& rows, Matrix draws, const Vector* levels,
                  Random& random) {
  const bool as_list = target.length > 1;
  const Vector sigmas = target.precisions(rows).cwiseInverse();
  Table described = describe_band(draws, as_list);
  for (Index j = 0; j < draws.cols(); ++j) {
    for (Index i = 0; i < draws.rows(); ++i)
      draws(i, j) += random.normal() * (levels != nullptr ? (*levels)[i] : sigmas[j]);
  }
  const Matrix noisy = band(draws);
  described.set("measured_low", numbers(noisy.col(0), as_list));
  described.set("measured_high", numbers(noisy.col(2), as_list));
  described.set("measured", numbers(as_vector(target.values)(rows), as_list));
  if (!target.abscissas.empty())
    described.set("time", numbers(as_vector(target.abscissas)(rows), as_list));
  if (!target.along.empty() && !is_time_name(target.along)) described.set("along", target.along);
  return described;
}

}  // namespace

Outputs Prediction::outputs(Index point, std::size_t member) const {
  return store_.row((first_ + point) * groups_.size() + static_cast<std::int64_t>(member))
      .value()
      .trial.outputs;
}

// Each point has the shift and the offsets that suit it best, about which they scatter too.
std::pair<Vector, Vector> Prediction::nuisances(const std::vector<Index>& points) const {
  const Misfit& misfit = experiments_->scoring()->misfit();
  Matrix draws(misfit.nuisances(), std::ssize(points));
  for (Index i = 0; const Index point : points)
    draws.col(i++) = nuisances_of(misfit, scored(point).comparisons);
  const Vector mean = draws.rowwise().mean();
  const Vector scatter = (draws.colwise() - mean).cwiseAbs2().rowwise().mean();
  return {mean,
          (scatter + likelihood_.pilot()->quality.uncertainty->conditional_errors().cwiseAbs2())
              .cwiseSqrt()};
}

// Under Jeffreys' prior, a variance is the sum of squares over a chi-squared variable.
Named<Vector> Prediction::noise(const std::vector<Index>& points, Random& random) const {
  if (experiments_ == nullptr || experiments_->scoring()->misfit().knows_noise()) return {};
  const Misfit& misfit = experiments_->scoring()->misfit();
  std::vector<double> freedoms(misfit.noise_groups().size());
  for (std::size_t k = 0; const Noise& noise : likelihood_.pilot()->quality.uncertainty->noise()) {
    const Misfit::Part& part = misfit.parts()[k++];
    freedoms[part.group] += static_cast<double>(part.values) / noise.redundancy;
  }
  Matrix levels(std::ssize(points), std::ssize(freedoms));
  for (Index i = 0; const Index point : points) {
    for (std::size_t k = 0; k < freedoms.size(); ++k) {
      const double half = std::max(freedoms[k], 1.0) / 2;
      levels(i, static_cast<Index>(k)) = std::sqrt(
          scored(point).variances[k] * half / boost::math::gamma_p_inv(half, random.uniform()));
    }
    ++i;
  }
  Named<Vector> by_output;
  for (const Misfit::Part& part : misfit.parts())
    by_output.set(misfit.target(part).name,
                  part.scale * levels.col(static_cast<Index>(part.group)));
  return by_output;
}

Table Prediction::bands_of(std::size_t member, const std::vector<Index>& points,
                           const Named<Vector>& noise, Random& random) const {
  const Misfit* misfit = experiments_ != nullptr ? &experiments_->scoring()->misfit() : nullptr;
  const Recording none;
  const Recording& recording = misfit != nullptr ? *misfit->recordings()[member] : none;
  std::vector<TargetRows> rows;
  std::vector<Matrix> fitted;
  std::string along;
  for (const Target& target : recording.targets) {
    rows.push_back(
        rows_for_band(target.rows_without(misfit->treatments()[member][rows.size()].left_out)));
    fitted.emplace_back(std::ssize(points), std::ssize(rows.back()));
    if (along.empty()) along = target.along;
  }
  std::vector<Outputs> runs;
  for (const Index point : points) {
    check_interruption();
    const Outputs all = outputs(point, member);
    for (std::size_t t = 0; const Target& target : recording.targets) {
      const Comparison& own = scored(point).comparisons[member];
      fitted[t].row(std::ssize(runs)) =
          Predictor(target, all, recording.shift_bounds).at(rows[t], own.shift).array() +
          offset_of(recording, own, target.name);
      ++t;
    }
    Outputs& kept = runs.emplace_back();
    for (const auto& [name, output] : all) {
      const auto* array = std::get_if<std::vector<double>>(&output);
      if (array == nullptr || array->size() <= longest_unfitted) kept.set(name, output);
    }
  }
  CommonTimes common(along);
  for (const Outputs& run : runs) common.add(run);
  for (const Series grid = common.grid(); Outputs& run : runs)
    run = on_grid(std::move(run), grid, along);

  Table described;
  for (std::size_t t = 0; const Target& target : recording.targets) {
    described.set(name_in(recording, target), fitted_band(target, rows[t], std::move(fitted[t]),
                                                          noise.find(target.name), random));
    ++t;
  }
  for (const std::string& name : runs.front().names()) {
    if (const auto own = described.contains(name) ? std::nullopt : unfitted_band(name, runs, along))
      described.set(name, *own);
  }
  return described;
}

Table Prediction::bands(const std::vector<Index>& points, const Named<Vector>& noise,
                        Random& random) const {
  if (experiments_ == nullptr || !experiments_->named()) return bands_of(0, points, noise, random);
  Table by_experiment;
  for (std::size_t member = 0; member < experiments_->size(); ++member)
    by_experiment.set(experiments_->name(member), bands_of(member, points, noise, random));
  return by_experiment;
}

}  // namespace chronofleet::detail
