#pragma once

#include <map>

#include "analysis/statistics/risk.hpp"
#include "study/plan/plan.hpp"

namespace chronofleet::detail {

/// What the runs of one design gave.
struct Ensemble {
  struct Member {
    std::int64_t trial = 0;
    /// Empty if the run is not complete.
    std::vector<double> objectives{};
    std::vector<double> margins{};
  };

  /// In the order of their trials.
  std::vector<Member> members{};
  /// Of the complete runs, for each objective. Empty if there are none, or one is not finite.
  std::vector<double> metrics{};

  [[nodiscard]] std::vector<double> objectives(std::size_t which = 0) const;
  [[nodiscard]] std::int64_t failed() const;
  /// The runs that are complete and meet every limit.
  [[nodiscard]] std::int64_t within_limits() const;
  /// For each limit, the worst over the complete runs.
  [[nodiscard]] std::vector<double> margins() const;
};

/// A robust study's metric: a formula, or the user's function. Only Python can call that, so what
/// it gave is kept in trials' notes, for those who read the study.
class EnsembleMetric {
 public:
  /// Throws InputError.
  EnsembleMetric(const Study& study, const RobustOptions& options);

  /// For each objective, 1 if less is better, and otherwise -1.
  [[nodiscard]] const std::vector<double>& signs() const { return signs_; }
  /// Null for a function.
  [[nodiscard]] const RiskMetric* formula(std::size_t which = 0) const {
    return formulas_.empty() ? nullptr : &formulas_[which];
  }
  /// Throws InputError if it is a function that was not given.
  void check_can_measure() const;

  /// Sets the ensemble's metrics.
  void measure(Ensemble& ensemble);
  /// Adds what a function has given since the last call.
  void annotate(Table& note);
  void recall(const Table& note);

 private:
  std::vector<double> signs_;
  std::vector<RiskMetric> formulas_;
  std::shared_ptr<OutsideMetric> function_;
  // By an ensemble's first trial and its number of complete runs, which a retry may raise.
  std::map<std::pair<std::int64_t, std::int64_t>, double> recalled_;
  List unnoted_;
};

}  // namespace chronofleet::detail
