#include "study/step_check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chronofleet/inspect.hpp>
#include <chronofleet/result.hpp>

#include "api/registry.hpp"
#include "api/scratch_folder.hpp"
#include "core/interruption.hpp"
#include "core/names.hpp"
#include "core/thinning.hpp"
#include "report/causes.hpp"
#include "report/format.hpp"
#include "study/ledger.hpp"
#include "study/step_effects.hpp"
#include "study/workers.hpp"
#include "study/workflow_kind.hpp"

namespace chronofleet {
namespace detail {
namespace {

class StepChecker {
 public:
  StepChecker(const std::filesystem::path& dir, std::string named)
      : result_(load(dir)),
        store_(dir),
        plan_(stored_plan(dir)),
        ledger_(plan_, store_),
        named_(std::move(named)) {}

  StepCheck check() {
    for (const std::int64_t number : telling_trials()) {
      trials_.push_back({store_.row(number).value().trial});
      steps_.push_back(step_of(trials_.back().recorded));
      runs_.push_back({trials_.back().recorded.outputs});
      check_.trials.push_back(number);
    }
    if (trials_.empty())
      throw InputError("the study has no answer to check. Resume it, or loosen its limits.");
    check_.step = steps_.front().name;
    check_.values = {steps_.front().value};
    start_workers();
    double slowest = 0;
    while (check_.effects.empty() && check_.values.size() <= SolverStep::most_halvings &&
           (check_.values.size() < 3 || slowest <= SolverStep::patience_seconds))
      slowest = refine();
    if (check_.effects.empty()) weigh();
    check_.survives = std::ranges::all_of(check_.effects, &StepEffect::survives);
    check_.text = describe();
    return check_;
  }

 private:
  [[nodiscard]] std::vector<std::int64_t> telling_trials() const {
    constexpr std::size_t few = 4;
    std::vector<std::int64_t> all = ledger_.workflow->telling_trials();
    if (!all.empty()) return all;
    const Answer answer = plan_.kind().answer(result_.summary, nullptr);
    all = answer.winners;
    if (all.empty() && answer.usable) {
      store_.scan(false, [&all](const Row& row) {
        if (!row.pending && row.trial.status == Status::complete) all.push_back(row.trial.number);
      });
    }
    return evenly_thinned(all, few);
  }

  [[nodiscard]] SolverStep step_of(const TrialRecord& trial) const {
    if (auto step = find_step(plan_, trial.params, named_); step && step->value.number() > 0)
      return *step;
    std::vector<std::string> names = trial.params.names();
    for (const ParameterInfo& parameter : plan_.model.parameters) {
      if (!trial.params.contains(parameter.name)) names.push_back(parameter.name);
    }
    throw InputError(
        "step", fmt::format("the study has no {}. The step must be among its parameters, fixed or "
                            "not; name it with --step (step=...). {}",
                            named_.empty() ? "parameter with a usual name for a step"
                                           : "positive number named '" + named_ + "'",
                            suggest(named_, names)));
  }

  void start_workers() {
    Study study = plan_.study;
    study.run.timeout = study.run.timeout
                            ? std::optional(*study.run.timeout * (2 << SolverStep::most_halvings))
                            : std::nullopt;
    study.run.workers.reset();
    executor_ =
        start_lone_worker(study, {.trials_folder = scratch_.path(),
                                  .count = std::min(worker_count(study.run), trials_.size())});
    const Table parts = parts_of(*executor_->card(), plan_);
    if (const ModelVersion version(store_, &parts, study.directory); !version.changes_by_itself()) {
      throw ModelChangedError(fmt::format(
          "the model has changed since this study ran, which would pass for the step's doing: see "
          "{:.300}. Undo that, or resume the study with --accept-model-change.",
          join_words(version.changes())));
    }
  }

