#pragma once

#include <map>
#include <optional>
#include <vector>

#include "search/importance_sampling/bridging_levels.hpp"
#include "search/importance_sampling/round.hpp"
#include "search/least_squares/gauss_newton.hpp"

namespace chronofleet::detail {

/// Adaptive multiple importance sampling (Cornuet et al., 2012) from mixtures of Student's t. The
/// capped likelihood (BridgingLevels) and the choice of clusters are our own. Each round's
/// distribution is in the note of its first point, so the weights can be worked out from the stored
/// trials alone.
class PosteriorSampler {
 public:
  /// `data` is as for PeakSearch. It is read only if points have residuals.
  PosteriorSampler(const SearchSetup& setup, const ResidualLayout& data);

  /// Before a round is planned: where least squares has found peaks, and the runs that it took.
  void lead_to(std::vector<Cluster> peaks, std::size_t spent) {
    peaks_ = std::move(peaks);
    spent_ = spent;
  }
  /// Empty while a round is running, or if no point meets the constraints.
  [[nodiscard]] std::optional<Proposal> ask();
  /// Once for each point, in order.
  void started(const Point& point, const Table& note);
  /// For each point, in any order. A failure is minus infinity. It may be called again with another
  /// likelihood: the weights hold for any, whichever led the rounds.
  void ended(std::size_t index, double log_likelihood, std::vector<double> residuals = {});
  /// True if the next `ask` plans a round, from the likelihoods as they are.
  [[nodiscard]] bool between_rounds() const {
    return !rounds_.empty() && ended_ == rounds_.back().first + rounds_.back().round.size();
  }

  /// True if the residuals have shown where the posterior's thin arms lie.
  [[nodiscard]] bool followed_ridges() const;

  /// The points of an early round.
  [[nodiscard]] std::size_t round_size() const { return round_size_; }
  [[nodiscard]] const std::vector<Point>& points() const { return points_; }
  /// NaN until a point has ended.
  [[nodiscard]] const std::vector<double>& log_likelihoods() const { return log_likelihoods_; }
  /// At each point, in coordinates and up to a constant. Not finite without a result.
  [[nodiscard]] std::vector<double> log_posteriors() const;

  struct ImportanceWeights {
    /// One for each point, the largest 1. They are 0 for those that failed or have not ended.
    Vector weights{};
    /// The posterior's weights as they were before the last quarter or so of the points.
    Vector earlier{};
    /// False if the points are too few for the posterior itself, and stand for a wider
    /// distribution.
    bool posterior = false;
  };
  [[nodiscard]] ImportanceWeights importance_weights() const;
  /// Among the latest points, which are the most like the posterior.
  [[nodiscard]] double share_failing() const;

 private:
  struct StartedRound {
    Round round;
    std::size_t first = 0;
    std::size_t ended = 0;
  };

  [[nodiscard]] Round plan_round();
  [[nodiscard]] std::uint64_t next_seed() const;
  [[nodiscard]] BridgingLevels levels(const std::vector<double>& log_proposed) const;
  void sum_new_rounds();
  [[nodiscard]] std::vector<Cluster> choose_clusters(const BridgingLevels& bridge,
                                                     std::size_t level) const;
  [[nodiscard]] std::vector<Cluster> clusters_from_peaks(const BridgingLevels& bridge) const;
  [[nodiscard]] std::optional<std::vector<Cluster>> along_ridges(const Mixture& present) const;

  const Domain& domain_;
  const ResidualLayout& data_;
  std::uint64_t seed_;
  std::size_t budget_;
  std::size_t spent_ = 0;
  std::vector<Cluster> peaks_;
  double min_ess_;
  std::size_t round_size_;
  // The effective sample size that a level needs before the next round aims at it.
  double target_ess_;
  std::vector<Point> points_;
  std::vector<double> log_likelihoods_;
  // Of the latest points.
  std::map<std::size_t, std::vector<double>> residuals_;
  std::size_t ended_ = 0;
  std::vector<StartedRound> rounds_;
  // How densely the first `summed_rounds_` rounds together drew at each of their points.
  std::vector<double> log_proposed_;
  std::size_t summed_rounds_ = 0;
};

}  // namespace chronofleet::detail
