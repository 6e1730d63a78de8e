#pragma once

#include <chronofleet/inspect.hpp>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/step_convergence.hpp"
#include "core/domain.hpp"
#include "study/plan/plan.hpp"

namespace chronofleet::detail {

inline constexpr std::int64_t most_trials = 100'000'000;

/// In the note that `started` gets, if the trial was chosen with results that no longer hold. Such
/// trials come first, and a search starts afresh after them.
inline constexpr const char* superseded_key = "superseded";

/// How many points of `size` trials each have such a trial.
[[nodiscard]] inline std::int64_t superseded_points(const Plan& plan, std::int64_t size) {
  return (plan.versions.superseded + size - 1) / size;
}

struct Candidate {
  Config config;
  /// Stored with the trial. The entries of its table "labels" become columns of the export.
  Table note{};
  /// Shared by trials that evaluate one candidate together. Unset: the trial's number.
  std::optional<std::int64_t> point{};
  /// Trials with the same stream get the same seed. Unset: the trial's number.
  std::optional<std::int64_t> stream{};
};

/// Those of a complete trial that the workflow has been told of, from the store.
using ReadOutputs = std::function<Outputs(std::int64_t number)>;

/// `store` must outlive the result.
[[nodiscard]] inline ReadOutputs outputs_in(const StoreReader& store) {
  return [&store](std::int64_t number) { return store.row(number).value().trial.outputs; };
}

/// A complete trial that `check` has run again at finer steps.
struct RefinedTrial {
  TrialRecord recorded;
  /// Those of the finest step, with each number extrapolated to a step of 0 if it converges.
  Outputs finer{};
  std::vector<StepConvergence> convergence{};
};
using RefinedTrials = std::vector<RefinedTrial>;

/// What to run, and what to make of it. The loop drives it the same way for new trials and for
/// those that it reads back, so a workflow keeps nothing that the stored trials do not give.
class Workflow {
 public:
  virtual ~Workflow() = default;

  [[nodiscard]] virtual const Domain& domain() const = 0;
  [[nodiscard]] virtual std::int64_t budget() const = 0;
  /// Writes the defaults that it chose into the study, so that nothing later can change them.
  virtual void pin_defaults(Study& study) const = 0;
  /// The most trials that are worth running at once.
  [[nodiscard]] virtual std::size_t concurrency() const {
    return std::numeric_limits<std::size_t>::max();
  }
  /// Trials to ask for at once, and then wait for, to be reproducible. 0 if it always is.
  [[nodiscard]] virtual std::size_t batch() const { return 0; }
  /// True if `ended` reads the arrays among the outputs.
  [[nodiscard]] virtual bool reads_arrays() const { return false; }

  /// The outputs that the answer rests on. Empty if that is all of them.
  [[nodiscard]] virtual std::vector<std::string> outputs_used() const { return {}; }

  /// In a few words, for the user.
  [[nodiscard]] virtual std::string method() const = 0;
  /// True if running trials must wait for `should_stop` at each report.
  [[nodiscard]] virtual bool prunes() const { return false; }

  /// True if its points are given one by one, so that the middle of the space may not be one.
  [[nodiscard]] virtual bool has_listed_points() const { return false; }
  /// The names in such points, which [parameters] need not have.
  [[nodiscard]] virtual std::vector<std::string> listed_parameters() const { return {}; }
  /// The free parameters of `check`'s run, with whatever else trial 0 would be given.
  [[nodiscard]] virtual Config as_first_trial(Config config) const { return config; }

  /// Throws InputError if the study can be read here, but not continued.
  virtual void check_can_ask() const {}
  /// Adds to `chosen` the runs of an earlier study with which this one is to begin. `rows` are
  /// those that ended there with this study's fixed values, in order. A row's note is kept.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): an override moves from the rows.
  virtual void reuse(const Plan& /*source*/, std::vector<Row> /*rows*/,
                     std::vector<Row>& /*chosen*/) {}
  /// True if any other trial may take an earlier run with the same parameters, whatever its seed.
  [[nodiscard]] virtual bool reuses_equal_runs() const { return false; }

  /// Before each `ask`, and before the answer. A workflow that has learnt how to judge trials
  /// better judges the earlier ones again here, since it does not keep their outputs.
  virtual void catch_up(const ReadOutputs& /*read*/, bool /*asking*/) {}
  /// Empty if there is nothing to try until another trial ends.
  virtual std::optional<Candidate> ask(std::int64_t number) = 0;
  /// The stop reason if `ask` has nothing, and nothing runs.
  [[nodiscard]] virtual std::string why_done() const;
  /// Once for each trial, in order.
  virtual void started(const Config& config, const Table& note) = 0;
  virtual bool should_stop(const TrialRecord& /*running*/, const Report& /*report*/) {
    return false;
  }
  /// Sets a complete trial's objective, or fails it. Throws InputError if the fault is the study's.
  virtual void assess(TrialRecord& /*trial*/) {}
  /// Once for each trial, in any order.
  virtual void ended(const TrialRecord& /*trial*/) {}
  /// After `ended`, for a new trial only: adds to its note what cannot be worked out again.
  virtual void annotate(const TrialRecord& /*trial*/, Table& /*note*/) {}
  /// Throws InputError if it was the study's fault that no trial is complete.
  virtual void explain_failures() const {}

  [[nodiscard]] virtual std::optional<double> best() const { return std::nullopt; }
  /// Adds the workflow's own keys, and warnings in plain words.
  virtual void summarise(const StoreReader& store, Table& summary, List& warnings) const = 0;
  /// The contents of its kind's `answer_file`. Empty if there is no answer yet.
  [[nodiscard]] virtual std::string file_contents(const StoreReader& /*store*/) const { return {}; }
  /// Equally likely values of the parameters that vary, if its answer is a distribution of them.
  [[nodiscard]] virtual std::vector<Config> posterior() const { return {}; }

  /// The complete trials that show best whether the answer survives a finer step. Empty: its
  /// winners, or else any few.
  [[nodiscard]] virtual std::vector<std::int64_t> telling_trials() const { return {}; }
  /// What those show. Empty: each output's change is set beside its scatter.
  [[nodiscard]] virtual std::vector<StepEffect> step_effects(
      const StoreReader& /*store*/, const RefinedTrials& /*trials*/) const {
    return {};
  }
};

/// By `WorkflowKind::make`. Throws InputError, also for parameters that the model does not declare.
[[nodiscard]] std::unique_ptr<Workflow> make_workflow(const Plan& plan,
                                                      const std::vector<Run>& runs);

[[nodiscard]] std::vector<std::string> declared_outputs(const ModelInfo& model);

[[nodiscard]] InputError no_feasible_point();

/// Throws InputError unless a budget of trials is within limits.
std::int64_t checked_budget(const std::string& key, std::int64_t trials);

}  // namespace chronofleet::detail
