#include <fmt/format.h>

#include <chronofleet/run.hpp>

#include "core/names.hpp"
#include "exec/cores.hpp"
#include "report/format.hpp"
#include "store/writer.hpp"
#include "study/session.hpp"
#include "study/study_folder.hpp"
#include "study/study_table.hpp"
#include "study/workflow.hpp"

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
  StoreReader(folder.path()).scan(false, [&](const Row& row) {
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

Result continue_same(const Study& given, Plan plan, const fs::path& folder,
                     const StartOptions& options, const Monitor& monitor) {
  Plan stored = stored_plan(StoreReader(folder), folder);
  keep_pinned(given, stored.study, plan.study);
  if (const std::vector<std::string> differing = differences(stored, plan); !differing.empty()) {
    throw InputError(fmt::format(
        "{} holds another study: it differs in {:.300}. Choose another folder, or delete that one.",
        short_path(folder), join_words(differing)));
  }
  if (!options.resume) {
    throw InputError(
        fmt::format("{} already holds this study. Add --resume (resume=True) to continue it, or "
                    "choose another folder.",
                    short_path(folder)));
  }
  // It may have been extended since the file was written.
  budget_of(plan.study) = std::max(budget_of(plan.study), budget_of(stored.study));
  return run_session(std::move(plan), folder,
                     {.retry = options.retry, .accept_model_change = options.accept_model_change},
                     monitor);
}

Result start(const Study& study, const StartOptions& options, const Monitor& monitor) {
  Plan plan = make_plan(study);
  StudyFolder folder(study, options);
  if (folder.holds_study())
    return continue_same(study, std::move(plan), folder.path(), options, monitor);
  try {
    create_store(folder.path(), to_meta(plan, folder.path()));
    return run_session(std::move(plan), folder.path(), {}, monitor);
  } catch (const InputError&) {
    clear_for_correction(folder, monitor);
    throw;
  }
}

}  // namespace
}  // namespace detail

Result run(const Study& study, const StartOptions& options, const Monitor& monitor) {
  return detail::located(study.source, [&] { return detail::start(study, options, monitor); });
}

Result resume(const std::filesystem::path& dir, const ResumeOptions& options,
              const Monitor& monitor) {
  using namespace detail;
  (void)StoreReader(
      dir);  // Before the lock, which would leave a file in a folder that is not ours.
  const std::filesystem::path folder = std::filesystem::canonical(dir);
  const FolderLock lock(folder);
  Plan plan = stored_plan(StoreReader(folder), folder);
  if (options.model) {
    plan.study.model = *options.model;
  } else if (options.accept_model_change && !plan.study.model.pickle.empty() && monitor.message) {
    monitor.message(
        "Code from a script or notebook is stored with the study, so edits to it do not count. "
        "To use them, call cf.resume(dir, model=your_function, ...).");
  }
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

  return run_session(std::move(plan), folder, options, monitor);
}

}  // namespace chronofleet
