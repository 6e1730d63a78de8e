#include "study/loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/clock.hpp"
#include "core/names.hpp"
#include "core/random.hpp"
#include "core/secrets.hpp"
#include "exec/checkpoint.hpp"
#include "report/causes.hpp"
#include "store/attempt_files.hpp"
#include "study/control_files.hpp"
#include "study/stragglers.hpp"
#include "study/study_folder.hpp"
#include "study/triage.hpp"

namespace chronofleet::detail {
namespace {

constexpr double tick_seconds = 0.05;
constexpr std::int64_t failures_to_stop = 10;
// Or one design that fails in every run of its ensemble would stop a study.
constexpr std::size_t failed_points_to_stop = 5;
// In the note of a trial that may run again: when its attempt ended, by this machine's clock.
constexpr const char* ended_key = "attempt_ended";

std::string describe_breakdown(const TrialRecord& control) {
  return fmt::format(
      "This machine cannot run the model at present: trial {}, which was complete, now fails too "
      "({:.500}).",
      control.number,
      control.status == Status::complete ? "outputs are missing"
                                         : cause_of(control.error, control.log));
}

class Loop {
 public:
  Loop(Ledger& ledger, Executor& executor, ModelVersion& version, StoreWriter& writer,
       const Monitor& monitor, const LoopOptions& options)
      : ledger_(ledger),
        workflow_(*ledger.workflow),
        study_(ledger.plan.study),
        executor_(executor),
        writer_(writer),
        monitor_(monitor),
        options_(options),
        batch_(study_.run.reproducible ? workflow_.batch() : 0),
        version_(version),
        ended_before_(ledger.tally.ended()),
        files_(options.folder / trials_folder, options.folder / earlier_folder, options.runs),
        control_files_(options.folder / trials_folder),
        triage_({.count = [this](Row& row) { count(row); },
                 .store = [this](const Row& row) { writer_.put({row}); },
                 .run_again = [this](Row row, bool fresh) { run_again(std::move(row), fresh); }},
                workflow_.budget(), workflow_.batch() > 0, !study_.outside_searcher),
        stragglers_(study_.run.timeout),
        spoiled_(options.spoiled) {
    executor.judge_reports([this](std::int64_t number, const Report& report) {
      return workflow_.should_stop(running_.at(number).row.trial, report);
    });
  }

  Stop run() {
    for (const Row& row : ledger_.doubted) failed_before_.insert(row.trial.number);
    triage_.take_over(std::exchange(ledger_.doubted, {}), ledger_.complete, options_.restarted);
    Stop stop{run_until_stopped()};
    triage_.give_up();
    if (const auto& control = triage_.breakdown()) stop.evidence = describe_breakdown(*control);
    if (stop.reason == "model_changed")
      stop.evidence =
          fmt::format("The model changed while the study ran: see {:.300}.", join_words(edited_));
    writer_.flush();
    announce();
    if (stop.reason.empty()) {
      if (misled_) start_afresh();
      stop.restart = misled_ ? Triage::Restart::to_rerun : triage_.restart();
      return stop;
    }
    if (monitor_.progress) monitor_.progress(progress(true));
    while (!interrupted() && options_.landmark.in_place() && !executor_.wind_down())
      (void)executor_.poll(tick_seconds);
    return stop;
  }

 private:
  struct Running {
    Row row;
    /// By the clock of the triage.
    std::int64_t began = 0;
  };

