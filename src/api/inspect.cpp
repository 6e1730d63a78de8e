#include <fmt/format.h>
#include <unistd.h>

#include <chronofleet/inspect.hpp>
#include <chronofleet/result.hpp>
#include <cmath>

#include "analysis/comparison.hpp"
#include "api/registry.hpp"
#include "api/scratch_folder.hpp"
#include "core/declared.hpp"
#include "core/names.hpp"
#include "exec/models/native_model.hpp"
#include "report/format.hpp"
#include "search/history.hpp"
#include "store/attempt_files.hpp"
#include "study/plan/study_table.hpp"
#include "study/reuse/examples.hpp"
#include "study/step_check.hpp"
#include "study/study_folder.hpp"
#include "study/workers.hpp"
#include "study/workflow.hpp"

namespace chronofleet {
namespace detail {
namespace {

namespace fs = std::filesystem;

std::uint32_t seed_of(const Study& study, std::int64_t number) {
  return trial_seed(static_cast<std::uint64_t>(study.seed), number);
}

TrialRecord evaluate_study(Study study, const Config& values) {
  study.directory = fs::absolute(study.directory.empty() ? "." : study.directory);
  for (const auto& [name, value] : values) {
    study.parameters.set(name, fixed(value));
    study.source.lines.set("parameters." + name, 0);
  }
  const Domain domain(study.parameters);
  // It is made only if the model writes there, so its name must be ours alone.
  const fs::path folder = timed_folder("eval") += fmt::format("-{}", getpid());
  const auto executor = start_lone_worker(study, {.trials_folder = folder, .foreground = true});
  // No workflow adds its parameters here.
  check_declared(study.parameters, executor->card()->info.parameters, "model");
  return run_once(*executor,
                  {0, seed_of(study, 0), domain.config(Point(domain.dimensions(), 0.5))});
}

class Checker {
 public:
  explicit Checker(const Study& study) : plan_(make_plan(study)) {}

  Checkup check() {
    if (make_workflow(plan_, {})->budget() == 0)
      return {{}, {"It trains on stored trials, so its model is not run."}};
    take_code(plan_);
    executor_ = start_lone_worker(plan_.study, {.trials_folder = scratch_.path()});
    plan_.model = executor_->card()->info;
    plan_.model_loaded = true;
    workflow_ = make_workflow(plan_, {});
    const Job job{0, seed_of(plan_.study, 0), typical_config()};
    Checkup checkup{run(job)};
    TrialRecord& first = checkup.trial;
    if (first.status == Status::complete) workflow_->assess(first);
    if (first.status != Status::complete) {
      workflow_->explain_failures();
      return checkup;
    }

    const TrialRecord again = run(job);
    const auto drift = compare(first, again);
    checkup.findings.push_back(
        drift ? fmt::format("Not repeatable: with the same parameters and seed, {}. Smaller "
                            "effects are noise. "
                            "Seed the model from the trial's seed, and keep no state between runs.",
                            *drift)
              : "Repeatable: a second run gives the same outputs.");
    if (const auto scatter =
            drift ? std::nullopt : compare(first, run({0, seed_of(plan_.study, 1), job.config}))) {
      checkup.findings.push_back(
          fmt::format("Random: with another seed, {}. Smaller effects are noise.", *scatter));
    }
    const auto rerun = [&](const Config& config) { return run({0, job.seed, config}); };
    for (std::string& finding : check_step(plan_, first, workflow_->outputs_used(), rerun))
      checkup.findings.push_back(std::move(finding));
    const RunOptions& options = plan_.study.run;
    // A cluster is not contacted, so its size is unknown.
    const auto workers =
        std::min({options.ray.empty() || options.workers ? worker_count(options) : 1,
                  workflow_->concurrency(), static_cast<std::size_t>(workflow_->budget())});
    checkup.findings.push_back(
        fmt::format("Cost: {} a trial, so about {} for {} on {}.", duration(again.seconds),
                    duration(again.seconds * std::ceil(static_cast<double>(workflow_->budget()) /
                                                       static_cast<double>(workers))),
                    counted(workflow_->budget(), "trial"),
                    counted(static_cast<std::int64_t>(workers), "worker")));
    return checkup;
  }

