#include "study/ledger.hpp"

#include <cmath>

#include "study/plan/study_table.hpp"
#include "study/reuse/earlier_runs.hpp"

namespace chronofleet::detail {
namespace {

Table heading(const Plan& plan, std::int64_t budget, const std::string& stop_reason,
              double seconds) {
  Table summary{{"workflow", workflow_name(plan.study)},
                {"model", to_table(plan.study).at("model")},
                {"seed", plan.study.seed},
                {"trials", budget},
                {"stop_reason", stop_reason},
                {"wall_seconds", seconds}};
  if (!plan.study.note.empty()) summary.set("note", plan.study.note);
  if (!plan.last_ray.empty()) summary.set("ray", plan.last_ray);
  return summary;
}

}  // namespace

Ledger::Ledger(const Plan& stored, const StoreReader& store)
    : plan(stored), workflow(make_workflow(stored, store.runs())) {
  read(store, false);
  workflow->catch_up(outputs_in(store), false);
}

Ledger::Ledger(const Plan& stored, std::unique_ptr<Workflow> unused, const StoreReader& store)
    : plan(stored), workflow(std::move(unused)) {
  read(store, true);
}

void Ledger::read(const StoreReader& store, bool holds_doubted) {
  store.scan(workflow->reads_arrays(), [&](Row& row) {
    next_number = row.trial.number + 1;
    Table note = row.note;
    if (row.trial.number < plan.versions.superseded) note.set(superseded_key, true);
    workflow->started(row.trial.params, note);
    if (row.pending) return pending.push_back(std::move(row));
    if (row.doubted && holds_doubted) return doubted.push_back(std::move(row));
    workflow->ended(row.trial);
    count(row);
    // With a lower timeout, it would fail on any machine.
    const bool in_time = row.trial.seconds < 0.8 * plan.study.run.timeout.value_or(HUGE_VAL);
    if (!holds_doubted || row.trial.status != Status::complete || !in_time) return;
    if (complete.size() == Triage::Constants::candidates) complete.pop_front();
    complete.emplace_back(row.trial);
  });
}

void Ledger::count(const Row& row) {
  tally.add(row.trial);
  unread.add(row.trial, row.note);
  reused_ += EarlierRuns::gave(row) ? 1 : 0;
}

Table Ledger::summarise(const StoreReader& store, const std::string& stop_reason,
                        double seconds) const {
  Table summary = heading(plan, workflow->budget(), stop_reason, seconds);
  List warnings = plan.cautions;
  if (!reused_folders(plan.study).empty()) summary.set("reused", reused_);
  tally.summarise(plan.versions.held, summary, warnings);
  workflow->catch_up(outputs_in(store), false);
  workflow->summarise(store, summary, warnings);
  unread.summarise(plan.study, !workflow->listed_parameters().empty(), summary, warnings);
  summary.set("warnings", std::move(warnings));
  return summary;
}

Table outline_summary(const Plan& plan, std::int64_t budget, const StoreReader& store,
                      const std::string& stop_reason, double seconds) {
  Table summary = heading(plan, budget, stop_reason, seconds);
  Table counts;
  for (const std::string_view name : status_names)
    counts.set(name, store.count(parse_status(name)));
  summary.set("counts", std::move(counts));
  summary.set("failures", List());
  summary.set("warnings", List());
  summary.set("outline", true);
  return summary;
}

}  // namespace chronofleet::detail