  // Empty for a restart.
  std::string run_until_stopped() {
    while (!interrupted()) {
      const bool out_of_time = options_.deadline && steady_seconds() >= *options_.deadline;
      if (out_of_time || draining()) {
        take_back_waiting();
      } else {
        start_control(false);
        fill();
        if (running_.empty() && !can_start()) start_control(true);
      }
      const bool busy = !running_.empty() || control_;
      executor_.expect(running_.size() + (control_ ? 1 : 0) + (out_of_time ? 0 : unstarted()));
      if (exhausted_ && interrupted()) break;
      if (!busy && draining()) return {};
      if (!busy && ledger_.pending.empty() && !can_ask() && (triage_.settled() || out_of_time))
        return exhausted_ ? workflow_.why_done() : "finished";
      if (!busy && out_of_time) return "max_time";
      const bool waits = busy || triage_.paused() || executor_.slots() == 0;
      std::vector<Attempt> ended = executor_.poll(waits ? tick_seconds : 0);
      if (has_moved(ended)) return "moved";
      for (Attempt& attempt : vetted(std::move(ended))) {
        // The signal that interrupts us may be what killed the trial.
        if (!is_failure(attempt.trial.status) || !interrupted()) collect(std::move(attempt));
      }
      if (!edited_.empty() && (running_.size() + (control_ ? 1 : 0) == suspect_.size() ||
                               !version_.may_be_written(edited_)))
        return "model_changed";
      if (triage_.breakdown()) return "machine";
      if (failing_throughout()) {
        // Failures come back sooner than results, so a trial that still runs may yet complete.
        take_back_waiting();
        if (running_.empty()) return "failures";
      }
      announce();
      report();
      for (const std::string& message : stragglers_.find(executor_)) {
        if (monitor_.message) monitor_.message(message);
      }
    }
    return "interrupted";
  }

  // Even a complete trial may have lost its files with the folder's name. For a quick one that has
  // none, looking would take as long as the trial.
  [[nodiscard]] bool has_moved(const std::vector<Attempt>& ended) {
    constexpr double seconds_between_looks = 1e-3;
    const auto needs_no_folder = [](const Attempt& attempt) {
      return attempt.trial.status == Status::complete && !attempt.seen.used_folder;
    };
    const double now = steady_seconds();
    if (now < next_look_ && std::ranges::all_of(ended, needs_no_folder)) return false;
    next_look_ = now + seconds_between_looks;
    return !options_.landmark.in_place();
  }

  [[nodiscard]] bool draining() const {
    return misled_ || triage_.restart() != Triage::Restart::none || !edited_.empty();
  }

  // Holds back the attempts of workers that have seen a file change. A trial that is still running
  // may yet show that the model itself writes it.
  std::vector<Attempt> vetted(std::vector<Attempt> ended) {
    std::vector<Attempt> sound;
    for (Attempt& attempt : ended) {
      const std::vector<std::string> differing = version_.hear(attempt.seen.parts);
      std::ranges::copy_if(differing, std::back_inserter(edited_), [this](const auto& name) {
        return std::ranges::count(edited_, name) == 0;
      });
      const bool tainted = std::ranges::any_of(suspect_, [&attempt](const Attempt& other) {
        return other.trial.worker == attempt.trial.worker;
      });
      (tainted || !differing.empty() ? suspect_ : sound).push_back(std::move(attempt));
    }
    std::erase_if(edited_, [this](const std::string& name) { return version_.is_output(name); });
    if (edited_.empty()) {
      std::ranges::move(suspect_, std::back_inserter(sound));
      suspect_.clear();
    }
    return sound;
  }

  // A reproducible search must not rest on failures that were the machine's, and has lost little.
  [[nodiscard]] bool was_misled_from_the_start() const {
    const auto batch = static_cast<std::int64_t>(batch_);
    return batch > 0 && failed_before_.contains(0) && ledger_.next_number > batch &&
           ledger_.tally.count(Status::complete) <= batch &&
           ledger_.tally.count(Status::outdated) == 0 && !study_.outside_searcher;
  }

  void start_afresh() {
    for (std::int64_t number = 0; number < ledger_.next_number; ++number) files_.make_way(number);
    writer_.set_all_trials_aside();
  }

  [[nodiscard]] bool interrupted() {
    interrupted_ = interrupted_ || (monitor_.interrupted && monitor_.interrupted());
    return interrupted_;
  }
  [[nodiscard]] bool can_ask() const {
    return !exhausted_ && ledger_.next_number < workflow_.budget();
  }

  [[nodiscard]] std::size_t unstarted() const {
    return ledger_.pending.size() +
           static_cast<std::size_t>(workflow_.budget() - ledger_.next_number);
  }

