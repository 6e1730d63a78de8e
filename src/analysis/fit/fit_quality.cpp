#include "analysis/fit/fit_quality.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/fit/active_constraints.hpp"
#include "analysis/fit/linearised_fit.hpp"
#include "analysis/fit/residual_diagnostics.hpp"
#include "analysis/fit/tuning.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "numerics/feasible_region.hpp"

namespace chronofleet::detail {
namespace {

// Coarser discrete parameters have no useful derivative, and are held at their best values.
bool differentiable(const Axis& axis) {
  return axis.ordered() && (!axis.discrete() || axis.count() == 0 ||
                            axis.count() > fit_tuning.min_differentiable_levels);
}

// Less those that an equality fixes.
std::vector<std::size_t> differentiable_axes(const Domain& domain) {
  const FeasibleRegion region(domain);
  std::vector<std::size_t> axes;
  for (std::size_t i = 0; i < domain.dimensions(); ++i) {
    if (differentiable(domain.axes()[i]) && std::ranges::count(region.dependent_axes(), i) == 0)
      axes.push_back(i);
  }
  return axes;
}

bool differ_only_smoothly(const Domain& domain, const Point& a, const Point& b) {
  for (std::size_t i = 0; i < domain.dimensions(); ++i) {
    if (!differentiable(domain.axes()[i]) && a[i] != b[i]) return false;
  }
  return true;
}

// Local identifiability, from the singular values of the Jacobian. Judging the rank by the
// Jacobian's jackknife error is our own.
class IdentifiabilityAnalysis {
 public:
  IdentifiabilityAnalysis(const Misfit& misfit, const Domain& domain, std::span<const FitRun> runs,
                          std::size_t best, const CompareRun& compare)
      : misfit_(misfit),
        domain_(domain),
        runs_(runs),
        best_(runs[best]),
        compare_(compare),
        values_(misfit.size() - misfit.nuisances()),
        weights_(as_vector(misfit.weights(best_.residuals))),
        axes_(differentiable_axes(domain)),
        quality_{.run = best, .comparisons = compare(best_, Shifts::best)} {
    for (const Axis& axis : domain.axes()) quality_.standard_errors.set(axis.name(), {});
    for (const Misfit::Part& part : misfit.parts()) rows_ += part.residuals;
  }

  FitQuality run_analysis(std::span<const Point> failed) {
    const std::vector<std::string> edges =
        find_active_constraints(domain_, best_.point, quality_.at_bounds);
    constrained_ = !edges.empty();
    failed_ = failed;
    const std::optional<LocalModel> model = fit_jacobian();
    Vector prior(unknowns());
    for (Index k = 0; k < unknowns(); ++k) prior[k] = misfit_.prior_precision(axis(k));
    const LinearisedFit fit = model ? linearise_fit(*model, misfit_.group_sizes(), prior,
                                                    weighted_residuals(best_).head(rows_))
                                    : LinearisedFit{.conclusive = axes_.empty()};
    const auto compare = [this](Index k) {
      return compare_(runs_[neighbours_[static_cast<std::size_t>(k)]], Shifts::best);
    };
    quality_.uncertainty = std::make_shared<const Uncertainty>(
        misfit_, quality_.comparisons, misfit_.part_weights(best_.residuals),
        Uncertainty::Neighbourhood{fit, model ? model->influence() : Matrix(), compare, prior});
    const Index fitted = unknowns() - std::ssize(fit.flat);
    const ResidualDiagnostics diagnostics =
        diagnose_residuals(misfit_, domain_, quality_.comparisons, *quality_.uncertainty,
                           fitted + misfit_.nuisances());
    quality_.residual_warnings = diagnostics.warnings;
    quality_.nuisances = nuisances_of(misfit_, quality_.comparisons);
    covariance_ = quality_.uncertainty->covariance();
    if (!diagnostics.misses && !constrained_) refine();
    quality_.nuisance_errors = covariance_.diagonal().tail(misfit_.nuisances()).cwiseSqrt();
    find_variance(fitted);
    analyse_jacobian(model, fit);
    // The Jacobian at a poor fit says nothing of the true one, unless a bound or too few values
    // explain it.
    if (diagnostics.poor && !constrained_ && values_ >= unknowns()) {
      quality_.identifiable.reset();
      quality_.confounded.clear();
      quality_.warnings.clear();
    }
    // The Jacobian can rule a fit out anywhere, but vouches only for a minimum that fits the data.
    if (quality_.identifiable == true && (diagnostics.misses || doubtful_))
      quality_.identifiable.reset();
    quality_.warnings.insert(quality_.warnings.end(), edges.begin(), edges.end());
    quality_.warnings.insert(quality_.warnings.end(), diagnostics.warnings.begin(),
                             diagnostics.warnings.end());
    return quality_;
  }

