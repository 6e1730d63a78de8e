#pragma once

#include "workflows/common/experiments.hpp"
#include "workflows/common/objective.hpp"

namespace chronofleet::detail {

/// How well a point's runs match the measurements: by targets, or by the user's own misfit.
class Likelihood {
 public:
  /// `plan` and `domain` must outlive it. Throws InputError.
  Likelihood(const Plan& plan, const CalibrateOptions& options, const Domain& domain);

  /// Null with the user's own misfit.
  [[nodiscard]] const Experiments* experiments() const {
    return experiments_ ? &*experiments_ : nullptr;
  }
  [[nodiscard]] std::vector<std::string> outputs_used() const;

  /// Sets a complete trial's objective, or fails it. Throws InputError if the fault is the study's.
  void assess(const Groups& groups, TrialRecord& trial);
  /// Once for each trial. If it was its point's last, the log-likelihood: minus infinity on
  /// failure.
  std::optional<double> ended(const Groups& groups, const TrialRecord& trial);
  void explain_failures() const;

  /// Learns the noise from the best point so far, and calls `revise` with each point whose
  /// log-likelihood has changed. Unless it is `late`, a fit that is still far off teaches nothing.
  void catch_up(const ReadOutputs& read, bool late, bool for_answer,
                const std::function<void(std::int64_t point, double)>& revise);

  /// Of the best point, before its residuals are whitened.
  struct Pilot {
    std::shared_ptr<const Misfit> misfit;
    FitQuality quality;
    /// The point, and how many of the points it was judged with.
    std::pair<std::int64_t, std::size_t> basis;
  };
  /// Set by `catch_up` for the answer, if a point is complete.
  [[nodiscard]] const std::optional<Pilot>& pilot() const { return pilot_; }

 private:
  [[nodiscard]] double log_likelihood(const Misfit::Residuals& residuals) const;
  void judge_pilot(const ReadOutputs& read);

  const Domain& domain_;
  std::optional<Pilot> pilot_;
  std::optional<Experiments> experiments_;
  std::optional<Objective> misfit_;
  double sigma_ = 1;
};

}  // namespace chronofleet::detail
