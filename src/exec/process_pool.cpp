#include "exec/process_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/clock.hpp"
#include "exec/gpus.hpp"

namespace chronofleet::detail {
namespace {

// Started before there is work, so that they load the model side by side. More start on demand.
constexpr std::size_t started_early = 4;
constexpr double seconds_to_leave = 1;
constexpr double seconds_to_reply = 300;
constexpr std::int64_t tolerated_growth_bytes = std::int64_t{256} << 20U;

}  // namespace

ProcessPool::ProcessPool(PoolOptions options) : options_(std::move(options)) {
  while (workers_.size() < std::min(options_.workers, started_early)) start_worker();
}

ProcessPool::~ProcessPool() {
  for (Worker& worker : workers_) {
    if (worker.state == State::idle) {
      dismiss(worker);
    } else if (worker.state != State::leaving) {
      worker.process.kill();
      worker.state = State::leaving;
    }
  }
  const double deadline = steady_seconds() + seconds_to_leave;
  while (!workers_.empty() && steady_seconds() < deadline) exchange(deadline - steady_seconds());
}

void ProcessPool::start_worker() {
  std::int64_t id = 0;
  const auto has_id = [&id](const Worker& w) { return w.id == id && w.state != State::leaving; };
  while (std::ranges::any_of(workers_, has_id)) ++id;
  Launch launch = options_.launch;
  launch.landmark = options_.setup.landmark;
  if (!options_.devices.empty()) {
    for (const char* variable : gpu_variables)
      launch.environment.set(variable, options_.devices.at(static_cast<std::size_t>(id)));
  }
  Worker& worker = workers_.emplace_back(launch);
  worker.id = id;
  // Loading gets far longer than a trial, but a user who set a limit never wants an endless wait.
  if (options_.timeout) worker.deadline = clock_.now() + 300 + *options_.timeout;
  worker.process.channel().send(options_.setup);
}

void ProcessPool::submit(Job job) {
  for (Worker& worker : workers_) {
    if (job.fresh && job.failed_on == worker.id && worker.trials_run > 0) worker.suspect = true;
  }
  waiting_.push_back(std::move(job));
  dispatch();
}

void ProcessPool::dispatch() {
  std::size_t loading = 0;
  std::size_t active = 0;
  Worker* passed_over = nullptr;
  for (Worker& worker : workers_) {
    if (worker.state == State::idle && worker.suspect) dismiss(worker);
    loading += worker.state == State::loading ? 1 : 0;
    active += worker.state != State::leaving ? 1 : 0;
    if (worker.state != State::idle || waiting_.empty()) continue;
    const auto job = std::ranges::find_if(
        waiting_, [&worker](const Job& one) { return !one.fresh || worker.trials_run == 0; });
    if (job == waiting_.end()) {
      passed_over = &worker;
      continue;
    }
    begin_trial(worker, std::move(*job));
    waiting_.erase(job);
  }
  if (passed_over != nullptr && loading < waiting_.size() && active == options_.workers) {
    dismiss(*passed_over);
    --active;
  }
  for (; loading < waiting_.size() && active < options_.workers; ++loading, ++active)
    start_worker();
}

void ProcessPool::begin_trial(Worker& worker, Job job) {
  worker.state = State::busy;
  worker.trial = {
      .number = job.number, .seed = job.seed, .worker = worker.id, .started = calendar_seconds()};
  worker.judged = job.judged;
  worker.spared = false;
  worker.trial_start = clock_.now();
  if (options_.timeout && !job.unlimited) worker.deadline = worker.trial_start + *options_.timeout;
  worker.process.channel().send(std::move(job));
}

std::vector<Attempt> ProcessPool::poll(double seconds) {
  exchange(seconds);
  dispatch();
  return std::exchange(ended_, {});
}

std::vector<Glimpse> ProcessPool::running() const {
  std::vector<Glimpse> jobs;
  for (const Worker& worker : workers_) {
    if (worker.state == State::busy)
      jobs.push_back(
          {worker.trial.number, clock_.now() - worker.trial_start, worker.process.output()});
  }
  return jobs;
}

void ProcessPool::exchange(double seconds) {
  std::vector<WorkerProcess::Watched> watched;
  watched.reserve(workers_.size());
  const double start = clock_.now();
  for (const Worker& worker : workers_) {
    watched.push_back(worker.process.watched());
    if (worker.deadline) seconds = std::min(seconds, *worker.deadline - start);
  }
  ::poll(watched.empty() ? nullptr : watched.front().data(),
         watched.size() * WorkerProcess::Watched().size(),
         static_cast<int>(std::ceil(std::max(seconds, 0.0) * 1000)));
  clock_.now(seconds);

  auto ready = watched.begin();
  for (Worker& worker : workers_) {
    worker.process.serve(*ready++);
    try {
      while (worker.state != State::leaving && !worker.verdict) {
        auto message = worker.process.channel().next();
        if (!message) break;
        handle(worker, std::move(*message));
      }
    } catch (const ProtocolError& error) {
      worker.verdict = {Status::crashed,
                        fmt::format("the worker's reply is garbled: {}", error.what())};
      worker.process.kill();
    }
    if (worker.process.ended()) {
      handle_end(worker);
    } else if (worker.deadline && start >= *worker.deadline) {
      // Judged by the time before the poll, so that a reply which is waiting always counts.
      handle_deadline(worker);
    }
  }
  workers_.remove_if([](const Worker& worker) { return worker.process.ended(); });
}

void ProcessPool::handle(Worker& worker, Message message) {
  const bool loading = worker.state == State::loading;
  const bool busy = worker.state == State::busy;
  if (auto* card = std::get_if<ModelCard>(&message); card != nullptr && loading) {
    if (!card_) card_ = std::move(*card);
    worker.state = State::idle;
    worker.deadline.reset();
    (void)worker.process.take_output();
  } else if (const auto* failure = std::get_if<LoadFailure>(&message);
             failure != nullptr && loading) {
    dismiss(worker);
    fail_to_load(worker, failure->error);
  } else if (auto* report = std::get_if<Report>(&message); report != nullptr && busy) {
    if (const auto stop = worker.judged ? judge_(worker.trial.number, *report) : std::nullopt)
      worker.process.channel().send(Verdict{*stop});
    worker.trial.reports.push_back(std::move(*report));
  } else if (auto* derived = std::get_if<Derived>(&message); derived != nullptr && busy) {
    worker.trial.params = std::move(derived->params);
  } else if (auto* outcome = std::get_if<Outcome>(&message); outcome != nullptr && busy) {
    worker.trial.status = outcome->status;
    worker.trial.outputs = std::move(outcome->outputs);
    worker.trial.error = std::move(outcome->error);
    worker.trial.warnings = std::move(outcome->warnings);
    worker.trial.continued = outcome->continued;
    end_trial(worker, outcome->machine_fault);
    ended_.back().seen = std::move(outcome->seen);
    if (worn_out(worker, *outcome)) dismiss(worker);
  } else {
    throw ProtocolError("a message came out of turn");
  }
}

void ProcessPool::handle_deadline(Worker& worker) {
  worker.deadline.reset();
  // The trial has ended, but a long reply comes only as fast as we read it.
  if (starts_with_outcome(worker.process.channel().unread()) &&
      !std::exchange(worker.spared, true)) {
    worker.deadline = clock_.now() + seconds_to_reply;
    return;
  }
  if (worker.state == State::busy) {
    worker.verdict = {Status::timeout,
                      fmt::format("still running at the time limit of {} s", *options_.timeout)};
  } else if (worker.state == State::loading) {
    worker.verdict = {Status::timeout, "it had not loaded after five minutes"};
  }
  worker.process.kill();
}

void ProcessPool::handle_end(Worker& worker) {
  const auto [status, error] =
      worker.verdict.value_or(std::pair(Status::crashed, "the worker " + worker.process.cause()));
  const State state = std::exchange(worker.state, State::leaving);
  if (state == State::busy) {
    worker.trial.status = status;
    worker.trial.error = error;
    end_trial(worker, worker.process.displaced());
  } else if (state == State::loading) {
    fail_to_load(worker, fmt::format("the model did not load: {}.\n{}", error,
                                     worker.process.take_output()));
  }
}

void ProcessPool::end_trial(Worker& worker, bool machine_fault) {
  worker.trial.seconds = clock_.now() - worker.trial_start;
  worker.trial.log = worker.process.take_output();
  ended_.push_back({std::move(worker.trial), machine_fault});
  worker.state = State::idle;
  worker.deadline.reset();
}

// A model that has loaded before is sound, so this is the failure of a job like any other.
void ProcessPool::fail_to_load(const Worker& worker, const std::string& error) {
  if (!card_) throw InputError("model", error);
  if (waiting_.empty()) return;
  const Job& job = waiting_.front();
  TrialRecord trial{.number = job.number,
                    .seed = job.seed,
                    .status = Status::failed,
                    .error = "the model no longer loads: " + error,
                    .worker = worker.id,
                    .started = calendar_seconds()};
  ended_.push_back({std::move(trial), true});
  waiting_.pop_front();
}

bool ProcessPool::worn_out(Worker& worker, const Outcome& outcome) const {
  // The first trial fills caches and imports libraries, so growth is measured from there.
  if (++worker.trials_run == 1) worker.first_resident_bytes = outcome.resident_bytes;
  return outcome.resident_bytes - worker.first_resident_bytes > tolerated_growth_bytes ||
         outcome.spent || worker.trials_run == options_.recycle_after;
}

void ProcessPool::dismiss(Worker& worker) {
  worker.process.dismiss();
  worker.state = State::leaving;
  worker.deadline = clock_.now() + seconds_to_leave;
}

void ProcessPool::give_verdict(std::int64_t number, bool stop) {
  for (Worker& worker : workers_) {
    if (worker.state == State::busy && worker.trial.number == number)
      worker.process.channel().send(Verdict{stop});
  }
}

}  // namespace chronofleet::detail