 private:
  // One step of generalised least squares is as good as its optimum, to first order.
  void refine() {
    const auto whitened = quality_.uncertainty->whitened(quality_.comparisons);
    if (!whitened || unknowns() == 0 || domain_.discrete() || rows_ != std::ssize(best_.residuals))
      return;
    const Eigen::ArrayXd errors = whitened->covariance.diagonal().cwiseSqrt();
    const auto reaches = [&](const Uncertainty::Whitened& from) {
      return (from.step.array().abs() <= noise_tuning.reached * errors).head(unknowns()).all();
    };
    const auto adopt = [&](const Uncertainty::Whitened& from) {
      covariance_ = from.covariance;
      quality_.nuisances =
          nuisances_of(misfit_, quality_.comparisons) + from.step.tail(misfit_.nuisances());
    };
    const bool asked = std::ranges::any_of(misfit_.recordings(), [](const auto& recording) {
      return recording->noise_model == NoiseModel::autoregressive;
    });
    const Eigen::ArrayXd plain = covariance_.diagonal().cwiseSqrt();
    if (!asked && (errors > noise_tuning.worthwhile_gain * plain).all()) return;
    if (reaches(*whitened)) return adopt(*whitened);
    for (const FitRun& run : runs_) {
      if (!run.refines) continue;
      Comparisons own = compare_(run, Shifts::best);
      if (const auto from = quality_.uncertainty->whitened(own); from && reaches(*from)) {
        quality_.run = static_cast<std::size_t>(&run - runs_.data());
        quality_.comparisons = std::move(own);
        return adopt(*from);
      }
    }
    Point point = best_.point;
    for (Index k = 0; const std::size_t i : axes_) point[i] += whitened->step[k++];
    quality_.refinement = FeasibleRegion(domain_).completed(point);
  }

  void analyse_jacobian(const std::optional<LocalModel>& model, const LinearisedFit& fit) {
    quality_.identifiable = true;
    if (values_ < unknowns()) {
      quality_.identifiable = false;
      warn(
          "{} cannot fix {}. Fit more outputs or a time history, or give a parameter a fixed "
          "value.",
          counted(misfit_.size(), "target value"),
          counted(unknowns() + misfit_.nuisances(), "unknown"));
    }
    if (!fit.conclusive) {
      if (*quality_.identifiable) quality_.identifiable.reset();
      warn(
          "The trials near the best one are too few or too noisy to say how well the data fix the "
          "parameters. Resume with more trials.");
      return;
    }
    for (const Vector& direction : fit.flat) report_flat(direction);
    report_errors(fit.covariance);
    if (fit.flat.empty() && variance_ && quality_.nuisance_errors.hasNaN()) {
      quality_.identifiable = false;
      warn("The data do not fix the time shift, or cannot tell it from an offset. Remove one.");
    }
    if (fit.flat.empty() && fit.jacobian_error > fit_tuning.notable_jacobian_error) {
      warn(
          "The model's outputs are noisy or rounded, so the standard errors may be off by {:.0f}%.",
          100 * fit.jacobian_error);
    }
    if (*quality_.identifiable && std::ranges::any_of(misfit_.recordings(), &Recording::fits_shift))
      find_other_shift();
    if (*quality_.identifiable) find_other_minimum(model ? model->jacobian() : Matrix(rows_, 0));
    if (*quality_.identifiable) find_mimicked_shift();
    if (model && fit.flat.empty() && rows_ == std::ssize(best_.residuals))
      check_convergence(model->jacobian(), fit.covariance);
  }

