#include "study/session.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <chronofleet/text.hpp>
#include <cmath>

#include "core/clock.hpp"
#include "core/interruption.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "exec/checkpoint.hpp"
#include "exec/cores.hpp"
#include "report/format.hpp"
#include "study/control_files.hpp"
#include "study/loop.hpp"
#include "study/plan/study_table.hpp"
#include "study/provenance.hpp"
#include "study/report/live_report.hpp"
#include "study/report/report_file.hpp"
#include "study/reuse/examples.hpp"
#include "study/reuse/older_trials.hpp"
#include "study/study_folder.hpp"
#include "study/workers.hpp"
#include "study/workflow_kind.hpp"

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

class Session {
 public:
  Session(Plan plan, const Folder& folder, const ResumeOptions& options, bool named_model,
          const Monitor& monitor, std::function<void()> write_report)
      : plan_(std::move(plan)),
        folder_(folder),
        options_(options),
        named_model_(named_model),
        monitor_(monitor),
        write_report_(std::move(write_report)),
        held_store_(open((folder / store_file).c_str(), O_PATH | O_CLOEXEC)) {
    struct stat status{};
    fstat(held_store_.get(), &status);
    landmark_ = {folder.path() / store_file, status.st_dev, status.st_ino};
  }

  Result run() {
    try {
      Result result = run_unless_interrupted();
      require_store();
      result.dir = folder_.path();
      return result;
    } catch (const std::exception&) {
      require_store();
      if (landmark_.in_place()) throw;
    }
    // Such as a worker that was killed while it loaded.
    return outline("moved");
  }

 private:
  // Whatever else went wrong follows from this.
  void require_store() const {
    if (Landmark{folder_ / store_file, landmark_.device, landmark_.inode}.in_place()) return;
    throw StoreError(fmt::format(
        "the study has stopped, because its folder is gone: {} was removed or replaced while it "
        "ran. If you have a copy of the folder, resume that.",
        landmark_.path));
  }

  Result run_unless_interrupted() {
    try {
      Result result = run_trials();
      // Only now, so that the report can use the memory that the ledger had.
      // The report reads the trials again, and shows the study as it is stored.
      plan_.study.outside_metric.reset();
      plan_.study.outside_searcher.reset();
      plan_.study.run.ray.clear();
      plan_.study.run.max_time.reset();
      if (figures_)
        try_report([&] { write_last_report(plan_, result, folder_, std::move(*figures_)); });
      return result;
    } catch (const Interruption&) {
      return outline("interrupted");
    }
  }

