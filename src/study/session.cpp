#include "study/session.hpp"

#include <fmt/format.h>
#include <unistd.h>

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

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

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
    const auto [budget, useful] = preview(*store, runs);
    if (budget == 0) {
      store.reset();
      return run_without_trials(runs);
    }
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
    auto executor = start_workers(plan_.study, most, folder_, waiting);
    if (!executor) return stopped_while_loading(out_of_time() ? "max_time" : "interrupted");
    if (!plan_.study.run.ray.empty())
      wanted = std::clamp(executor->capacity(), std::size_t{1}, wanted);
    const std::size_t workers = std::min(most, wanted);
    plan_.model = executor->card()->info;
    const Run run{.started = started_,
                  .seconds = elapsed(),
                  .version = version(),
                  .budget = budget,
                  .workers = static_cast<std::int64_t>(workers),
                  .fingerprint = executor->card()->fingerprint};
    std::vector<Run> with_this = runs;
    with_this.push_back(run);
    // Before anything is written, since what the model declares may refuse the study.
    auto workflow = make_workflow(plan_, with_this);
    if (!runs.empty() && runs.back().budget > 0)
      check_model(runs.back().fingerprint, run.fingerprint);

    // The journal's mode can change only while no other connection is open.
    store.reset();
    StoreWriter writer(folder_, run, to_meta(plan_, folder_), options_.retry);
    fs::remove(folder_ / summary_file);
    remove_report(folder_);
    Ledger ledger(plan_, std::move(workflow), StoreReader(folder_));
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

  // The budget and the useful workers, which are needed before the model is loaded.
  [[nodiscard]] std::pair<std::int64_t, std::size_t> preview(const StoreReader& store,
                                                             const std::vector<Run>& runs) const {
    const auto workflow = make_workflow(plan_, runs);
    check_budget(store, workflow->budget());
    workflow->check_can_ask();
    return {workflow->budget(), useful_workers(*workflow)};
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

}  // namespace

Result run_session(Plan plan, fs::path folder, const ResumeOptions& options,
                   const Monitor& monitor) {
  return Session(std::move(plan), std::move(folder), options, monitor).run();
}

}  // namespace chronofleet::detail
