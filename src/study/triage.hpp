#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "exec/executor.hpp"
#include "store/schema.hpp"

namespace chronofleet::detail {

/// Tells a broken machine from a bad point, so that only the second spends the budget. The method
/// is our own; docs/methods/failure-triage.md describes it.
///
/// Every failure is *doubted* until a trial that started after it has run well. If none does, a
/// *control* repeats a complete trial, and the machine is broken if that fails likewise. A new kind
/// of failure also gets a *recheck*: one of its trials runs again, and if it then ends well, all
/// doubted failures of the kind are void. Controls and rechecks get a fresh worker.
class Triage {
 public:
  struct Constants {
    /// Failures in a row that call for a control: at first, and after a false alarm.
    static constexpr std::int64_t first_patience = 8;
    static constexpr std::int64_t later_patience = 64;
    /// Controls that must fail in a row, since a model may fail at random. The wait before each
    /// doubles, which also outlasts a short outage.
    static constexpr int controls = 4;
    static constexpr double first_wait_seconds = 0.25;
    /// Checks that find nothing wrong may add one run for this many trials of the budget.
    static constexpr std::int64_t trials_for_a_spare_run = 20;
    /// So many failures of a new kind together are rechecked even with no run to spare.
    static constexpr std::size_t suspicious_group = 3;
    /// So is a new kind, in a model that has so far failed in no more ways than this.
    static constexpr std::size_t usual_kinds = 3;
    /// So are those of a known kind, if as many together would come by chance less often than this.
    static constexpr double surprising = 0.01;
    /// A trial that was void this often is not run again, nor a kind whose rechecks said nothing.
    static constexpr int most_reruns = 3;
    /// A control is one of the latest complete trials.
    static constexpr std::size_t candidates = 256;
  };

  /// Why a search must be made anew from the store: it was told of failures that can be checked
  /// only now that a trial is complete, or that have proved void.
  enum class Restart : std::uint8_t { none, to_recheck, to_rerun };

  /// A trial that a control can repeat.
  struct Completed {
    explicit Completed(const TrialRecord& trial, std::int64_t when = -1)
        : job(Job::repeating(trial, true)), outputs(trial.outputs.size()), began(when) {}

    Job job;
    std::size_t outputs;
    std::int64_t began;
  };

  /// What it has the loop do.
  struct Actions {
    /// Tells the workflow of a failure, which may add to the note.
    std::function<void(Row&)> count;
    std::function<void(const Row&)> store;
    /// Makes a failed trial pending, without using up an attempt.
    std::function<void(Row, bool fresh)> run_again;
  };

  /// An `adaptive` workflow needs each result before it can go on. It `can_restart` if it can be
  /// made anew from the store.
  Triage(Actions actions, std::int64_t budget, bool adaptive, bool can_restart)
      : actions_(std::move(actions)),
        spare_runs_(budget / Constants::trials_for_a_spare_run),
        adaptive_(adaptive),
        can_restart_(can_restart) {}

  /// What the store has: the doubted failures, which the workflow has not been told of, and the
  /// latest complete trials.
  void take_over(std::vector<Row> doubted, const std::deque<Completed>& complete,
                 Restart restarted);

  /// To be noted as a job starts, and given back when it ends.
  [[nodiscard]] std::int64_t now() const { return failures_; }
  void failed(Row row, bool machine_fault);
  /// For any trial that has ended and not failed.
  void passed(const TrialRecord& trial, std::int64_t began);

  /// The control to run now, if one is due. The loop is `idle` if nothing else runs or can start.
  [[nodiscard]] std::optional<Job> next_control(bool idle, std::size_t slots);
  void control_ended(const Attempt& attempt, std::int64_t began);

  /// Failures that the workflow has not been told of.
  [[nodiscard]] std::size_t held() const { return held_; }
  /// True if no doubt is left that this run will look into.
  [[nodiscard]] bool settled() const { return doubts_.empty(); }
  /// True while starting trials would only waste them.
  [[nodiscard]] bool paused() const { return paused_; }
  [[nodiscard]] Restart restart() const { return restart_; }
  /// The control that proved the machine broken. The failures in doubt are then void.
  [[nodiscard]] const std::optional<TrialRecord>& breakdown() const { return breakdown_; }

  /// Counts the failures in doubt, but leaves them doubted in the store, for the next run.
  void give_up();

 private:
  using Kind = std::pair<Status, std::string>;
  struct Doubt {
    Row row;
    Kind kind;
    /// `now` before it.
    std::int64_t when = 0;
    bool machine_fault = false;
    bool counted = false;
  };
  struct Recheck {
    std::int64_t number;
    Kind kind;
    std::int64_t when;
  };
  /// What this run has learned of a kind of failure.
  enum class Standing : std::uint8_t { assumed, repeated };

  void raise(Doubt doubt);
  void vouch(std::int64_t began);
  void trust_machine(std::int64_t began, bool false_alarm);
  void settle();
  [[nodiscard]] bool needs_recheck(const std::vector<Doubt>& group) const;
  /// True if the model has its usual ways to fail, and this is none of them.
  [[nodiscard]] bool is_unusual(const Kind& kind) const;
  /// True if only reruns have failed so, which an outage that began just then explains as well.
  [[nodiscard]] bool is_unproven(const Kind& kind) const;
  void recheck(Doubt doubt);
  /// `failure` is null if the trial ended well.
  void end_recheck(const Doubt* failure);
  /// The latest of the complete trials that share the most choices with it.
  [[nodiscard]] const Completed& likest(const TrialRecord& trial) const;
  void void_doubts(const std::function<bool(const Doubt&)>& pick);
  void leave_in_doubt(const std::function<bool(const Doubt&)>& pick);
  void count(Doubt& doubt);
  void run_again(Doubt doubt, bool fresh);
  /// Removes the doubts for which `pick` is true.
  std::vector<Doubt> take(const std::function<bool(const Doubt&)>& pick);

  Actions actions_;
  std::int64_t spare_runs_;
  bool adaptive_;
  bool can_restart_;
  Restart restart_ = Restart::none;

  std::deque<Doubt> doubts_;
  std::size_t held_ = 0;
  std::int64_t failures_ = 0;
  std::int64_t passes_ = 0;
  /// The machine is known to have worked after this many failures.
  std::int64_t vouched_ = 0;
  std::map<Kind, Standing> standings_;
  std::optional<Recheck> recheck_;
  std::map<std::int64_t, int> times_void_;
  /// Those that came with no rerun. Any other may come from a model's own leftovers.
  std::set<Kind> original_kinds_;
  std::map<Kind, int> unclear_rechecks_;

  std::deque<Completed> complete_;
  std::int64_t streak_ = 0;
  std::int64_t patience_ = Constants::first_patience;
  bool controlling_ = false;
  std::optional<Completed> control_;
  /// The control is to test what only some choices need, so no other trial can vouch.
  bool targeted_ = false;
  std::set<Kind> control_kinds_;
  /// How controls fail if the model cannot run a trial twice.
  std::optional<Kind> leftover_kind_;
  int failed_controls_ = 0;
  double next_control_ = 0;
  bool paused_ = false;
  std::optional<TrialRecord> breakdown_;
};

}  // namespace chronofleet::detail
