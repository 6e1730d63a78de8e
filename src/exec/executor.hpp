#pragma once

#include <chronofleet/record.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace chronofleet::detail {

struct Job {
  std::int64_t number = 0;
  std::uint32_t seed = 0;
  Config config{};
  /// The trial waits at each report to hear whether it should stop.
  bool judged = false;
  /// It repeats a complete trial to test the machine or the model, so its files are not wanted.
  bool control = false;
  /// It needs a worker that has run nothing yet, and the one of `failed_on` is replaced.
  bool fresh = false;
  /// The worker whose failure this job looks into. A cluster prefers another node.
  std::optional<std::int64_t> failed_on{};
  /// Its checkpoint is the trial's own. Any other job starts with none, and leaves none.
  bool resumable = false;
  /// It does in one go what took several attempts, so it has no time limit.
  bool unlimited = false;

  /// One that runs this trial again from its start.
  [[nodiscard]] static Job repeating(const TrialRecord& trial, bool control = false) {
    return {.number = trial.number,
            .seed = trial.seed,
            .config = trial.params,
            .control = control,
            .unlimited = trial.continued};
  }

  /// The name of its folder, among those of the trials.
  [[nodiscard]] std::string folder() const {
    return (control ? std::string(control_folder) + "/" : "") + std::to_string(number);
  }
  static constexpr const char* control_folder = ".control";
};

/// What a worker saw of the model as it ran a trial.
struct TrialObservations {
  /// Parts of the fingerprint, and files as FileUse gives them, that this worker has not yet told
  /// of.
  Table parts{};
  /// The parameters that the model has never read in this worker. Each has a list: the nearest name
  /// that it asked for in vain, or null, and whether that is close.
  Table unread{};
  bool used_folder = false;
  bool used_checkpoint = false;
};

/// How a job ended, with all that running it decides filled in.
struct Attempt {
  TrialRecord trial{};
  /// It failed for a cause that is plainly outside the model: the model did not start, say.
  bool machine_fault = false;
  TrialObservations seen{};
};

/// What a worker learns by loading the model.
struct ModelCard {
  ModelInfo info{};
  /// A hash for each thing that decides the results, by name: "sim.py", "meshes/pad.obj".
  Table fingerprint{};
  /// Its "file", its "source" and its version of "chrono", as far as they are known.
  Table origin{};
};

/// A job as it runs.
struct Glimpse {
  std::int64_t number = 0;
  double seconds = 0;
  /// The end of what it has printed.
  std::string output{};
};

/// Runs trials somewhere. Used from one thread; destroying it ends whatever still runs.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Null until `poll` has seen a worker load the model.
  [[nodiscard]] virtual const ModelCard* card() const = 0;
  /// How many jobs its machines could run at once when it started.
  [[nodiscard]] virtual std::size_t capacity() const { return slots(); }
  /// How many jobs can run at once now. On a cluster it changes, and may be 0.
  [[nodiscard]] virtual std::size_t slots() const = 0;
  /// How many jobs it wants to have, if none of them needs another's result.
  [[nodiscard]] virtual std::size_t backlog() const { return slots(); }
  /// Says how many jobs are left, running ones included, so that it holds no more machines.
  virtual void expect(std::size_t /*jobs*/) {}

  /// Called from `poll` for each report of a judged job. True prunes the trial. Only a ProcessPool
  /// takes an empty answer, and then waits for `give_verdict`.
  using Judge = std::function<std::optional<bool>(std::int64_t number, const Report& report)>;
  virtual void judge_reports(Judge judge) = 0;

  virtual void submit(Job job) = 0;
  /// Waits until something happens, or for `seconds`, and returns the jobs that have ended. Throws
  /// InputError if the model has never loaded, and cannot be.
  virtual std::vector<Attempt> poll(double seconds) = 0;
  /// The jobs that are running. On a cluster it is a few seconds old, and lacks younger ones.
  [[nodiscard]] virtual std::vector<Glimpse> running() const = 0;
  /// Drops the jobs that are waiting for a machine, and returns their numbers.
  virtual std::vector<std::int64_t> take_back_waiting() { return {}; }
  /// When no more jobs will come: `poll` until this is true, so that the last files arrive.
  virtual bool wind_down() { return true; }
};

}  // namespace chronofleet::detail
