#pragma once

#include <chronofleet/workflows.hpp>

#include "analysis/reliability/regions.hpp"

namespace chronofleet::detail {

/// Finds a small chance of failure, in rounds that wait for each other: a few plain samples,
/// searches for the design points, and importance sampling about them. A round is planned from the
/// runs before it and kept in its first run's note, so neither workers nor a pause change anything.
/// docs/methods/reliability.md has the method.
class ReliabilityAnalysis {
 public:
  struct Setup {
    /// As `JointDistribution::stepped`.
    std::vector<bool> stepped;
    std::size_t limits;
    std::uint64_t seed;
    std::size_t budget;
    ReliabilityMethod method = ReliabilityMethod::automatic;
    double precision = 0.1;
    /// If set, all that is asked is on which side of this the chance lies.
    std::optional<double> threshold{};
    /// The plain samples that come first. 0: the usual number.
    std::size_t pilot = 0;
    std::optional<SampledRows> rows{};
  };
  explicit ReliabilityAnalysis(Setup setup) : setup_(std::move(setup)), runs_{setup_.limits} {}

  struct Request {
    Vector scores;
    Table note;
    /// "sample", "search" or "scout".
    std::string stage;
  };
  /// Empty while a round is running, and once it has `finished`.
  [[nodiscard]] std::optional<Request> ask();
  /// A note with which a run from elsewhere helps to find the design points, and never counts.
  [[nodiscard]] static Table note_for(const Vector& scores);
  void started(const Table& note);
  void ended(std::size_t run, ScoredRun::State state, std::vector<double> margins);

  [[nodiscard]] const ScoredRuns& runs() const { return runs_; }
  /// True if no run is running, and the answer is `precise` or the budget spent.
  [[nodiscard]] bool finished() const;
  [[nodiscard]] bool precise() const;

  /// A crash counts as a failure.
  [[nodiscard]] const FailureEstimate& estimate() const;
  [[nodiscard]] FailureEstimate estimate(const std::function<bool(const ScoredRun&)>& fails) const;
  /// The share of the scouts' failures that lie in regions for which no search could be afforded.
  /// The interval allows for it.
  [[nodiscard]] double unsearched() const;
  /// True if the searches and the scouts have ended, no run has failed, and more plain samples
  /// could not settle the threshold.
  [[nodiscard]] bool out_of_reach() const;

  [[nodiscard]] std::vector<FailureRegion> regions() const;

 private:
  struct Round {
    std::size_t first = 0;
    std::size_t size = 0;
    /// As they stood when it was planned. Without a density or scouts, it runs the active ones.
    DesignPointSearches searches{};
    std::optional<TailDensity> density{};
    /// Above 0 for scouts: the index that they are spread for.
    double scouts = 0;
  };

  [[nodiscard]] Index dimensions() const { return std::ssize(setup_.stepped); }
  [[nodiscard]] bool between_rounds() const;
  [[nodiscard]] bool has_scouted() const;
  // If no run fails, the plain samples that are left would bound the chance below the threshold.
  [[nodiscard]] bool can_prove_by_counting() const;
  [[nodiscard]] Round plan() const;
  [[nodiscard]] bool plan_locating(Round& round) const;
  void plan_sampling(Round& round) const;
  [[nodiscard]] std::vector<Vector> points_of(const Round& round) const;

  Setup setup_;
  ScoredRuns runs_;
  std::size_t running_ = 0;
  std::vector<Round> rounds_;
  // Those of the round that starts at this run.
  std::optional<std::pair<std::size_t, std::vector<Vector>>> points_;
  mutable std::optional<FailureEstimate> estimate_;
};

}  // namespace chronofleet::detail
