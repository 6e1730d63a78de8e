#pragma once

#include <deque>
#include <list>
#include <optional>

#include "exec/executor.hpp"
#include "exec/waking_clock.hpp"
#include "exec/worker_process.hpp"

namespace chronofleet::detail {

struct PoolOptions {
  Launch launch{};
  Setup setup{};
  std::size_t workers = 1;
  /// The GPUs of each worker. Empty leaves them as they are.
  std::vector<std::string> devices{};
  /// Seconds a trial, not counting the time to load the model.
  std::optional<double> timeout{};
  /// Trials after which a worker is replaced, whether or not it has grown.
  std::optional<std::int64_t> recycle_after{};
};

/// Persistent workers on this machine. One that crashes, hangs or leaks is replaced.
class ProcessPool final : public Executor {
 public:
  explicit ProcessPool(PoolOptions options);
  ~ProcessPool() override;

  [[nodiscard]] const ModelCard* card() const override { return card_ ? &*card_ : nullptr; }
  [[nodiscard]] std::size_t slots() const override { return options_.workers; }
  void judge_reports(Judge judge) override { judge_ = std::move(judge); }
  void submit(Job job) override;
  std::vector<Attempt> poll(double seconds) override;
  [[nodiscard]] std::vector<Glimpse> running() const override;
  /// Answers the report that the judge left open.
  void give_verdict(std::int64_t number, bool stop);

 private:
  enum class State : std::uint8_t { loading, idle, busy, leaving };
  struct Worker {
    explicit Worker(const Launch& launch) : process(launch) {}

    WorkerProcess process;
    std::int64_t id = 0;
    State state = State::loading;
    std::optional<double> deadline;
    /// Why we killed it, if we did.
    std::optional<std::pair<Status, std::string>> verdict;
    TrialRecord trial;
    bool judged = false;
    /// Its deadline has been put off for this trial's reply.
    bool spared = false;
    /// It is to be replaced once it is idle.
    bool suspect = false;
    double trial_start = 0;
    std::int64_t trials_run = 0;
    std::int64_t first_resident_bytes = 0;
  };

  void start_worker();
  void dispatch();
  void begin_trial(Worker& worker, Job job);
  void exchange(double seconds);
  void handle(Worker& worker, Message message);
  void handle_deadline(Worker& worker);
  void handle_end(Worker& worker);
  void end_trial(Worker& worker, bool machine_fault);
  void fail_to_load(const Worker& worker, const std::string& error);
  [[nodiscard]] bool worn_out(Worker& worker, const Outcome& outcome) const;
  void dismiss(Worker& worker);

  PoolOptions options_;
  Judge judge_;
  std::list<Worker> workers_;
  std::deque<Job> waiting_;
  std::vector<Attempt> ended_;
  std::optional<ModelCard> card_;
  mutable WakingClock clock_;
};

}  // namespace chronofleet::detail