  template <class... Arguments>
  void warn(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    quality_.warnings.push_back(fmt::format(text, std::forward<Arguments>(arguments)...));
  }
  void mark_confounded(const std::vector<std::string>& names) {
    quality_.identifiable = false;
    quality_.confounded.emplace_back(List(names.begin(), names.end()));
  }

  [[nodiscard]] Index unknowns() const { return std::ssize(axes_); }
  [[nodiscard]] const Axis& axis(Index k) const {
    return domain_.axes()[axes_[static_cast<std::size_t>(k)]];
  }
  [[nodiscard]] double at(Index k) const { return best_.point[axes_[static_cast<std::size_t>(k)]]; }
  [[nodiscard]] Vector weighted_residuals(const FitRun& run) const {
    return weights_.cwiseProduct(as_vector(run.residuals));
  }
  [[nodiscard]] Vector offset(const Point& point) const {
    return (as_vector(point) - as_vector(best_.point))(axes_);
  }
  [[nodiscard]] bool holds_the_rest(const FitRun& run) const {
    return differ_only_smoothly(domain_, run.point, best_.point);
  }

  [[nodiscard]] std::optional<LocalModel> fit_jacobian() {
    std::vector<const Point*> points;
    points.reserve(runs_.size());
    for (const FitRun& run : runs_) points.push_back(&run.point);
    neighbours_ = neighbours_of(domain_, best_.point, points);
    if (axes_.empty() || std::ssize(neighbours_) <= unknowns()) return std::nullopt;
    Matrix offsets(std::ssize(neighbours_), unknowns());
    Matrix changes(std::ssize(neighbours_), rows_);
    for (Index k = 0; const std::size_t run : neighbours_) {
      offsets.row(k) = offset(runs_[run].point);
      changes.row(k++) = (weighted_residuals(runs_[run]) - weighted_residuals(best_)).head(rows_);
    }
    return LocalModel::with_least_jackknife_error(offsets, changes);
  }

  void find_variance(Index fitted) {
    if (misfit_.knows_noise()) {
      variance_ = 1;
    } else if (values_ > fitted) {
      variance_ = weighted_residuals(best_).head(rows_).squaredNorm() /
                  static_cast<double>(values_ - fitted);
    }
  }

  void report_flat(const Vector& direction) {
    std::vector<std::string> names;
    std::vector<std::string> moves;
    const Vector change = direction * (0.1 / direction.cwiseAbs().maxCoeff());
    for (Index k = 0; k < unknowns(); ++k) {
      if (change[k] == 0) continue;
      names.push_back(axis(k).name());
      const double amount = change[k] * axis(k).slope(at(k));
      moves.push_back(fmt::format("{} {} by {:.3g}", amount > 0 ? "raising" : "lowering",
                                  names.back(), std::abs(amount)));
    }
    mark_confounded(names);
    if (names.size() == 1) {
      warn(
          "The data say nothing about {}: changing it leaves the fit as it is. Fix it, or fit an "
          "output that depends on it.",
          names[0]);
    } else {
      warn(
          "The data cannot tell {} apart: {} together leaves the fit about as good. Their "
          "estimates are one of many that "
          "match. Fix one of them, or fit an output that separates them.",
          join_words(names), join_words(moves));
    }
  }

  // Adds the axes that equalities fix, and gives a row for each: how it moves with the unknowns.
  [[nodiscard]] Matrix dependence(std::vector<std::size_t>& axes) const {
    const FeasibleRegion region(domain_);
    std::vector<std::size_t> dependent = region.dependent_axes();
    std::erase_if(dependent, [&](std::size_t i) { return domain_.axes()[i].discrete(); });
    axes.insert(axes.end(), dependent.begin(), dependent.end());
    return region.dependence(best_.point)(dependent, axes_);
  }