  // A search that has not been told of a failure takes its trial to be running still.
  [[nodiscard]] std::size_t outstanding() const {
    return running_.size() + (workflow_.batch() > 0 ? triage_.held() : 0);
  }
  [[nodiscard]] bool may_propose() const {
    const std::size_t limit =
        std::min(std::max<std::size_t>(executor_.slots(), 1), workflow_.concurrency());
    return can_ask() && (workflow_.batch() == 0 || outstanding() < (batch_ > 0 ? 1 : limit));
  }
  [[nodiscard]] bool can_start() const {
    return !triage_.paused() && !failing_throughout() &&
           (!ledger_.pending.empty() || may_propose());
  }

  void fill() {
    const bool independent = workflow_.batch() == 0;
    const std::size_t limit =
        std::min(independent ? executor_.backlog() : executor_.slots(), workflow_.concurrency());
    // Bounded, since a long stretch of rejected points never fills a slot.
    for (int turns = 0; turns < 1000 && running_.size() + (control_ ? 1 : 0) < limit && can_start();
         ++turns) {
      if (ledger_.pending.empty()) propose(std::max<std::size_t>(batch_, 1));
      if (ledger_.pending.empty()) return;
      Row row = std::move(ledger_.pending.front());
      ledger_.pending.pop_front();
      start(std::move(row));
    }
  }

  void take_back_waiting() {
    for (const std::int64_t number : executor_.take_back_waiting()) {
      if (running_.contains(number)) {
        ledger_.pending.push_back(std::move(running_.extract(number).mapped().row));
      } else {
        control_.reset();
      }
    }
  }

  // A batch is stored whole, so that a resumed study never finds half of one.
  void propose(std::size_t count) {
    std::vector<Row> rows;
    std::optional<StoreReader> store;
    const ReadOutputs read = [&](std::int64_t number) {
      if (!store) {
        writer_.flush();
        store.emplace(options_.folder);
      }
      return outputs_in(*store)(number);
    };
    while (rows.size() < count && can_ask()) {
      const std::int64_t number = ledger_.next_number;
      workflow_.catch_up(read, true);
      auto candidate = workflow_.ask(number);
      exhausted_ = !candidate;
      if (exhausted_) break;
      workflow_.started(candidate->config, candidate->note);
      rows.push_back({.trial = {.number = number,
                                .point = candidate->point.value_or(number),
                                .seed = trial_seed(static_cast<std::uint64_t>(study_.seed),
                                                   candidate->stream.value_or(number)),
                                .params = std::move(candidate->config)},
                      .pending = true,
                      .note = std::move(candidate->note)});
      ledger_.pending.push_back(rows.back());
      ++ledger_.next_number;
    }
    if (!rows.empty()) writer_.put(std::move(rows));
  }

  void start(Row row) {
    TrialRecord& trial = row.trial;
    if (const Expression* constraint = workflow_.domain().violated(trial.params)) {
      trial.status = Status::rejected;
      trial.error = fmt::format("the constraint \"{}\" is not met", constraint->text());
      trial.started = calendar_seconds();
      return record(std::move(row));
    }
    if (options_.earlier != nullptr && options_.earlier->fill_in(row)) {
      trial.fingerprint = version_.fingerprint();
      if (Table files = version_.take_news(); !files.empty())
        row.note.set(files_key, std::move(files));
      if (trial.status == Status::complete) workflow_.assess(trial);
      return record(std::move(row));
    }
    const Value* ended = row.note.find(ended_key);
    files_.make_way(trial.number, ended != nullptr ? std::optional(ended->number()) : std::nullopt);
    row.note.erase(ended_key);
    Job job{trial.number, trial.seed, trial.params, workflow_.prunes()};
    job.resumable = true;
    if (const auto rerun = placements_.extract(trial.number))
      std::tie(job.failed_on, job.fresh) = rerun.mapped();
    executor_.submit(std::move(job));
    const std::int64_t number = trial.number;
    running_.emplace(number, Running{std::move(row), triage_.now()});
  }

  void start_control(bool idle) {
    if (mending_) return;
    auto job = triage_.next_control(idle && !control_, executor_.slots());
    const bool can_mend = idle ? triage_.settled() : machine_works_ && !triage_.paused();
    if (!job && !control_ && !spoiled_.empty() && can_mend) {
      job = std::move(spoiled_.back());
      spoiled_.pop_back();
      mending_ = true;
    }
    if (!job) return;
    control_files_.begin(job->number);
    control_ = {*job, triage_.now()};
    executor_.submit(std::move(*job));
  }