  // Runs every trial at the next step. Returns the seconds that the slowest took.
  double refine() {
    for (std::size_t i = 0; i < trials_.size(); ++i) {
      Job job = Job::repeating(trials_[i].recorded);
      steps_[i].refine();
      job.config.set(steps_[i].name, steps_[i].value);
      std::filesystem::remove_all(scratch_.path() / job.folder());
      executor_->submit(std::move(job));
    }
    check_.values.push_back(steps_.front().value);
    double slowest = 0;
    for (std::size_t ended = 0; ended < trials_.size();) {
      check_interruption();
      for (Attempt& attempt : executor_->poll(0.1)) {
        ++ended;
        TrialRecord& run = attempt.trial;
        const auto i = static_cast<std::size_t>(std::ranges::find(check_.trials, run.number) -
                                                check_.trials.begin());
        slowest = std::max(slowest, run.seconds);
        if (run.status != Status::complete) {
          check_.effects.push_back(
              {fmt::format("trial {}", run.number), 0, 0, false,
               fmt::format("With {}, trial {} is {}: {:.300}", steps_[i].words(), run.number,
                           to_string(run.status), cause_of(run.error, run.log))});
        } else if (attempt.seen.unread.contains(check_.step)) {
          throw InputError(
              "step",
              fmt::format(
                  "the model never reads '{}'. Name the parameter that it takes its step from.",
                  check_.step));
        }
        runs_[i].push_back(std::move(run.outputs));
      }
    }
    return slowest;
  }

  void weigh() {
    for (std::size_t i = 0; RefinedTrial& trial : trials_) {
      trial.convergence = step_convergence(runs_[i]);
      trial.finer = runs_[i++].back();
      for (const StepConvergence& found : trial.convergence) {
        if (found.limit) trial.finer.set(found.output, *found.limit);
      }
    }
    check_.effects = ledger_.workflow->step_effects(store_, trials_);
    if (!check_.effects.empty()) return;
    check_.effects = number_effects(store_, trials_);
    std::ranges::move(history_effects(trials_), std::back_inserter(check_.effects));
  }

  [[nodiscard]] std::string describe() const {
    std::vector<std::string> values;
    values.reserve(check_.values.size());
    for (const Value& value : check_.values) values.push_back(brief(value));
    std::vector<std::vector<std::string>> rows;
    rows.reserve(check_.effects.size());
    for (const StepEffect& effect : check_.effects)
      rows.push_back({effect.survives ? "ok" : "NO", effect.words});
    std::vector<std::string> unsteady;
    const std::vector<std::string> used = ledger_.workflow->outputs_used();
    for (const RefinedTrial& trial : trials_) {
      for (const StepConvergence& found : trial.convergence) {
        if (!found.order && found.error > 0.01 && std::ranges::count(unsteady, found.output) == 0 &&
            (used.empty() || std::ranges::count(used, found.output) > 0))
          unsteady.push_back(found.output);
      }
    }
    return fmt::format(
        "{} {} ran again, with {} going from {} to {}.\n{}{}{}\n",
        trials_.size() > 1 ? "Trials" : "Trial", fmt::join(check_.trials, ", "), check_.step,
        values.front(), join_words({values.begin() + 1, values.end()}), aligned(rows),
        unsteady.empty() ? ""
                         : fmt::format("There is no steady convergence in {:.300}, so a still "
                                       "finer step may differ again.\n",
                                       join_words(unsteady)),
        check_.survives ? "The answer survives these steps."
                        : fmt::format("The answer does NOT survive a finer step. Run the study "
                                      "again with {} = {}, and check that.",
                                      check_.step, values.back()));
  }

  Result result_;
  StoreReader store_;
  Plan plan_;
  Ledger ledger_;
  std::string named_;
  ScratchFolder scratch_;
  std::unique_ptr<Executor> executor_;
  StepCheck check_;
  RefinedTrials trials_;
  // For each of those: its step, and its outputs at each so far.
  std::vector<SolverStep> steps_;
  std::vector<std::vector<Outputs>> runs_;
};

}  // namespace
}  // namespace detail

StepCheck check(const std::filesystem::path& dir, const std::string& step) {
  return detail::StepChecker(dir, step).check();
}

}  // namespace chronofleet
