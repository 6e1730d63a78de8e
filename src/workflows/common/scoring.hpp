#pragma once

#include <map>

#include "analysis/fit/fit_quality.hpp"
#include "study/workflow.hpp"

namespace chronofleet::detail {

/// Gives each point of a fit its residuals. Which rows are outliers, and how noisy the rest are,
/// shows only at a good fit. So that is taken from the pilot, the best point by its own screening,
/// and whenever it changes the other points are scored again. The result does not depend on the
/// order in which points came.
class Scoring {
 public:
  /// One trial of a point, for each recording.
  struct Member {
    Outputs outputs{};
    Screening screening{};
  };
  /// What is kept of a point.
  struct Scored {
    Point at{};
    /// With its own outliers left out, as its trials have it.
    double own_objective = 0;
    /// Where its screenings found the shifts, from which they are sought again.
    std::vector<double> own_shifts{};
    /// The same, but for the next best minimum wherever there is one.
    std::vector<double> rival_shifts{};
    /// With nothing but the shift and the offsets.
    Comparisons comparisons{};
    /// Of its misses, for each of the misfit's noise groups.
    std::vector<double> variances{};
    /// How often the misfit had changed when it was scored.
    std::size_t epoch = 0;
  };

  /// `domain` must outlive it.
  Scoring(const Recordings& recordings, Rule rule, const Domain& domain);

  /// The objective of a point by its own screenings.
  [[nodiscard]] double own_objective(const std::vector<const Screening*>& screenings,
                                     const Point& at) const;

  /// Empty if they are not finite.
  Misfit::Residuals add(std::int64_t point, Point at, std::vector<Member> members);
  using Visit = std::function<void(std::int64_t point, Misfit::Residuals)>;
  /// Visits the points that were scored by an earlier misfit.
  void score_again(const ReadOutputs& read, const Visit& visit);
  /// From now on, until the pilot's outliers change. They must leave out the same rows.
  void weigh(Treatments treatments);

  [[nodiscard]] const Misfit& misfit() const { return *misfit_; }
  [[nodiscard]] const std::shared_ptr<const Misfit>& shared_misfit() const { return misfit_; }
  /// Without what `weigh` has added.
  [[nodiscard]] const std::shared_ptr<const Misfit>& plain_misfit() const { return plain_; }
  [[nodiscard]] const std::map<std::int64_t, Scored>& points() const { return points_; }
  [[nodiscard]] std::optional<std::int64_t> pilot() const { return pilot_; }
  [[nodiscard]] Comparisons compare(const Misfit& misfit, std::int64_t point,
                                    const ReadOutputs& read, Shifts shifts = Shifts::best) const;

 private:
  Misfit::Residuals record(Scored& scored, Comparisons comparisons) const;

  Rule rule_;
  const Domain& domain_;
  // With no row left out.
  Misfit whole_;
  std::shared_ptr<const Misfit> plain_;
  std::shared_ptr<const Misfit> misfit_;
  std::size_t epoch_ = 0;
  std::size_t caught_up_at_ = 0;
  std::map<std::int64_t, Scored> points_;
  std::optional<std::int64_t> pilot_;
  double pilot_objective_ = 0;
};

}  // namespace chronofleet::detail