  void end_control(const Attempt& attempt) {
    const auto [job, began] = *std::exchange(control_, {});
    const bool mending = std::exchange(mending_, false);
    machine_works_ = attempt.trial.status == Status::complete;
    const bool spoiled = !machine_works_ && !mending;
    std::erase_if(spoiled_, [&job](const Job& other) { return other.number == job.number; });
    if (spoiled) spoiled_.push_back(job);
    control_files_.end(job.number, spoiled);
    if (!mending) triage_.control_ended(attempt, began);
  }

  void collect(Attempt attempt) {
    TrialRecord& trial = attempt.trial;
    secrets_.redact(trial.error);
    secrets_.redact(trial.log);
    if (!running_.contains(trial.number)) return end_control(attempt);
    auto [row, began] = std::move(running_.extract(trial.number).mapped());
    trial.point = row.trial.point;
    trial.attempt = row.trial.attempt;
    // A worker sends back only the parameters that it worked out itself.
    for (const auto& [name, value] : std::exchange(trial.params, row.trial.params))
      trial.params.set(name, value);
    trial.fingerprint = version_.fingerprint();
    note_observations(std::move(attempt.seen.unread), row.note);
    if (trial.status == Status::complete) workflow_.assess(trial);
    if (trial.status != Status::complete) row.note.set(ended_key, calendar_seconds());
    machine_works_ = trial.status == Status::complete;
    if (machine_works_ && failed_before_.contains(trial.number) && was_misled_from_the_start())
      misled_ = true;

    // A trial that is reopened by hand gets its retries afresh.
    if (is_failure(trial.status) && trial.attempt % (study_.run.retries + 1) != 0 &&
        !attempt.machine_fault) {
      ++row.trial.attempt;
      writer_.put({Row{.trial = std::move(trial), .note = row.note}, row});
      return ledger_.pending.push_front(std::move(row));
    }
    row.trial = std::move(trial);
    row.pending = false;
    if (is_failure(row.trial.status)) {
      note_fruitless(row.trial);
      return triage_.failed(std::move(row), attempt.machine_fault);
    }
    const std::int64_t number = row.trial.number;
    // What came before a checkpoint was not written again.
    if (row.trial.status == Status::complete && !row.trial.continued)
      files_.discard_earlier(number);
    stragglers_.add(row.trial);
    triage_.passed(row.trial, began);
    record(std::move(row));
    if (attempt.seen.used_checkpoint) discard_checkpoint(number);
  }

  void discard_checkpoint(std::int64_t number) {
    writer_.flush();
    std::error_code ignored;
    std::filesystem::remove_all(checkpoint_shelf(options_.folder / trials_folder, number), ignored);
  }

  void note_observations(Table unread, Table& note) {
    // An earlier attempt has stored its own.
    note.erase(files_key);
    note.erase(UnreadParameters::key);
    if (Table files = version_.take_news(); !files.empty()) note.set(files_key, std::move(files));
    if (!unread.empty()) note.set(UnreadParameters::key, std::move(unread));
  }

  void record(Row row) {
    row.pending = false;
    count(row);
    std::vector<Row> rows;
    rows.push_back(std::move(row));
    writer_.put(std::move(rows));
  }

  // The row is stored next.
  void count(Row& row) {
    exhausted_ = false;  // A searcher may have been waiting for this result.
    workflow_.ended(row.trial);
    workflow_.annotate(row.trial, row.note);
    ledger_.count(row);
    const bool is_news =
        !is_failure(row.trial.status) || !failed_before_.contains(row.trial.number);
    if (monitor_.ended && is_news) unannounced_.emplace_back(writer_.queued() + 1, row.trial);
  }

  void run_again(Row row, bool fresh) {
    const TrialRecord& trial = row.trial;
    placements_[trial.number] = {failed_before_.contains(trial.number) ? -1 : trial.worker, fresh};
    row.pending = true;
    writer_.put({row});
    ledger_.pending.push_back({.trial = {.number = trial.number,
                                         .point = trial.point,
                                         .attempt = trial.attempt,
                                         .seed = trial.seed,
                                         .params = trial.params},
                               .pending = true,
                               .note = std::move(row.note)});
    if (fresh) std::ranges::rotate(ledger_.pending, ledger_.pending.end() - 1);
  }

