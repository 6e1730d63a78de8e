#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/fit/uncertainty.hpp"

namespace chronofleet::detail {

/// One complete trial of a fit.
struct FitRun {
  std::int64_t number;
  const Point& point;
  const Misfit::Residuals& residuals;
  /// It was made at a FitQuality's `refinement`.
  bool refines = false;
};

/// Which minimum over a recording's shift to take.
enum class Shifts : std::uint8_t { best, next_best };

/// Reads a run again, for all that its residuals do not keep.
using CompareRun = std::function<Comparisons(const FitRun&, Shifts)>;

/// How well the data fix the parameters. Every parameter that varies has an entry, null if unknown.
struct FitQuality {
  Table standard_errors{};
  Table correlations{};
  /// "low" or "high", for those that sit on a bound.
  Table at_bounds{};
  /// Empty if the runs are too few or too noisy to tell, or the fit misses its data or has not
  /// settled.
  std::optional<bool> identifiable{};
  /// The names in each set of parameters that the data leave open.
  List confounded{};
  /// In plain words, with remedies.
  std::vector<std::string> warnings{};
  /// Those of them that are about the residuals.
  std::vector<std::string> residual_warnings{};

  /// The run that all this is about: the best, or one that refines it.
  std::size_t run = 0;
  Comparisons comparisons{};
  /// As `nuisances_of` orders them, with their standard errors.
  Vector nuisances{};
  Vector nuisance_errors{};
  /// At the best run. It refers to the misfit.
  std::shared_ptr<const Uncertainty> uncertainty{};
  /// Where the fit would lie with its residuals whitened, if that is worth a run.
  std::optional<Point> refinement{};
};

/// Of these points, those that `assess_fit` would take its Jacobian from.
[[nodiscard]] std::vector<std::size_t> neighbours_of(const Domain& domain, const Point& centre,
                                                     const std::vector<const Point*>& points);

/// From the runs that were made; it asks for no more. `best` is an index into them, and `failed`
/// are the points that gave no result.
[[nodiscard]] FitQuality assess_fit(const Misfit& misfit, const Domain& domain,
                                    std::span<const FitRun> runs, std::size_t best,
                                    std::span<const Point> failed, const CompareRun& compare);

}  // namespace chronofleet::detail
