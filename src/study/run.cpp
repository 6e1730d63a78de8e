#include <fmt/format.h>
#include <unistd.h>

#include <chronofleet/run.hpp>
#include <chronofleet/text.hpp>
#include <cmath>

#include "core/clock.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "exec/cores.hpp"
#include "exec/fingerprint.hpp"
#include "report/format.hpp"
#include "study/loop.hpp"
#include "study/report/report_file.hpp"
#include "study/study_folder.hpp"
#include "study/study_table.hpp"
#include "study/workers.hpp"

namespace chronofleet {
namespace detail {
namespace {

namespace fs = std::filesystem;

// One run of a study whose store exists and whose folder we have locked.
class Session {
 public:
  Session(Plan plan, fs::path folder, const ResumeOptions& options, const Monitor& monitor)
      : plan_(std::move(plan)), folder_(std::move(folder)), options_(options), monitor_(monitor) {}

  Result run() {
    Result result = run_trials();
    // Only now, so that the report can use the memory that the ledger had.
    if (figures_) try_report([&] { write_last_report(result, std::move(*figures_)); });
    return result;
  }

 private:
  Result run_trials() {
    if (std::ranges::count(options_.retry, Status::complete) > 0) {
      throw InputError(
          "retry",
          "complete trials are never replaced. Use replay to run one again, or start a new study.");
    }
    std::optional<StoreReader> store(folder_);
    const std::vector<Run> runs = store->runs();
    if (!runs.empty()) store->check_whole();
    const auto preview = make_workflow(plan_, runs);
    check_budget(*store, preview->budget());
    preview->check_can_ask();
    if (preview->budget() == 0) {
      store.reset();
      return run_without_trials(runs);
    }
    std::size_t wanted = worker_count(plan_.study.run);
    const std::size_t most =
        std::min({wanted, useful_workers(*preview), static_cast<std::size_t>(preview->budget())});
    const auto& max_time = plan_.study.run.max_time;
    const auto deadline = max_time ? std::optional(start_ + *max_time) : std::nullopt;
    // A cluster may never have room.
    const auto out_of_time = [&] {
      return !plan_.study.run.ray.empty() && deadline && steady_seconds() >= *deadline;
    };
    Monitor waiting = monitor_;
    waiting.interrupted = [&] {
      return (monitor_.interrupted && monitor_.interrupted()) || out_of_time();
    };
    auto executor = start_workers(plan_.study, most, folder_, waiting);
    if (!executor) return stopped_while_loading(out_of_time() ? "max_time" : "interrupted");
    if (!plan_.study.run.ray.empty())
      wanted = std::clamp(executor->capacity(), std::size_t{1}, wanted);
    const std::size_t workers = std::min(most, wanted);
    plan_.model = executor->card()->info;
    (void)make_workflow(plan_, runs);
    if (!runs.empty() && runs.back().budget > 0)
      check_model(runs.back().fingerprint, executor->card()->fingerprint);

    // The journal's mode can change only while no other connection is open.
    store.reset();
    StoreWriter writer(folder_,
                       {.started = started_,
                        .seconds = elapsed(),
                        .version = version(),
                        .budget = preview->budget(),
                        .workers = static_cast<std::int64_t>(workers),
                        .fingerprint = executor->card()->fingerprint},
                       to_meta(plan_, folder_), options_.retry);
    fs::remove(folder_ / summary_file);
    remove_report(folder_);
    Ledger ledger(plan_, StoreReader(folder_));
    announce(ledger, workers, wanted);
    plan_.last_ray = plan_.study.run.ray;

    const bool overruled =
        !runs.empty() && runs.back().stop_reason == "failures" && options_.retry.empty();
    const std::string reason = run_loop(ledger, *executor, writer, monitor_,
                                        {.trials_folder = folder_ / trials_folder,
                                         .deadline = deadline,
                                         .stop_on_failures = !overruled});
    executor.reset();
    rmdir((folder_ / trials_folder).c_str());  // If no trial wrote a file.
    if (ledger.tally.count(Status::complete) == 0 && reason != "interrupted")
      ledger.workflow->explain_failures();
    return conclude(ledger, writer, runs, reason);
  }

  // A surrogate of stored trials, for which no model is loaded.
  Result run_without_trials(const std::vector<Run>& runs) {
    plan_.study.run.ray.clear();
    StoreWriter writer(folder_, {.started = started_, .seconds = elapsed(), .version = version()},
                       to_meta(plan_, folder_), {});
    fs::remove(folder_ / summary_file);
    remove_report(folder_);
    return conclude(Ledger(plan_, StoreReader(folder_)), writer, runs, "finished");
  }

  Result conclude(const Ledger& ledger, StoreWriter& writer, const std::vector<Run>& runs,
                  const std::string& reason) {
    const double seconds = elapsed();
    double total = seconds;
    for (const Run& run : runs) total += run.seconds;
    const std::string summary =
        to_json(ledger.summarise(StoreReader(folder_), reason, total), 2) + "\n";
    if (const std::string answer = ledger.workflow->answer(StoreReader(folder_)); !answer.empty())
      replace_file(folder_ / answer_file(plan_.study), answer);
    writer.finish(reason, seconds, summary);
    replace_file(folder_ / summary_file, summary);
    // A report reads every trial, and Ctrl-C must not wait for that.
    constexpr std::int64_t most_read_in_a_hurry = 100'000;
    if (reason != "interrupted" || ledger.tally.ended() <= most_read_in_a_hurry)
      try_report([&] { figures_ = ledger.workflow->figures(StoreReader(folder_)); });
    return {folder_, parse_json(summary).table()};
  }

