#pragma once

#include "search/history.hpp"
#include "workflows/robust/chance.hpp"

namespace chronofleet::detail {

/// One design of a robust study, with all that was run of it.
struct RobustDesign {
  Config params;
  Ensemble searched{};
  Ensemble fresh{};
  /// The first trial of each group of its fresh runs.
  std::vector<std::int64_t> checks{};
  /// With `chance`. Its runs are the trials from the first of those on.
  std::unique_ptr<ReliabilityAnalysis> analysis{};
  bool confirmed = false;
};

/// The designs, as the search is to see them: each is the history's sample of the same number.
class RobustDesigns {
 public:
  /// `history` must outlive it. `signs` are as in EnsembleMetric.
  RobustDesigns(History& history, std::vector<double> signs,
                std::optional<ChanceConstraint> chance);

  void add(Config params) { all_.push_back({std::move(params)}); }
  [[nodiscard]] RobustDesign& operator[](std::size_t design) { return all_.at(design); }
  [[nodiscard]] const RobustDesign& operator[](std::size_t design) const { return all_.at(design); }
  [[nodiscard]] const std::vector<RobustDesign>& all() const { return all_; }
  [[nodiscard]] std::size_t ended() const { return ended_; }
  /// Null without `chance`.
  [[nodiscard]] const ChanceConstraint* chance() const { return chance_ ? &*chance_ : nullptr; }
  /// False until a design has a metric.
  [[nodiscard]] bool any_measured() const { return fewest_failed_.has_value(); }

  /// Once its `searched` ensemble has ended.
  void rank(std::size_t design);
  /// Once its analysis has. `last_try` is as in ChanceConstraint.
  void judge(std::size_t design, bool last_try);

  /// The best, or the front, by what is known so far.
  [[nodiscard]] Numbers leaders() const;
  /// The same, but with `chance`, among the confirmed ones.
  [[nodiscard]] Numbers winners() const;
  /// The leader whose check would tell most, among those that have had none. With `chance` and no
  /// leader, the design that comes nearest, unless any has been checked.
  [[nodiscard]] std::optional<std::size_t> next_to_check() const;

 private:
  [[nodiscard]] std::vector<double> costs(std::size_t design) const;
  void set_margins(std::size_t design);
  void set_all_margins();

  History& history_;
  std::vector<double> signs_;
  std::optional<ChanceConstraint> chance_;
  std::vector<RobustDesign> all_;
  std::size_t ended_ = 0;
  std::optional<std::int64_t> fewest_failed_;
};

}  // namespace chronofleet::detail
