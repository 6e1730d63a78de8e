#include <fmt/format.h>

#include <chronofleet/report.hpp>
#include <chronofleet/run.hpp>

#include "api/registry.hpp"
#include "core/interruption.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "exec/cores.hpp"
#include "report/format.hpp"
#include "store/writer.hpp"
#include "study/plan/differences.hpp"
#include "study/plan/study_table.hpp"
#include "study/session.hpp"
#include "study/study_folder.hpp"
#include "study/workflow_kind.hpp"
#include "workflows/common/experiments.hpp"

namespace chronofleet {
namespace detail {
namespace {

namespace fs = std::filesystem;

// A study that is refused before it has a result makes way, or its correction would be refused as
// another study. Only what is quickly made again is deleted.
void clear_for_correction(StudyFolder& folder, const Monitor& monitor) {
  if (!folder.holds_study()) return folder.discard();
  bool any_complete = false;
  double seconds = 0;
  StoreReader(folder.folder().pinned()).scan(false, [&](const Row& row) {
    any_complete = any_complete || (!row.pending && row.trial.status == Status::complete);
    seconds += row.trial.seconds;
  });
  if (any_complete) return;
  constexpr double seconds_worth_keeping = 10;
  if (seconds < seconds_worth_keeping && !folder.holds_trial_files()) return folder.discard();
  const fs::path aside = folder.set_aside();
  if (monitor.message)
    monitor.message(fmt::format("What the trials left is in {}.", short_path(aside)));
}

std::optional<std::int64_t>& budget_of(Study& study) {
  return std::visit([](auto& options) -> std::optional<std::int64_t>& { return options.trials; },
                    study.workflow);
}

// `given` is the study before `complete_plan`.
void keep_stored_choices(Plan& plan, Study given, const Study& stored) {
  if (given.workflow.index() != stored.workflow.index()) return;
  plan.kind().keep_choices(given, stored);
  std::swap(plan.study, given);
  try {
    complete_plan(plan);
  } catch (const InputError&) {
    plan.study = std::move(given);  // The choices do not suit it, so it is another study.
  }
}

// Those of the file and the flags hold, but may undo what was given to `resume`.
void note_run_options(const Study& given, const Study& stored, const Monitor& monitor) {
  const Table now = to_table(given).at("run").table();
  const Table before = to_table(stored).at("run").table();
  std::vector<std::string> changed;
  for (const auto& [name, value] : before) {
    const Value* own = now.find(name);
    if (name != "workers" && name != "ray" && name != "max_time" &&
        (own == nullptr || *own != value))
      changed.push_back(fmt::format("{} = {}", name, to_json(value)));
  }
  if (monitor.message && !changed.empty()) {
    monitor.message(fmt::format("It last ran with {}. The run options given now replace that.",
                                join_words(changed)));
  }
}

std::function<void()> reporter(const Folder& folder) {
  return [&folder] { write_report(folder.pinned()); };
}

Result continue_same(const Study& given, Plan plan, const Folder& own, const StartOptions& options,
                     const Monitor& monitor) {
  const fs::path folder = own.path();
  Plan stored = stored_plan(StoreReader(own.pinned()), folder, registry());
  keep_stored_choices(plan, given, stored.study);
  plan.converts_cells = stored.converts_cells;
  plan.reused = stored.reused;
  plan.cautions = stored.cautions;
  plan.draws_unconverged = stored.draws_unconverged;
  plan.provenance = stored.provenance;
  if (plan.study.note.empty()) plan.study.note = stored.study.note;
  if (const std::vector<std::string> differing = differences(stored, plan); !differing.empty()) {
    throw InputError(
        fmt::format("{0} holds another study: it differs in {1:.300}. Choose another folder, or go "
                    "on with that one as it was: chronofleet resume {0}",
                    short_path(folder), join_words(differing)));
  }
  if (!options.resume) {
    throw InputError(
        fmt::format("{} already holds this study. Add --resume (resume=True) to continue it, or "
                    "choose another folder.",
                    short_path(folder)));
  }
  // It may have been extended since the file was written.
  if (const auto kept = budget_of(stored.study); kept > budget_of(plan.study)) {
    budget_of(plan.study) = kept;
    if (monitor.message) {
      monitor.message(
          fmt::format("It keeps its budget of {}. Only `resume` with --trials lowers that.",
                      counted(kept.value_or(0), "trial")));
    }
  }
  note_run_options(plan.study, stored.study, monitor);
  return run_session(std::move(plan), own,
                     {.retry = options.retry, .accept_model_change = options.accept_model_change},
                     true, monitor, reporter(own));
}

Result start(const Study& study, const StartOptions& options, const Monitor& monitor) {
  Plan plan = read_plan(study, registry());
  const Study given = plan.study;
  complete_plan(plan);
  StudyFolder folder(plan, options);
  const Folder& own = folder.folder();
  if (folder.holds_study()) return continue_same(given, std::move(plan), own, options, monitor);
  try {
    create_store(own.pinned(), to_meta(plan, own.path()));
    return run_session(std::move(plan), own, {}, true, monitor, reporter(own));
  } catch (const InputError&) {
    clear_for_correction(folder, monitor);
    throw;
  }
}

Result go_on(const fs::path& dir, const ResumeOptions& options, const Monitor& monitor) {
  // Before the lock, which would leave a file in a folder that is not ours.
  (void)StoreReader(dir);
  const Folder folder(dir);
  const FolderLock lock(folder.pinned());
  Plan plan = stored_plan(StoreReader(folder.pinned()), folder.path(), registry());
  if (options.model) {
    plan.study.model = *options.model;
    plan.code_source.reset();
  } else if (options.accept_model_change && !plan.study.model.pickle.empty() && monitor.message) {
    monitor.message(
        "Code from a script or notebook is stored with the study, so edits to it do not count. "
        "To use them, call cf.resume(dir, model=your_function, ...).");
  }
  if (options.accept_model_change) read_model_errors(plan);
  plan.study.outside_searcher = options.outside_searcher;
  plan.study.outside_metric = options.outside_metric;
  Table overrides = options.run;
  if (overrides.contains("seed"))
    throw InputError("seed", "a study keeps its seed. Start a new one to change it.");
  if (options.trials) overrides.set("trials", *options.trials);
  // A cluster's number of workers would swamp one machine.
  if (!plan.last_ray.empty() && !overrides.contains("ray") &&
      static_cast<double>(plan.study.run.workers.value_or(0)) > usable_cores())
    plan.study.run.workers.reset();
  plan.study = with_overrides(plan.study, overrides);
  check_run_options(plan.study.run);

  return run_session(std::move(plan), folder, options, options.model || options.accept_model_change,
                     monitor, reporter(folder));
}

Result interruptibly(const Monitor& monitor, const std::function<Result()>& action) {
  // Enough for the summary and the report of most studies.
  constexpr double seconds_to_conclude = 3;
  try {
    const InterruptionScope scope(monitor.interrupted, seconds_to_conclude);
    return action();
  } catch (const Interruption&) {
    throw Interrupted();
  }
}

}  // namespace
}  // namespace detail

Result run(const Study& study, const StartOptions& options, const Monitor& monitor) {
  using namespace detail;
  return interruptibly(monitor, [&] {
    return located(study.source, [&] { return start(study, options, monitor); });
  });
}

Result resume(const std::filesystem::path& dir, const ResumeOptions& options,
              const Monitor& monitor) {
  return detail::interruptibly(monitor, [&] { return detail::go_on(dir, options, monitor); });
}

}  // namespace chronofleet