  Result run_trials() {
    if (std::ranges::count(options_.retry, Status::complete) > 0) {
      throw InputError(
          "retry",
          "complete trials are never replaced. Use replay to run one again, or start a new study.");
    }
    const TrialsLink link(folder_, landmark_);
    std::optional<StoreReader> store(folder_.pinned());
    const std::vector<Run> runs = store->runs();
    if (!runs.empty()) store->check_whole();
    plan_.versions = Versions::stored_in(*store);
    std::vector<Row> reused = store->row(0) ? std::vector<Row>() : choose_earlier_runs(plan_);
    const std::size_t useful = preview(*store, runs);
    const std::int64_t budget = budget_;
    if (const std::string reason = why_done(*store, runs); !reason.empty()) {
      ModelVersion model(*store, nullptr, plan_.study.directory);
      store.reset();
      return run_without_trials(model, reason);
    }
    take_code(plan_);
    std::size_t wanted = worker_count(plan_.study.run);
    const std::size_t most = std::min({wanted, useful, static_cast<std::size_t>(budget)});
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
    auto executor = start_workers(plan_.study, most, folder_, landmark_, waiting);
    if (!executor) {
      plan_.last_ray = plan_.study.run.ray;  // For the command that continues it.
      return outline(out_of_time() ? "max_time" : "interrupted");
    }
    if (!plan_.study.run.ray.empty())
      wanted = std::clamp(executor->capacity(), std::size_t{1}, wanted);
    const std::size_t workers = std::min(most, wanted);
    plan_.model = executor->card()->info;
    plan_.model_loaded = true;
    note_provenance(plan_, *executor->card());
    const Run run{.started = started_,
                  .seconds = elapsed(),
                  .version = version(),
                  .budget = budget,
                  .workers = static_cast<std::int64_t>(workers),
                  .fingerprint = parts_of(*executor->card(), plan_)};
    std::vector<Run> with_this = runs;
    with_this.push_back(run);
    // Before anything is written, since what the model declares may refuse the study.
    auto workflow = make_workflow(plan_, with_this);
    ModelVersion model(*store, &run.fingerprint, plan_.study.directory);
    check_model(model, model.changes_by_itself());
    // Another library's searcher is to hear of each trial once, from the loop's own ledger.
    const auto searcher = std::exchange(plan_.study.outside_searcher, {});
    const Revision revision =
        OlderTrials(plan_, *store, model, *executor, monitor_).revise(options_.retry);
    plan_.study.outside_searcher = searcher;
    if (std::ranges::count(revision.holds, false, &Named<bool>::Entry::value) > 0 &&
        std::ranges::count(options_.retry, Status::outdated) == 0)
      check_model(model);
    const bool restarts = model.versions().superseded != plan_.versions.superseded;
    plan_.versions = model.versions();
    if (restarts) workflow = make_workflow(plan_, with_this);

    EarlierRuns earlier(plan_, *store, model, workflow->reuses_equal_runs());
    // The journal's mode can change only while no other connection is open.
    store.reset();
    return as_run(run, revision, [&](StoreWriter& writer) {
      if (!reused.empty()) {
        writer.put(std::move(reused));
        writer.flush();
      }
      std::optional<Ledger> ledger(std::in_place, plan_, std::move(workflow), reader());
      announce(*ledger, workers, wanted);
      plan_.last_ray = plan_.study.run.ray;
      const bool overruled =
          !runs.empty() && runs.back().stop_reason == "failures" && options_.retry.empty();
      const ControlFiles control_files(folder_ / trials_folder);
      LoopOptions options{.folder = folder_.pinned(),
                          .landmark = landmark_,
                          .runs = with_this,
                          .earlier = earlier.empty() ? nullptr : &earlier,
                          .deadline = deadline,
                          .stop_on_failures = !overruled};
      Stop stop;
      while (true) {
        options.spoiled = spoiled_trials(control_files);
        stop = run_reported(*ledger, *executor, model, writer, options);
        if (stop.restart == Triage::Restart::none) break;
        options.restarted = stop.restart;
        ledger.emplace(plan_, make_workflow(plan_, with_this), reader());
      }
      executor.reset();
      require_store();
      control_files.tidy();
      rmdir((folder_ / trials_folder / checkpoints_folder).c_str());
      rmdir((folder_ / trials_folder).c_str());  // If no trial wrote a file.
      if (!stop.evidence.empty()) {
        // Now, since a full disk may leave no room for the summary.
        if (monitor_.message) monitor_.message(stop.evidence);
        plan_.study.outside_searcher.reset();
        ledger.emplace(plan_, reader());
      }
      const Tally& tally = ledger->tally;
      if (tally.count(Status::complete) + tally.count(Status::outdated) == 0 &&
          stop.reason != "interrupted" && stop.reason != "moved" && stop.reason != "model_changed")
        ledger->workflow->explain_failures();
      return conclude(*ledger, writer, stop);
    });
  }

  Stop run_reported(Ledger& ledger, Executor& executor, ModelVersion& model, StoreWriter& writer,
                    const LoopOptions& options) const {
    LiveReport report(write_report_);
    Monitor monitor = monitor_;
    monitor.progress = [&](const Progress& progress) {
      report.follow(progress);
      if (monitor_.progress) monitor_.progress(progress);
    };
    return run_loop(ledger, executor, model, writer, monitor, options);
  }

  [[nodiscard]] std::vector<Job> spoiled_trials(const ControlFiles& files) const {
    std::vector<Job> jobs;
    for (const std::int64_t number : files.spoiled()) {
      const auto row = reader().row(number);
      if (row && !row->pending && row->trial.status == Status::complete) {
        jobs.push_back(Triage::Completed(row->trial).job);
      } else {
        files.end(number, false);  // A full disk kept it from being stored, so it runs anyway.
      }
    }
    return jobs;
  }

  // Sets the budget and returns the useful workers, which are needed before the model is loaded.
  [[nodiscard]] std::size_t preview(const StoreReader& store, const std::vector<Run>& runs) {
    const auto workflow = make_workflow(plan_, runs);
    budget_ = workflow->budget();
    check_budget(store, budget_);
    workflow->check_can_ask();
    return useful_workers(*workflow);
  }

  // The stop reason if there is no cause to load the model, which may be someone else's code.
  [[nodiscard]] std::string why_done(const StoreReader& store, const std::vector<Run>& runs) const {
    if (budget_ == 0) return "finished";
    const auto has_any = [&store](Status status) {
      return status == Status::outdated || store.count(status) > 0;
    };
    if (named_model_ || runs.empty() || store.has_open_trials() ||
        std::ranges::any_of(options_.retry, has_any))
      return {};
    if (store.row(budget_ - 1)) return "finished";
    const Run& last = runs.back();
    const bool early = last.stop_reason == "exhausted" || last.stop_reason == "none_found" ||
                       last.stop_reason == "precision";
    return early && last.budget == budget_ && !plan_.study.outside_searcher ? last.stop_reason : "";
  }

