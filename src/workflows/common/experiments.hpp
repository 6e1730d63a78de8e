#pragma once

#include "workflows/common/groups.hpp"
#include "workflows/common/invariant_arrays.hpp"
#include "workflows/common/scoring.hpp"
#include "workflows/common/targets.hpp"

namespace chronofleet::detail {

/// What a fit's own table gives, as if it were one experiment.
[[nodiscard]] Experiment as_experiment(const auto& options) {
  return {.targets = options.targets,
          .data = options.data,
          .sigma = options.sigma,
          .along = options.along,
          .window = options.window,
          .time_shift = options.time_shift,
          .offsets = options.offsets,
          .loss = options.loss,
          .noise_model = options.noise_model,
          .keep_outliers = options.keep_outliers};
}

/// Sets the plan's `model_errors`, if its model is a surrogate.
void read_model_errors(Plan& plan);
/// Throws InputError if the trial's model called a surrogate, whose error then cannot be followed.
void refuse_inner_surrogate(const TrialRecord& trial);

/// The tests that a model is fitted to: the study's `experiments`, or its `targets` or `data` as a
/// single one. Each point runs them all, as the members of a group.
class Experiments {
 public:
  /// `plan` and `domain` must outlive it. Throws InputError.
  Experiments(const Plan& plan, const Experiment& own, const std::vector<Experiment>& listed,
              Rule rule, const Domain& domain);

  /// False if the study has no `experiments`.
  [[nodiscard]] bool named() const { return !name(0).empty(); }
  [[nodiscard]] std::size_t size() const { return tests_.size(); }
  [[nodiscard]] const std::string& name(std::size_t index) const {
    return tests_[index].measured.given.name;
  }
  /// Gives the candidate the conditions of that experiment.
  void prepare(std::size_t index, Candidate& candidate) const;

  /// Sets a complete trial's objective, or fails it. With several experiments, that is the sum of
  /// its own squared residuals. Throws InputError if the fault is the study's.
  void assess(std::size_t index, TrialRecord& trial);
  /// Throws InputError if trials failed in a way that may be the study's fault.
  void explain_failures() const;

  /// Once for each trial. Gives the point's residuals if this was its last trial to end. They are
  /// empty if any of its trials failed.
  std::optional<Misfit::Residuals> ended(const Groups& groups, const TrialRecord& trial);
  /// Scores the points that were matched to the data in a way that later runs have shown wrong.
  void match_again(const ReadOutputs& read, const Scoring::Visit& visit);

  /// Null until the model's outputs are known for every experiment.
  [[nodiscard]] const Scoring* scoring() const { return scoring_ ? &*scoring_ : nullptr; }
  [[nodiscard]] Scoring* scoring() { return scoring_ ? &*scoring_ : nullptr; }
  [[nodiscard]] std::vector<std::string> outputs_used() const;
  /// Adds what is amiss with the data, or with an experiment that never ran to its end.
  void warn(List& warnings) const;

 private:
  struct Test {
    Config conditions;
    Measurements measured;
    /// Null until the model's outputs are known.
    std::shared_ptr<const Recording> recording{};
    std::vector<std::string> warnings{};
    InvariantArrays invariants{};
    bool any_complete = false;
    /// Of its first trial that failed.
    std::optional<std::int64_t> first_failure{};
  };
  // A complete trial. Its screening holds only if `recording` is still its test's.
  struct Screened {
    std::shared_ptr<const Recording> recording{};
    Scoring::Member member{};
  };

  void add(const std::string& key, Experiment experiment, const Experiment& shared);
  [[nodiscard]] std::vector<Measurements::File> files_under(const std::string& key) const;
  void check_conditions(const Test& test) const;
  [[nodiscard]] static Returned returned_to(const Test& test, Returned returned);
  void learn_from(Test& test, const TrialRecord& trial);
  [[nodiscard]] Binding first_binding(const Test& test, Returned returned,
                                      const Outputs& outputs) const;
  void bind(Test& test, Binding binding);
  void check_noise() const;
  void check_offsets() const;
  [[nodiscard]] static Screened screen_trial(const Test& test, const Outputs& outputs);

  const Plan& plan_;
  std::string key_;
  Rule rule_;
  const Domain& domain_;
  std::vector<Test> tests_;
  std::optional<Scoring> scoring_;
  // From `assess`, for `ended`, with the trial's number.
  std::optional<std::pair<std::int64_t, Screened>> latest_;
  Gathering<std::optional<Screened>> gathering_;
  // Complete points that `scoring_` lacks.
  std::map<std::int64_t, Point> unmatched_;
  std::optional<InputError> suspicion_;
};

/// A summary's "best" for this point. With named experiments, its outputs are by experiment.
[[nodiscard]] Table describe_point(const StoreReader& store, const Groups& groups,
                                   const Experiments* experiments, std::int64_t point,
                                   double objective);

}  // namespace chronofleet::detail
