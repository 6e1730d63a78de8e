#include "study/triage.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/clock.hpp"
#include "core/status.hpp"
#include "report/causes.hpp"

namespace chronofleet::detail {
namespace {

std::pair<Status, std::string> kind_of(const TrialRecord& trial) {
  return {trial.status, kind_of_cause(cause_of(trial.error, trial.log))};
}

}  // namespace

void Triage::take_over(std::vector<Row> doubted, const std::deque<Completed>& complete,
                       Restart restarted) {
  complete_ = complete;
  for (Row& row : doubted) {
    Kind kind = kind_of(row.trial);
    original_kinds_.insert(kind);
    raise({std::move(row), std::move(kind), failures_++});
  }
  if (restarted == Restart::to_recheck) {
    vouch(failures_);
    settle();
  } else if (!complete_.empty()) {
    // They are few: the last failures of a run that stopped.
    void_doubts([](const Doubt&) { return true; });
  } else if (!doubts_.empty()) {
    // They may be the whole study, so one speaks for the rest.
    Doubt last = std::move(doubts_.back());
    doubts_.pop_back();
    recheck(std::move(last));
  }
}

void Triage::failed(Row row, bool machine_fault) {
  row.doubted = true;
  Kind kind = kind_of(row.trial);
  if (!times_void_.contains(row.trial.number)) original_kinds_.insert(kind);
  Doubt doubt{std::move(row), std::move(kind), failures_++, machine_fault};
  const bool rechecked = recheck_ && recheck_->number == doubt.row.trial.number;
  if (rechecked && recheck_->kind == doubt.kind && !complete_.empty()) {
    doubt.when = -1;  // It is the failure that was vouched for, once more.
  } else {
    streak_ = machine_fault ? std::max(streak_ + 1, patience_) : streak_ + 1;
  }
  // A search would stand still for each failure, so it waits only for those that may be checked.
  const bool suspect = is_unusual(doubt.kind) || doubt.kind == leftover_kind_;
  const bool unchecked = standings_.contains(doubt.kind) || (spare_runs_ < -1 && !suspect);
  raise(std::move(doubt));
  if (adaptive_ && (complete_.empty() || (unchecked && !machine_fault))) count(doubts_.back());
  actions_.store(doubts_.back().row);
  if (rechecked) end_recheck(&doubts_.back());
}

void Triage::passed(const TrialRecord& trial, std::int64_t began) {
  ++passes_;
  if (trial.status == Status::complete) {
    const auto told = std::ranges::count(doubts_, true, &Doubt::counted);
    if (complete_.empty() && can_restart_ &&
        std::cmp_greater_equal(told, spare_runs_ > 0 ? 1 : Constants::suspicious_group))
      restart_ = Restart::to_recheck;
    if (complete_.size() == Constants::candidates) complete_.pop_front();
    complete_.emplace_back(trial, began);
  }
  if (restart_ != Restart::none) return;
  // A model may reject a point before it needs whatever is broken.
  if (trial.status != Status::rejected && !targeted_) {
    streak_ = 0;
    vouch(began);
  }
  if (recheck_ && recheck_->number == trial.number) end_recheck(nullptr);
  settle();
}

std::optional<Job> Triage::next_control(bool idle, std::size_t slots) {
  if (doubts_.empty() || (complete_.empty() && !idle)) {
    paused_ = targeted_ = false;
    return std::nullopt;
  }
  const bool insistent = failed_controls_ > 0 || targeted_;
  const bool alarmed = streak_ >= patience_ || insistent;
  // Failures come back sooner than results, so many workers give a streak with no fault at all.
  paused_ = insistent || streak_ >= patience_ + 2 * static_cast<std::int64_t>(slots);
  if (controlling_ || !(alarmed || idle)) return std::nullopt;
  const auto is_familiar = [this](const Doubt& doubt) {
    return doubt.counted || (standings_.contains(doubt.kind) && !doubt.machine_fault);
  };
  if (complete_.empty() ||
      (!alarmed && spare_runs_ <= 0 && std::ranges::all_of(doubts_, is_familiar))) {
    give_up();
    return std::nullopt;
  }
  // The last waits for the trials that are running, since the study may stop after it.
  const bool last = failed_controls_ + 1 == Constants::controls;
  if (steady_seconds() < next_control_ || (last && !idle)) return std::nullopt;
  controlling_ = true;
  const TrialRecord& failure = doubts_.back().row.trial;
  if (failed_controls_ == 0) control_kinds_.clear();
  if (!insistent) control_ = likest(failure);
  Job job = control_->job;
  job.fresh = true;
  job.failed_on = failure.worker;
  return job;
}

const Triage::Completed& Triage::likest(const TrialRecord& trial) const {
  const auto shared = [&trial](const Completed& other) {
    return std::ranges::count_if(trial.params, [&other](const auto& parameter) {
      const Value* theirs = other.job.config.find(parameter.name);
      return !parameter.value.is_number() && theirs != nullptr && *theirs == parameter.value;
    });
  };
  return *std::ranges::max_element(complete_.rbegin(), complete_.rend(), {}, shared);
}

void Triage::control_ended(const Attempt& attempt, std::int64_t began) {
  const TrialRecord& trial = attempt.trial;
  controlling_ = false;
  if (trial.status == Status::complete && trial.outputs.size() >= control_->outputs) {
    // The machine was broken, and has recovered.
    if (failed_controls_ > 0) {
      void_doubts([this](const Doubt& one) { return one.when >= vouched_; });
      return trust_machine(began, false);
    }
    return trust_machine(began, true);
  }
  if (began <= vouched_) return;  // Another trial has run well meanwhile.
  const Kind kind = kind_of(trial);
  control_kinds_.insert(kind);
  const bool unlike_any =
      is_failure(trial.status) && !attempt.machine_fault && !original_kinds_.contains(kind);
  const bool last = failed_controls_ + 1 == Constants::controls;
  if (unlike_any && (kind == leftover_kind_ || (last && control_kinds_.size() == 1))) {
    leftover_kind_ = kind;
    // A first run may yet fail in this way too, and must not then confirm these.
    leave_in_doubt([&kind](const Doubt& one) { return one.kind == kind; });
    return trust_machine(began, true);
  }
  next_control_ = steady_seconds() + std::ldexp(Constants::first_wait_seconds, failed_controls_++);
  if (!last) return;
  breakdown_ = trial;
  for (Doubt& doubt : take([](const Doubt&) { return true; })) run_again(std::move(doubt), false);
}

void Triage::trust_machine(std::int64_t began, bool false_alarm) {
  if (false_alarm) --spare_runs_;
  if (false_alarm && streak_ >= patience_) patience_ = Constants::later_patience;
  streak_ = 0;
  targeted_ = false;
  vouch(began);
  settle();
}

void Triage::void_doubts(const std::function<bool(const Doubt&)>& pick) {
  for (Doubt& doubt : take(pick)) {
    if (doubt.counted && can_restart_) restart_ = Restart::to_rerun;
    if (!doubt.counted) run_again(std::move(doubt), false);
  }
}

void Triage::give_up() {
  leave_in_doubt([](const Doubt&) { return true; });
  paused_ = false;
}

void Triage::leave_in_doubt(const std::function<bool(const Doubt&)>& pick) {
  for (Doubt& doubt : take(pick)) {
    if (doubt.counted) continue;
    count(doubt);
    actions_.store(doubt.row);
  }
}

void Triage::raise(Doubt doubt) {
  doubts_.push_back(std::move(doubt));
  ++held_;
}

void Triage::vouch(std::int64_t began) {
  vouched_ = std::max(vouched_, began);
  if (began == failures_) failed_controls_ = 0;
}

void Triage::settle() {
  while (!recheck_) {
    const auto is_vouched = [this](const Doubt& doubt) { return doubt.when < vouched_; };
    const auto first = std::ranges::find_if(doubts_, is_vouched);
    if (first == doubts_.end()) return;
    const Kind kind = first->kind;
    std::vector<Doubt> group =
        take([&](const Doubt& doubt) { return is_vouched(doubt) && doubt.kind == kind; });
    if (needs_recheck(group)) {
      Doubt last = std::move(group.back());
      group.pop_back();
      doubts_.insert(doubts_.begin(), group.begin(), group.end());
      return recheck(std::move(last));
    }
    if (!is_unproven(kind)) standings_.try_emplace(kind, Standing::assumed);
    for (Doubt& doubt : group) {
      if (!doubt.counted) count(doubt);
      doubt.row.doubted = is_unproven(kind);
      actions_.store(doubt.row);
    }
  }
}

bool Triage::needs_recheck(const std::vector<Doubt>& group) const {
  const Doubt& last = group.back();
  const auto times = times_void_.find(last.row.trial.number);
  if (last.counted || last.when < 0 ||
      (times != times_void_.end() && times->second >= Constants::most_reruns))
    return false;
  if (last.machine_fault) return true;
  if (const auto unclear = unclear_rechecks_.find(last.kind); unclear != unclear_rechecks_.end())
    return unclear->second < Constants::most_reruns;
  const bool many = group.size() >= Constants::suspicious_group;
  const auto standing = standings_.find(last.kind);
  if (standing == standings_.end() || standing->second != Standing::repeated)
    return spare_runs_ > 0 || many || is_unusual(last.kind);
  const auto size = static_cast<double>(group.size());
  const double others = static_cast<double>(failures_) - size;
  const double chance = std::pow(others / (others + static_cast<double>(passes_)), size);
  return spare_runs_ > 0 &&
         (size >= Constants::first_patience || (many && chance < Constants::surprising));
}

bool Triage::is_unusual(const Kind& kind) const {
  return !standings_.contains(kind) && !standings_.empty() &&
         standings_.size() <= Constants::usual_kinds;
}

bool Triage::is_unproven(const Kind& kind) const {
  return kind == leftover_kind_ && !original_kinds_.contains(kind);
}

void Triage::recheck(Doubt doubt) {
  recheck_ = {doubt.row.trial.number, doubt.kind, doubt.when};
  run_again(std::move(doubt), true);
}

void Triage::end_recheck(const Doubt* failure) {
  const auto [number, kind, when] = *std::exchange(recheck_, {});
  const bool known_good = !complete_.empty();
  if (failure != nullptr && failure->kind == kind) {
    --spare_runs_;
    unclear_rechecks_.erase(kind);
    const bool is_new = known_good && !is_unproven(kind) &&
                        std::exchange(standings_[kind], Standing::repeated) != Standing::repeated;
    // Only trials with other choices have run well since, and they may not need what is broken.
    if (is_new && spare_runs_ > 0 && !controlling_ && failed_controls_ == 0) {
      control_ = likest(failure->row.trial);
      targeted_ = control_->began <= when && control_->job.number != complete_.back().job.number;
      if (targeted_) vouched_ = -1;
    }
  } else if (failure != nullptr && known_good && !original_kinds_.contains(failure->kind)) {
    ++unclear_rechecks_[kind];
  } else {
    standings_.erase(kind);
    unclear_rechecks_.erase(kind);
    for (Doubt& doubt : take([&](const Doubt& one) { return one.kind == kind && !one.counted; }))
      run_again(std::move(doubt), false);
  }
  settle();
}

void Triage::count(Doubt& doubt) {
  doubt.counted = true;
  --held_;
  actions_.count(doubt.row);
}

void Triage::run_again(Doubt doubt, bool fresh) {
  if (!doubt.counted) --held_;
  ++times_void_[doubt.row.trial.number];
  actions_.run_again(std::move(doubt.row), fresh);
}

std::vector<Triage::Doubt> Triage::take(const std::function<bool(const Doubt&)>& pick) {
  const auto picked = std::ranges::stable_partition(doubts_, std::not_fn(pick));
  std::vector<Doubt> taken(std::move_iterator(picked.begin()), std::move_iterator(picked.end()));
  doubts_.erase(picked.begin(), picked.end());
  return taken;
}

}  // namespace chronofleet::detail
