#include "study/loop.hpp"

#include <fmt/format.h>

#include <set>
#include <unordered_map>

#include "core/clock.hpp"
#include "core/random.hpp"
#include "exec/fingerprint.hpp"

namespace chronofleet::detail {
namespace {

constexpr double tick_seconds = 0.05;
constexpr std::int64_t failures_to_stop = 10;
// Or one design that fails in every run of its ensemble would stop a study.
constexpr std::size_t failed_points_to_stop = 5;

class Loop {
 public:
  Loop(Ledger& ledger, Executor& executor, StoreWriter& writer, const Monitor& monitor,
       const LoopOptions& options)
      : ledger_(ledger),
        workflow_(*ledger.workflow),
        study_(ledger.plan.study),
        executor_(executor),
        writer_(writer),
        monitor_(monitor),
        options_(options),
        batch_(study_.run.reproducible ? workflow_.batch() : 0),
        fingerprint_(digest(executor.card()->fingerprint)),
        ended_before_(ledger.tally.ended()) {
    for (const Row& row : ledger.pending) discard_files(row);
    executor.judge_reports([this](std::int64_t number, const Report& report) {
      return workflow_.should_stop(running_.at(number).trial, report);
    });
  }

  std::string run() {
    const std::string reason = run_until_stopped();
    writer_.flush();
    announce();
    if (monitor_.progress) monitor_.progress(progress(true));
    return reason;
  }

 private:
  std::string run_until_stopped() {
    while (!interrupted()) {
      const bool out_of_time = options_.deadline && steady_seconds() >= *options_.deadline;
      if (out_of_time) {
        for (const std::int64_t number : executor_.take_back_waiting())
          ledger_.pending.push_back(std::move(running_.extract(number).mapped()));
      } else {
        fill();
      }
      executor_.expect(running_.size() + (out_of_time ? 0 : unstarted()));
      if (exhausted_ && interrupted()) break;
      if (running_.empty() && ledger_.pending.empty() && !can_ask())
        return exhausted_ ? workflow_.why_done() : "finished";
      if (running_.empty() && out_of_time) return "max_time";
      for (TrialRecord& trial :
           executor_.poll(running_.empty() && executor_.slots() > 0 ? 0 : tick_seconds)) {
        // The signal that interrupts us may be what killed the trial.
        if (!is_failure(trial.status) || !interrupted()) collect(std::move(trial));
      }
      if (failing_throughout()) return "failures";
      announce();
      report();
    }
    return "interrupted";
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

  void fill() {
    const bool independent = workflow_.batch() == 0;
    const std::size_t limit =
        std::min(independent ? executor_.backlog() : executor_.slots(), workflow_.concurrency());
    // Bounded, since a long stretch of rejected points never fills a slot.
    for (int turns = 0; turns < 1000 && running_.size() < limit; ++turns) {
      if (ledger_.pending.empty() && (batch_ == 0 || running_.empty()))
        propose(std::max<std::size_t>(batch_, 1));
      if (ledger_.pending.empty()) return;
      Row row = std::move(ledger_.pending.front());
      ledger_.pending.pop_front();
      start(std::move(row));
    }
  }

  // A batch is stored whole, so that a resumed study never finds half of one.
  void propose(std::size_t count) {
    std::vector<Row> rows;
    while (rows.size() < count && can_ask()) {
      const std::int64_t number = ledger_.next_number;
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
    executor_.submit({trial.number, trial.seed, trial.params, workflow_.prunes()});
    running_.emplace(trial.number, std::move(row));
  }

  void collect(TrialRecord trial) {
    Row row = std::move(running_.extract(trial.number).mapped());
    trial.point = row.trial.point;
    trial.attempt = row.trial.attempt;
    // A worker sends back only the parameters that it worked out itself.
    for (const auto& [name, value] : std::exchange(trial.params, row.trial.params))
      trial.params.set(name, value);
    if (trial.fingerprint.empty()) trial.fingerprint = fingerprint_;
    if (trial.status == Status::complete) workflow_.assess(trial);

    // A trial that is reopened by hand gets its retries afresh.
    if (is_failure(trial.status) && trial.attempt % (study_.run.retries + 1) != 0) {
      ++row.trial.attempt;
      writer_.put({Row{.trial = std::move(trial), .note = row.note}, row});
      discard_files(row);
      ledger_.pending.push_front(std::move(row));
    } else {
      row.trial = std::move(trial);
      record(std::move(row));
    }
  }

  void record(Row row) {
    row.pending = false;
    exhausted_ = false;  // A searcher may have been waiting for this result.
    workflow_.ended(row.trial);
    workflow_.annotate(row.trial, row.note);
    ledger_.tally.add(row.trial);
    if (ledger_.tally.count(Status::complete) == 0) {
      fruitless_.add(row.trial);
      if (is_failure(row.trial.status) && failed_points_.size() < failed_points_to_stop)
        failed_points_.insert(row.trial.point);
    }
    if (monitor_.ended) unannounced_.emplace_back(writer_.queued() + 1, row.trial);
    std::vector<Row> rows;
    rows.push_back(std::move(row));
    writer_.put(std::move(rows));
  }

  void discard_files(const Row& row) const {
    std::error_code ignored;
    std::filesystem::remove_all(options_.trials_folder / std::to_string(row.trial.number), ignored);
  }

  [[nodiscard]] bool failing_throughout() const {
    return options_.stop_on_failures && ledger_.tally.count(Status::complete) == 0 &&
           fruitless_.failures() >= failures_to_stop &&
           failed_points_.size() >= failed_points_to_stop && fruitless_.kinds_of_failure() == 1 &&
           ledger_.tally.ended() < workflow_.budget();
  }

  [[nodiscard]] Progress progress(bool last) const {
    const Tally& tally = ledger_.tally;
    Progress now{.ended = tally.ended(),
                 .budget = workflow_.budget(),
                 .failures = tally.failures(),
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
  std::string fingerprint_;
  std::int64_t ended_before_;
  double start_ = steady_seconds();

  std::unordered_map<std::int64_t, Row> running_;
  bool exhausted_ = false;
  bool interrupted_ = false;
  // This run's trials, until the study has a complete one.
  Tally fruitless_;
  std::set<std::int64_t> failed_points_;
  // Each with the count of the writer's calls at which it is on disk.
  std::deque<std::pair<std::uint64_t, TrialRecord>> unannounced_;
  double next_report_ = 0;
  std::optional<Progress> held_;
  std::uint64_t held_until_ = 0;
};

}  // namespace

std::string run_loop(Ledger& ledger, Executor& executor, StoreWriter& writer,
                     const Monitor& monitor, const LoopOptions& options) {
  return Loop(ledger, executor, writer, monitor, options).run();
}

}  // namespace chronofleet::detail
