#include "study/ledger.hpp"

#include "study/study_table.hpp"

namespace chronofleet::detail {

Ledger::Ledger(const Plan& stored, const StoreReader& store)
    : Ledger(stored, make_workflow(stored, store.runs()), store) {}

Ledger::Ledger(const Plan& stored, std::unique_ptr<Workflow> unused, const StoreReader& store)
    : plan(stored), workflow(std::move(unused)) {
  store.scan(workflow->reads_arrays(), [this](Row& row) {
    next_number = row.trial.number + 1;
    workflow->started(row.trial.params, row.note);
    if (row.pending) {
      pending.push_back(std::move(row));
    } else {
      workflow->ended(row.trial);
      tally.add(row.trial);
    }
  });
}

Table Ledger::summarise(const StoreReader& store, const std::string& stop_reason,
                        double seconds) const {
  Table summary{{"workflow", workflow_name(plan.study)},
                {"model", to_table(plan.study).at("model")},
                {"seed", plan.study.seed},
                {"trials", workflow->budget()},
                {"stop_reason", stop_reason},
                {"wall_seconds", seconds}};
  if (!plan.last_ray.empty()) summary.set("ray", plan.last_ray);
  List warnings;
  tally.summarise(summary, warnings);
  workflow->summarise(store, summary, warnings);
  summary.set("warnings", std::move(warnings));
  return summary;
}

}  // namespace chronofleet::detail