  // Without a known noise, `of_unit_noise` still gives the correlations.
  void report_errors(const Matrix& of_unit_noise) {
    std::vector<std::size_t> axes = axes_;
    const Matrix follows = dependence(axes);
    const auto with_dependents = [&](const Matrix& own) {
      const auto free = own.topLeftCorner(unknowns(), unknowns());
      Matrix all(axes.size(), axes.size());
      all.topRows(unknowns()) << free, free * follows.transpose();
      all.bottomRows(follows.rows()) = follows * all.topRows(unknowns());
      return all;
    };
    const Matrix errors = with_dependents(covariance_);
    const Matrix covariance = errors.diagonal().array().isFinite().any() && !errors.isZero(0)
                                  ? errors
                                  : with_dependents(of_unit_noise);
    const auto axis_of = [&](Index k) -> const Axis& {
      return domain_.axes()[axes[static_cast<std::size_t>(k)]];
    };
    const auto slope = [&](Index k) {
      return axis_of(k).slope(best_.point[axes[static_cast<std::size_t>(k)]]);
    };
    std::vector<std::string> vague;
    for (Index k = 0; k < errors.rows(); ++k) {
      Table row;
      for (Index j = 0; j < errors.rows(); ++j) {
        const double sign = slope(k) * slope(j) < 0 ? -1 : 1;
        const double correlation =
            sign * covariance(k, j) / std::sqrt(covariance(k, k) * covariance(j, j));
        row.set(axis_of(j).name(),
                std::isfinite(correlation) ? Value(std::clamp(correlation, -1.0, 1.0)) : Value());
      }
      quality_.correlations.set(axis_of(k).name(), std::move(row));
      const double error = std::sqrt(errors(k, k));
      if (std::isfinite(error))
        quality_.standard_errors.set(axis_of(k).name(), error * std::abs(slope(k)));
      if (error > fit_tuning.max_standard_error) vague.push_back(axis_of(k).name());
    }
    // Against a bound, what looks like noise may be the miss that the bound causes.
    doubtful_ = doubtful_ || (constrained_ && !vague.empty());
    if (!vague.empty() && !constrained_) {
      mark_confounded(vague);
      warn(
          "The data are too noisy to narrow down {}: the standard error is more than half of the "
          "range. Add data, or fix a parameter.",
          join_words(vague));
    }
    if (!variance_ && values_ >= unknowns() && unknowns() > 0) {
      warn(
          "With no more target values than unknowns, the noise cannot be estimated, so there are "
          "no standard errors. Give sigma to get them.");
    }
  }

  // The Jacobian sees only one minimum. The search's restarts may have found another that is as
  // deep.
  void find_other_minimum(const Matrix& jacobian) {
    const double least = weighted_residuals(best_).squaredNorm();
    const double margin = std::max(variance_.value_or(0), 1e-12 * jacobian.squaredNorm());
    for (const FitRun& run : runs_) {
      if (weighted_residuals(run).squaredNorm() > least + margin) continue;
      const bool elsewhere =
          !holds_the_rest(run) ||
          (offset(run.point).norm() > fit_tuning.other_minimum_distance &&
           (jacobian * offset(run.point)).squaredNorm() > fit_tuning.other_minimum_rise * margin);
      if (!elsewhere) continue;
      std::vector<std::string> names;
      std::vector<std::string> values;
      for (std::size_t i = 0; i < domain_.dimensions(); ++i) {
        const Axis& axis = domain_.axes()[i];
        if (std::abs(run.point[i] - best_.point[i]) <= 0.005) continue;
        const Value value = axis.value(run.point[i]);
        names.push_back(axis.name());
        values.push_back(
            axis.name() + " = " +
            (axis.discrete() ? to_json(value) : fmt::format("{:.6g}", value.number())));
      }
      mark_confounded(names);
      warn(
          "Trial {} fits as well with {}, so the data allow more than one answer. Narrow the "
          "ranges, or fit an output that tells them apart.",
          run.number, join_words(values));
      return;
    }
  }

  // The rows that a shift carries past the record's ends break an exact tie, but say nothing.
  void find_mimicked_shift() {
    const Vector& alone = quality_.uncertainty->conditional_errors();
    for (Index k = 0; const auto& recording : misfit_.recordings()) {
      if (recording->fits_shift() && quality_.nuisance_errors[k] > fit_tuning.mimicry * alone[k]) {
        quality_.identifiable.reset();
        warn(
            "The parameters make up for the time shift so nearly that the standard errors cannot "
            "be relied on. Fix the shift, or fit a record with a sharp event.");
        return;
      }
      k += std::ssize(recording->offsets) + (recording->fits_shift() ? 1 : 0);
    }
  }