  Result run_without_trials(ModelVersion& model, const std::string& reason) {
    plan_.study.run.ray.clear();
    if (!named_model_) plan_.study.outside_metric.reset();  // The notes have its values.
    const Run run{.started = started_,
                  .seconds = elapsed(),
                  .version = version(),
                  .budget = budget_,
                  .fingerprint = model.parts()};
    check_model(model);
    plan_.versions = model.versions();
    return as_run(run, {}, [&](StoreWriter& writer) {
      return conclude(Ledger(plan_, reader()), writer, {reason});
    });
  }

  Result as_run(const Run& run, const Revision& revision,
                const std::function<Result(StoreWriter&)>& work) {
    StoreWriter writer(folder_.pinned(), run,
                       to_meta(plan_, fs::path(landmark_.path).parent_path()), revision);
    fs::remove(folder_ / summary_file);
    remove_report(folder_.pinned());
    try {
      return work(writer);
    } catch (const Interruption&) {
      writer.finish("interrupted", elapsed(), "");
      throw;
    }
  }

  Result conclude(const Ledger& ledger, StoreWriter& writer, const Stop& stop) {
    Table table = ledger.summarise(reader(), stop.reason, earlier_seconds() + elapsed());
    if (!stop.evidence.empty()) {
      List warnings = table.at("warnings").list();
      warnings.insert(warnings.begin(), stop.evidence);
      table.set("warnings", std::move(warnings));
    }
    const std::string summary = to_json(table, 2) + "\n";
    const std::string answer = ledger.workflow->file_contents(reader());
    require_store();
    if (!answer.empty()) replace_file(folder_ / plan_.kind().answer_file(), answer);
    writer.finish(stop.reason, elapsed(), summary);
    replace_file(folder_ / summary_file, summary);
    Result result{folder_.path(), parse_json(summary).table(), reader().begun()};
    try_report([&] {
      const auto workflow = [&ledger]() -> const Workflow& { return *ledger.workflow; };
      figures_ = plan_.kind().figures({plan_, folder_.pinned(), result.summary, workflow});
    });
    return result;
  }

  [[nodiscard]] Result outline(const char* reason) const {
    const StoreReader store = reader();
    return {folder_.path(),
            outline_summary(plan_, budget_, store, reason, earlier_seconds() + elapsed()),
            store.begun()};
  }

  [[nodiscard]] StoreReader reader() const { return StoreReader(folder_.pinned()); }

  [[nodiscard]] double earlier_seconds() const {
    double seconds = 0;
    for (const Run& run : reader().runs()) seconds += run.started != started_ ? run.seconds : 0;
    return seconds;
  }

  // The study is safe by now, whatever becomes of its report.
  void try_report(const std::function<void()>& step) const {
    try {
      step();
    } catch (const Interruption&) {
      if (monitor_.message)
        monitor_.message("The study is stored. `chronofleet report` writes its report.");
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

  static void check_budget(const StoreReader& store, std::int64_t budget) {
    if (store.row(budget)) {
      throw InputError(fmt::format(
          "the study already has more than {}. 'trials' counts them all, so give a larger number.",
          counted(budget, "trial")));
    }
  }

  void check_model(const ModelVersion& model, bool excused = false) const {
    const std::vector<std::string>& changed = model.changes();
    if (changed.empty() || excused || options_.accept_model_change) return;
    throw ModelChangedError(
        fmt::format("the model has changed since this study last ran: see {:.300}. Start a new "
                    "study, or resume with --accept-model-change (accept_model_change=True) to "
                    "go on with the old trials that still hold.",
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
        run.ray.empty() ? "" : " of Ray", short_path(folder_.path())));
    if (plan_.reused > done)
      monitor_.message(
          fmt::format("The first {} are earlier runs, which cost nothing.", plan_.reused));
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
  const Folder& folder_;
  const ResumeOptions& options_;
  bool named_model_;
  const Monitor& monitor_;
  std::function<void()> write_report_;
  // Keeps the landmark's number from being given to another file.
  Descriptor held_store_;
  Landmark landmark_;
  std::int64_t budget_ = 0;
  double start_ = steady_seconds();
  double started_ = calendar_seconds();
  // Set once the run has ended and is to have a report.
  std::optional<Figures> figures_;
};

}  // namespace

Result run_session(Plan plan, const Folder& folder, const ResumeOptions& options, bool named_model,
                   const Monitor& monitor, std::function<void()> write_report) {
  return Session(std::move(plan), folder, options, named_model, monitor, std::move(write_report))
      .run();
}

}  // namespace chronofleet::detail
