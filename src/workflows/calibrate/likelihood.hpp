#pragma once

#include "search/least_squares/gauss_newton.hpp"
#include "workflows/common/experiments.hpp"
#include "workflows/common/objective.hpp"

namespace chronofleet::detail {

/// How well a point's runs match the measurements: by targets, or by the user's own misfit.
class Likelihood {
 public:
  /// `plan` and `domain` must outlive it. Throws InputError.
  Likelihood(const Plan& plan, const CalibrateOptions& options, const Domain& domain);
  Likelihood(const Likelihood&) = delete;
  Likelihood& operator=(const Likelihood&) = delete;

  /// Null with the user's own misfit.
  [[nodiscard]] const Experiments* experiments() const {
    return experiments_ ? &*experiments_ : nullptr;
  }
  [[nodiscard]] bool reads_arrays() const { return !misfit_ || misfit_->goal().reads_arrays(); }
  [[nodiscard]] std::vector<std::string> outputs_used() const;

  /// Sets a complete trial's objective, or fails it. Throws InputError if the fault is the study's.
  void assess(const Groups& groups, TrialRecord& trial);
  struct Score {
    /// Minus infinity on failure.
    double log_likelihood;
    /// Empty on failure, and with the user's own misfit.
    Misfit::Residuals residuals{};
  };
  /// Once for each trial. It has a score if it was its point's last.
  std::optional<Score> ended(const Groups& groups, const TrialRecord& trial);
  void explain_failures() const;

  /// Until it is `late`, a fit that is still far off teaches nothing of the noise, and while least
  /// squares is `fitting`, no fit does.
  enum class Stage : std::uint8_t { fitting, early, late };
  /// Learns the noise from the best point so far, and calls `revise` with each point whose score
  /// has changed.
  void catch_up(const ReadOutputs& read, Stage stage, bool for_answer,
                const std::function<void(std::int64_t point, Score)>& revise);
  /// Near a score's residuals, the log-likelihood falls by half of the weighted sum of squares.
  [[nodiscard]] const ResidualLayout& layout() const { return layout_; }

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
  [[nodiscard]] Score score(Misfit::Residuals residuals) const;
  [[nodiscard]] std::vector<double> weights(const Misfit::Residuals& residuals) const;
  void judge_pilot(const ReadOutputs& read);

  const Domain& domain_;
  ResidualLayout layout_;
  // As `catch_up` left it. A point that ends may change the current one, in the midst of a round.
  std::shared_ptr<const Misfit> laid_out_;
  std::optional<Pilot> pilot_;
  std::optional<Experiments> experiments_;
  std::optional<Objective> misfit_;
  double sigma_ = 1;
};

}  // namespace chronofleet::detail