 private:
  TrialRecord run(const Job& job) {
    fs::remove_all(scratch_.path() / job.folder());
    return run_once(*executor_, job);
  }

  Config typical_config() {
    const Domain& domain = workflow_->domain();
    if (workflow_->has_listed_points()) {
      for (std::int64_t number = 0; number < workflow_->budget(); ++number) {
        if (Config config = workflow_->ask(number)->config; domain.violated(config) == nullptr)
          return config;
      }
    } else {
      Random random(0, 0);
      const Point middle = domain.snap(Point(domain.dimensions(), 0.5));
      const auto point =
          domain.feasible(middle)
              ? middle
              : draw_point(domain, random, [&](const Point& p) { return domain.feasible(p); });
      if (point) return workflow_->as_first_trial(domain.config(*point));
    }
    throw no_feasible_point();
  }

  [[nodiscard]] std::optional<std::string> compare(const TrialRecord& first,
                                                   const TrialRecord& second) const {
    return describe_change(first, second, workflow_->outputs_used());
  }

  Plan plan_;
  ScratchFolder scratch_;
  std::unique_ptr<Executor> executor_;
  std::unique_ptr<Workflow> workflow_;
};

}  // namespace
}  // namespace detail

Named<ModelInfo> built_in_models() {
  Named<ModelInfo> models;
  for (const std::string& name : detail::built_in_names()) {
    models.set(name, detail::start_lone_worker({.model = name, .directory = "/"})->card()->info);
  }
  return models;
}

TrialRecord evaluate(const Study& study, const Config& values) {
  return detail::located(study.source, [&] { return detail::evaluate_study(study, values); });
}

Checkup check(const Study& study) {
  return detail::located(study.source, [&] { return detail::Checker(study).check(); });
}

Replay replay(const std::filesystem::path& dir, std::int64_t number) {
  using namespace detail;
  const TrialRecord recorded = Result{dir, {}}.trial(number);
  const fs::path folder = fs::canonical(dir);
  const Plan plan = stored_plan(folder);
  const auto workflow = make_workflow(plan, {});
  if (workflow->domain().violated(recorded.params) != nullptr) return {recorded, recorded};
  Job job = Job::repeating(recorded);
  job.judged = recorded.status == Status::pruned;

  const auto executor =
      start_lone_worker(plan.study, {.trials_folder = folder / replays_folder, .foreground = true});
  AttemptFiles files(folder / replays_folder, folder / replays_folder / earlier_folder, {Run()});
  files.make_way(number);
  // It stops where the scheduler stopped it.
  executor->judge_reports([&, count = std::size_t{0}](std::int64_t, const Report&) mutable {
    return ++count >= recorded.reports.size();
  });
  const Table parts = parts_of(*executor->card(), plan);
  const ModelVersion version(StoreReader(folder), &parts, plan.study.directory);
  Replay result{.recorded = recorded,
                .repeated = run_once(*executor, job),
                .model_changed = version.fingerprint() != recorded.fingerprint};
  TrialRecord& repeated = result.repeated;
  if (repeated.status == Status::complete) {
    files.discard_earlier(number);
    workflow->assess(repeated);
  }
  if (repeated.status !=
      (recorded.status == Status::outdated ? Status::complete : recorded.status)) {
    result.differences.push_back(fmt::format("it was {} and is now {}", to_string(recorded.status),
                                             to_string(repeated.status)));
  } else {
    for (const Change& change : compare_outputs(recorded.outputs, repeated.outputs))
      result.differences.push_back(change.words);
  }
  return result;
}

}  // namespace chronofleet
