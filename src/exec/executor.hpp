#pragma once

#include <chronofleet/record.hpp>
#include <cstdint>
#include <functional>
#include <vector>

namespace chronofleet::detail {

struct Job {
  std::int64_t number = 0;
  std::uint32_t seed = 0;
  Config config{};
  /// The trial waits at each report to hear whether it should stop.
  bool judged = false;
};

/// What a worker learns by loading the model.
struct ModelCard {
  ModelInfo info{};
  /// A hash for each thing that decides the results, by name: "sim.py", "meshes/pad.obj".
  Table fingerprint{};
};

/// Runs trials somewhere. Used from one thread; destroying it ends whatever still runs.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Null until `poll` has seen a worker load the model.
  [[nodiscard]] virtual const ModelCard* card() const = 0;
  /// How many jobs can run at once.
  [[nodiscard]] virtual std::size_t slots() const = 0;

  /// Called from `poll` for each report of a judged job. True prunes the trial.
  using Judge = std::function<bool(std::int64_t number, const Report& report)>;
  virtual void judge_reports(Judge judge) = 0;

  virtual void submit(Job job) = 0;
  /// Waits until something happens, or for `seconds`, and returns the trials that have ended, with
  /// all that running them decides filled in. Throws InputError if the model cannot be loaded.
  virtual std::vector<TrialRecord> poll(double seconds) = 0;
  /// Drops a job, running or not. `poll` never returns it.
  virtual void cancel(std::int64_t number) = 0;
};

}  // namespace chronofleet::detail