  // The study is safe by now, whatever becomes of its report.
  void try_report(const std::function<void()>& step) const {
    try {
      step();
    } catch (const std::exception& error) {
      if (monitor_.message)
        monitor_.message(fmt::format("The study is stored, but has no report: {}", error.what()));
    }
  }

  [[nodiscard]] double elapsed() const { return steady_seconds() - start_; }

  [[nodiscard]] std::size_t useful_workers(const Workflow& workflow) const {
    return plan_.study.run.reproducible && workflow.batch() > 0 ? workflow.batch()
                                                                : workflow.concurrency();
  }

  [[nodiscard]] Result stopped_while_loading(const char* reason) const {
    Result result = load(folder_);
    result.summary.set("stop_reason", reason);
    return result;
  }

  static void check_budget(const StoreReader& store, std::int64_t budget) {
    if (store.row(budget)) {
      throw InputError(fmt::format(
          "the study already has more than {}. 'trials' counts them all, so give a larger number.",
          counted(budget, "trial")));
    }
  }

  void check_model(const Table& before, const Table& now) const {
    const std::vector<std::string> changed = changed_parts(before, now);
    if (changed.empty() || options_.accept_model_change) return;
    throw ModelChangedError(
        fmt::format("the model has changed since this study last ran: see {:.300}. Start a new "
                    "study, or resume with --accept-model-change (accept_model_change=True) to "
                    "keep the old trials beside new ones.",
                    join_words(changed)));
  }

  void announce(const Ledger& ledger, std::size_t workers, std::size_t wanted) const {
    if (!monitor_.message) return;
    const std::int64_t budget = ledger.workflow->budget();
    const std::int64_t done = ledger.tally.ended();
    const RunOptions& run = plan_.study.run;
    monitor_.message(fmt::format(
        "{} ({}): {}{} on {}{}, in {}", workflow_name(plan_.study), ledger.workflow->method(),
        done > 0 ? fmt::format("the remaining {} of ", budget - done) : "",
        counted(budget, "trial"), counted(static_cast<std::int64_t>(workers), "worker"),
        run.ray.empty() ? "" : " of Ray", short_path(folder_)));
    if (run.ray.empty()) note_local_limits(wanted);
    if (const auto& lines = plan_.study.source.lines;
        lines.contains("parameters.seed") && !lines.contains("seed")) {
      monitor_.message(
          "'seed' is below [parameters], so it only goes to the model. The study's own seed "
          "belongs at the top of the file.");
    }
    if (useful_workers(*ledger.workflow) < wanted) {
      monitor_.message(fmt::format(
          "Not {} workers: the search learns from each round of trials, and needs enough rounds. "
          "A larger budget{} would use more.",
          wanted, run.reproducible ? ", without 'reproducible'," : ""));
    }
  }

  void note_local_limits(std::size_t wanted) const {
    const RunOptions& run = plan_.study.run;
    if (!plan_.last_ray.empty())
      monitor_.message(
          fmt::format("It last ran on Ray. To go back there, add --ray {}.", plan_.last_ray));
    if (run.cpus > std::ceil(usable_cores()))
      monitor_.message(fmt::format("A trial asks for {} cores, but this machine has {}.", run.cpus,
                                   usable_cores()));
    if (!run.resources.empty())
      monitor_.message("Only Ray has custom resources, so 'resources' limits nothing here.");
    if (std::cmp_greater(run.workers.value_or(0), wanted))
      monitor_.message(fmt::format("Not {} workers: no more fit on the GPUs.", *run.workers));
  }

  Plan plan_;
  fs::path folder_;
  const ResumeOptions& options_;
  const Monitor& monitor_;
  double start_ = steady_seconds();
  double started_ = calendar_seconds();
  // Set once the run has ended and is to have a report.
  std::optional<Table> figures_;
};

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

// What was left for us to choose, and chosen for the first budget, holds for a larger one.
void keep_choices(const Study& given, const Study& stored, Study& planned) {
  if (given.workflow.index() != stored.workflow.index()) return;
  std::visit(
      [&]<class Options>(Options& options) {
        const auto& asked = std::get<Options>(given.workflow);
        const auto& before = std::get<Options>(stored.workflow);
        constexpr bool robust = std::is_same_v<Options, RobustOptions>;
        if constexpr (robust || std::is_same_v<Options, OptimizeOptions>) {
          if (asked.search == "auto") options.search = before.search;
        }
        if constexpr (robust) {
          if (!asked.samples) options.samples = before.samples;
          if (!asked.check) options.check = before.check;
        }
      },
      planned.workflow);
}

Result continue_same(const Study& given, Plan plan, const fs::path& folder,
                     const StartOptions& options, const Monitor& monitor) {
  Plan stored = stored_plan(StoreReader(folder), folder);
  keep_choices(given, stored.study, plan.study);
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
  return Session(std::move(plan), folder,
                 {.retry = options.retry, .accept_model_change = options.accept_model_change},
                 monitor)
      .run();
}

Result start(const Study& study, const StartOptions& options, const Monitor& monitor) {
  Plan plan = make_plan(study);
  StudyFolder folder(study, options);
  if (folder.holds_study())
    return continue_same(study, std::move(plan), folder.path(), options, monitor);
  try {
    create_store(folder.path(), to_meta(plan, folder.path()));
    return Session(std::move(plan), folder.path(), {}, monitor).run();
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

  return Session(std::move(plan), folder, options, monitor).run();
}

}  // namespace chronofleet