  // A history that oscillates may match a period later too, once the parameters are adjusted.
  void find_other_shift() {
    const Comparisons rivals = compare_(best_, Shifts::next_best);
    for (std::size_t r = 0; r < rivals.size(); ++r) {
      const auto [low, high] = misfit_.recordings()[r]->shift_bounds;
      Comparisons mixed = quality_.comparisons;
      if (!(std::abs(rivals[r].shift - mixed[r].shift) >
            fit_tuning.other_minimum_distance * (high - low)))
        continue;
      mixed[r] = rivals[r];
      if (quality_.uncertainty->unexplained(mixed) >
          fit_tuning.rival_ratio * quality_.uncertainty->unexplained(quality_.comparisons))
        continue;
      quality_.identifiable = false;
      warn(
          "A time shift near {:.3g} seems to fit as well, so the data allow more than one answer. "
          "Narrow 'time_shift'.",
          rivals[r].shift);
      quality_.residual_warnings.push_back(quality_.warnings.back());
    }
  }

  void check_convergence(const Matrix& jacobian, const Matrix& covariance) {
    const Vector step = -covariance * (jacobian.transpose() * weighted_residuals(best_));
    const double reduction = (jacobian * step).squaredNorm();
    const double allowed =
        constrained_ ? fit_tuning.bound_reduction : fit_tuning.converged_reduction;
    if (step.norm() <= fit_tuning.converged_step || reduction <= allowed * variance_.value_or(0) ||
        domain_.discrete())
      return;
    doubtful_ = true;
    if (constrained_) return;  // The bound has its own warning.
    const auto in_the_way = [&](const Point& point) {
      const Vector towards = offset(point);
      return towards.norm() < fit_tuning.failure_distance && towards.dot(step) > 0;
    };
    if (std::ranges::count_if(failed_, in_the_way) >= fit_tuning.blocking_failures) {
      warn(
          "A better fit seems to lie where the model fails. Mend the model there, and retry the "
          "failed trials.");
    } else {
      warn(
          "The search had not settled: a better fit seems to lie nearby. Resume with more trials.");
    }
  }

  const Misfit& misfit_;
  const Domain& domain_;
  std::span<const FitRun> runs_;
  const FitRun& best_;
  const CompareRun& compare_;
  // The values that the shifts and offsets leave for the parameters, and the targets' residuals.
  Index values_;
  Index rows_ = 0;
  Vector weights_;
  std::vector<std::size_t> axes_;
  std::vector<std::size_t> neighbours_;
  // Of all the unknowns.
  Matrix covariance_;
  // The variance of a weighted residual, if it can be known.
  std::optional<double> variance_;
  std::span<const Point> failed_;
  // True if the best point lies on a bound or a constraint.
  bool constrained_ = false;
  // True if the fit has not settled.
  bool doubtful_ = false;
  FitQuality quality_;
};

}  // namespace

std::vector<std::size_t> neighbours_of(const Domain& domain, const Point& centre,
                                       const std::vector<const Point*>& points) {
  const std::vector<std::size_t> axes = differentiable_axes(domain);
  // `select` passes over a row of zeros.
  Matrix offsets = Matrix::Zero(std::ssize(points), std::ssize(axes));
  for (Index row = 0; const Point* point : points) {
    if (differ_only_smoothly(domain, *point, centre))
      offsets.row(row) = (as_vector(*point) - as_vector(centre))(axes);
    ++row;
  }
  const std::vector<Index> rows = LocalModel::select(offsets);
  return {rows.begin(), rows.end()};
}

FitQuality assess_fit(const Misfit& misfit, const Domain& domain, std::span<const FitRun> runs,
                      std::size_t best, std::span<const Point> failed, const CompareRun& compare) {
  return IdentifiabilityAnalysis(misfit, domain, runs, best, compare).run_analysis(failed);
}

}  // namespace chronofleet::detail
