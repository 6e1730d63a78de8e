#pragma once

#include <map>

#include "analysis/reliability/analysis.hpp"
#include "analysis/reliability/margin_law.hpp"
#include "core/domain.hpp"
#include "workflows/robust/ensemble.hpp"

namespace chronofleet::detail {

/// Lets a search steer by a small chance that an ensemble is too small to count. A design's index
/// is guessed from a MarginLaw of each limit, and the index that it
/// needs is corrected by each reliability analysis so far. The correction is our own.
class ChanceConstraint {
 public:
  /// `chance` is that with which the limits must hold. `scores` has a column for each run of
  /// an ensemble: its conditions, as independent standard normal numbers.
  ChanceConstraint(double chance, Matrix scores)
      : allowed_(1 - chance), scores_(std::move(scores)) {}

  /// The chance of failure.
  [[nodiscard]] double allowed() const { return allowed_; }
  /// The one verdict on a design whose analysis has ended.
  [[nodiscard]] bool confirms(const ReliabilityAnalysis& analysis) const;

  /// Takes in the analysis of a design. With `last_try`, it then aims well inside the constraint.
  void learn(std::size_t design, const Point& point, const Ensemble& searched,
             const ReliabilityAnalysis& analysis, bool last_try);
  /// For the search: one for each limit, and one for all together.
  [[nodiscard]] std::vector<double> margins(std::size_t design, const Point& point,
                                            const Ensemble& searched) const;

 private:
  struct Lesson {
    Point point;
    double guessed = 0;
    /// NaN if the analysis gave no index, or the guess none.
    double found = 0;
    bool confirmed = false;
  };
  [[nodiscard]] std::vector<MarginLaw> laws_of(const Ensemble& searched) const;
  [[nodiscard]] double required_index(const Point& point) const;

  double allowed_;
  Matrix scores_;
  // The search aims at a chance so many times lower, so that an interval can clear it.
  double safety_ = 1.18;
  std::map<std::size_t, Lesson> lessons_;
};

}  // namespace chronofleet::detail
