#include "study/reuse/older_trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/interruption.hpp"
#include "core/names.hpp"
#include "core/random.hpp"
#include "study/ledger.hpp"
#include "study/step_check.hpp"
#include "study/workflow_kind.hpp"

namespace chronofleet::detail {

Revision OlderTrials::revise(const std::vector<Status>& retry) {
  Revision revision{retry};
  const std::vector<std::string> all = store_.fingerprints();
  const bool alone = all.empty() || all == std::vector{version_.fingerprint()};
  if (alone && store_.count(Status::outdated) == 0) return revision;

  const bool rerun_all = std::ranges::count(retry, Status::outdated) > 0;
  const bool changed = !version_.changes().empty();
  const bool unedited = version_.changes_by_itself();
  Versions& versions = version_.versions();
  Named<std::vector<Candidate>> open;
  std::map<Status, std::vector<Candidate>> lost;
  std::int64_t count = 0;
  store_.scan(false, [&](const Row& row) {
    const TrialRecord& trial = row.trial;
    count = trial.number + 1;
    const bool judged =
        trial.status == Status::outdated ? !changed : versions.held.contains(trial.fingerprint);
    const bool is_old = !trial.fingerprint.empty() && trial.fingerprint != version_.fingerprint();
    if (!row.pending && !row.doubted && is_old && (rerun_all || (changed && !unedited)) &&
        (trial.status == Status::rejected || trial.status == Status::failed) &&
        std::ranges::count(retry, trial.status) == 0)
      lost[trial.status].push_back({trial.number, trial.seconds});
    if (row.pending || (trial.status != Status::complete && trial.status != Status::outdated))
      return;
    if (trial.fingerprint == version_.fingerprint())
      return revision.holds.set(trial.fingerprint, true);
    if (rerun_all) return revision.holds.set(trial.fingerprint, false);
    if (judged) return;
    if (!open.contains(trial.fingerprint)) open.set(trial.fingerprint, {});
    open.find(trial.fingerprint)->push_back({trial.number, trial.seconds});
  });
  if (rerun_all) versions.held = {};
  if (open.empty() && lost.empty()) return revision;

  Ledger ledger(plan_, store_);
  if (ledger.workflow->batch() > 0)
    winners_ = plan_.kind().answer(ledger.summarise(store_, "running", 0), nullptr).winners;
  workflow_ = std::move(ledger.workflow);
  for (const auto& [status, trials] : lost) {
    if (!rerun_all && !first_change(sample(trials))) continue;
    for (const Candidate& trial : trials) revision.reopen.push_back(trial.number);
    if (monitor_.message) {
      monitor_.message(fmt::format("{} that an earlier model {} will run again.",
                                   counted(std::ssize(trials), "trial"), to_string(status)));
    }
  }
  for (const auto& [fingerprint, trials] : open) {
    const std::vector<std::int64_t> numbers = sample(trials);
    if (monitor_.message) {
      monitor_.message(fmt::format("Running up to {} of the {} of an earlier model again.",
                                   numbers.size(), counted(std::ssize(trials), "trial")));
    }
    const std::optional<std::string> change = first_change(numbers);
    revision.holds.set(fingerprint, !change);
    if (!change) {
      versions.held.set(fingerprint, numbers.size());
    } else if (store_.row(numbers.front()).value().trial.status == Status::complete) {
      versions.superseded = count;
    }
    if (monitor_.message)
      monitor_.message(change ? "They no longer hold: " + *change + "." : "They still hold.");
  }
  return revision;
}

std::vector<std::int64_t> OlderTrials::sample(std::vector<Candidate> trials) const {
  const auto rank = [this](const Candidate& trial) {
    return std::pair(std::ranges::find(winners_, trial.number) - winners_.begin(),
                     mix(static_cast<std::uint64_t>(trial.number)));
  };
  std::ranges::sort(trials, {}, rank);
  const double least = std::max<double>(
      Constants::fewest, Constants::least_share * static_cast<double>(trials.size()));
  std::vector<std::int64_t> numbers;
  double seconds = 0;
  for (const Candidate& trial : trials) {
    // Less than this is the engine's own cost.
    seconds += std::max(trial.seconds, 1e-3);
    const bool wins = rank(trial).first < std::ssize(winners_);
    if (!wins && static_cast<double>(numbers.size()) >= least && seconds > Constants::seconds)
      break;
    numbers.push_back(trial.number);
  }
  return numbers;
}

std::optional<std::string> OlderTrials::first_change(const std::vector<std::int64_t>& numbers) {
  std::optional<std::string> change;
  std::size_t started = 0;
  std::size_t ended = 0;
  while (ended < started || (!change && started < numbers.size())) {
    check_interruption();
    // The first runs alone, since it settles most changes.
    const std::size_t room = ended == 0 ? 1 : std::max<std::size_t>(executor_.slots(), 1);
    for (; !change && started < numbers.size() && started - ended < room; ++started) {
      executor_.submit(Job::repeating(store_.row(numbers[started]).value().trial, true));
    }
    executor_.expect(numbers.size() - ended);
    for (Attempt& attempt : executor_.poll(0.05)) {
      ++ended;
      TrialRecord& now = attempt.trial;
      if (attempt.machine_fault || !version_.hear(attempt.seen.parts).empty()) {
        throw InputError(fmt::format(
            "the older trials cannot be checked, so nothing has changed: {:.500}. Try again.",
            attempt.machine_fault ? now.error : "the model was edited meanwhile"));
      }
      const TrialRecord old = store_.row(now.number).value().trial;
      if (old.status == Status::rejected || old.status == Status::failed) {
        if (now.status != old.status) change = "";
        continue;
      }
      for (const std::string& name : now.outputs.names()) {
        if (!old.outputs.contains(name)) now.outputs.erase(name);  // A further one spoils nothing.
      }
      if (const auto own = describe_change(old, now, workflow_->outputs_used()); own && !change)
        change = fmt::format("in trial {}, {}", now.number, *own);
    }
  }
  return change;
}

}  // namespace chronofleet::detail
