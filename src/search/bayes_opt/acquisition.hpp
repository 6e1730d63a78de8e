#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "numerics/gaussian_process.hpp"
#include "search/bayes_opt/region.hpp"
#include "search/multi_objective/log_ehvi.hpp"

namespace chronofleet::detail {

/// Constrained log expected improvement (Ament et al., 2023): the improvement times the
/// probabilities of meeting each limit (Gardner et al., 2014) and of not failing. With noise it is
/// augmented, after Huang et al. (2006).
class Acquisition {
 public:
  /// Rewards falling below `best`. `exploration` multiplies the model's deviation.
  void add_improvement(GaussianProcess model, double best, double exploration);
  /// Rewards hypervolume improvement, where there are several objectives.
  void add_improvement(LogEhvi gain) { ehvi_ = std::move(gain); }
  /// Rewards the chance of staying below 0, raised to a power.
  void add_constraint(GaussianProcess model, double power);
  /// Rules out the points for which this is false, as a constraint does.
  void restrict_to(std::function<bool(const Point&)> allowed) { allowed_ = std::move(allowed); }

  /// The best point in the region that the history admits, if one is found. The search looks all
  /// over it, and closely around the `incumbents`, of which the first is the best.
  [[nodiscard]] std::optional<Point> maximise(const History& history, const TrustRegion& region,
                                              const std::vector<Point>& incumbents,
                                              Random& random) const;

 private:
  struct Term {
    GaussianProcess model;
    std::optional<double> best;
    double weight;

    /// The term, and its derivatives by the mean and by the deviation.
    [[nodiscard]] Eigen::Vector3d at(const GaussianProcess::Prediction& prediction) const;
  };
  struct Candidate {
    Point point;
    double score;
  };

  [[nodiscard]] std::vector<Candidate> ranked(std::vector<Point> points) const;
  [[nodiscard]] bool allows(const Domain& domain, const Point& point) const;
  [[nodiscard]] Point local_ascent(const History& history, const Point& start,
                                   const TrustRegion& region) const;

  std::vector<Term> terms_;
  std::optional<LogEhvi> ehvi_;
  std::function<bool(const Point&)> allowed_;
};

}  // namespace chronofleet::detail