  void note_fruitless(const TrialRecord& trial) {
    if (ledger_.tally.count(Status::complete) > 0) return;
    fruitless_.add(trial);
    if (failed_points_.size() < failed_points_to_stop) failed_points_.insert(trial.point);
  }

  [[nodiscard]] std::int64_t ended() const {
    return ledger_.tally.ended() + static_cast<std::int64_t>(triage_.held());
  }

  [[nodiscard]] bool failing_throughout() const {
    return options_.stop_on_failures && ledger_.tally.count(Status::complete) == 0 &&
           fruitless_.failures() >= failures_to_stop &&
           failed_points_.size() >= failed_points_to_stop && fruitless_.kinds_of_failure() == 1 &&
           ended() < workflow_.budget();
  }

  [[nodiscard]] Progress progress(bool last) const {
    Progress now{.ended = ended(),
                 .budget = workflow_.budget(),
                 .failures = ledger_.tally.failures() + static_cast<std::int64_t>(triage_.held()),
                 .best = workflow_.best(),
                 .last = last};
    if (now.ended > ended_before_ && !last) {
      now.seconds_left = (steady_seconds() - start_) * static_cast<double>(now.budget - now.ended) /
                         static_cast<double>(now.ended - ended_before_);
    }
    return now;
  }

  void announce() {
    for (; !unannounced_.empty() && unannounced_.front().first <= writer_.durable();
         unannounced_.pop_front()) {
      monitor_.ended(unannounced_.front().second);
    }
  }

  // Each report is held back until the trials that it counts are on disk.
  void report() {
    if (steady_seconds() < next_report_ || writer_.durable() < held_until_) return;
    next_report_ = steady_seconds() + 2 * tick_seconds;
    if (held_ && monitor_.progress) monitor_.progress(*held_);
    held_ = progress(false);
    held_until_ = writer_.queued();
  }

  Ledger& ledger_;
  Workflow& workflow_;
  const Study& study_;
  Executor& executor_;
  StoreWriter& writer_;
  const Monitor& monitor_;
  const LoopOptions& options_;
  std::size_t batch_;
  ModelVersion& version_;
  // The parts of the model that a worker found changed.
  std::vector<std::string> edited_;
  std::vector<Attempt> suspect_;
  std::int64_t ended_before_;
  double start_ = steady_seconds();

  Secrets secrets_;
  AttemptFiles files_;
  ControlFiles control_files_;
  Triage triage_;
  Stragglers stragglers_;

  std::unordered_map<std::int64_t, Running> running_;
  // The control that is running, and when it began.
  std::optional<std::pair<Job, std::int64_t>> control_;
  std::vector<Job> spoiled_;
  // That control is of a spoiled trial, and tells the triage nothing.
  bool mending_ = false;
  // The latest attempt was complete.
  bool machine_works_ = false;
  bool misled_ = false;
  // For pending trials whose failure was void: their jobs' `failed_on` and `fresh`.
  std::unordered_map<std::int64_t, std::pair<std::int64_t, bool>> placements_;
  // Trials whose failure an earlier run has announced.
  std::set<std::int64_t> failed_before_;
  bool exhausted_ = false;
  bool interrupted_ = false;
  // This run's failures, until the study has a complete one.
  Tally fruitless_;
  std::set<std::int64_t> failed_points_;
  // Each with the count of the writer's calls at which it is on disk.
  std::deque<std::pair<std::uint64_t, TrialRecord>> unannounced_;
  double next_look_ = 0;
  double next_report_ = 0;
  std::optional<Progress> held_;
  std::uint64_t held_until_ = 0;
};

}  // namespace

Stop run_loop(Ledger& ledger, Executor& executor, ModelVersion& version, StoreWriter& writer,
              const Monitor& monitor, const LoopOptions& options) {
  return Loop(ledger, executor, version, writer, monitor, options).run();
}

}  // namespace chronofleet::detail
