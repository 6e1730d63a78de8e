#include "study/report/page.hpp"

#include <algorithm>

#include "core/clock.hpp"
#include "core/json.hpp"
#include "study/answer.hpp"
#include "study/ledger.hpp"
#include "study/study_folder.hpp"
#include "study/study_table.hpp"
#include "study/workflows/goal.hpp"

namespace chronofleet::detail {
namespace {

// Seconds into the study, without the pauses between its runs.
double study_time(const std::vector<Run>& runs, double moment) {
  double before = 0;
  std::size_t run = 0;
  for (; run + 1 < runs.size() && runs[run + 1].started <= moment; ++run)
    before += runs[run].seconds;
  return before + (runs.empty() ? 0 : std::max(0.0, moment - runs[run].started));
}

// The best so far, as the workflow itself judges it: with its limits, levels and groups.
class Improvements {
 public:
  Improvements(const Plan& plan, const std::vector<Run>& runs) : runs_(runs) {
    const auto* optimize = std::get_if<OptimizeOptions>(&plan.study.workflow);
    if (optimize != nullptr ? optimize->objectives.empty()
                            : std::holds_alternative<EstimateOptions>(plan.study.workflow) ||
                                  std::holds_alternative<RobustOptions>(plan.study.workflow))
      workflow_ = make_workflow(plan, runs);
  }

  [[nodiscard]] bool reads_arrays() const { return workflow_ && workflow_->reads_arrays(); }

  void add(const Row& row) {
    if (!workflow_) return;
    const TrialRecord& trial = row.trial;
    workflow_->started(trial.params, row.note);
    if (row.pending) return;
    // A point is known when the last of its trials has ended.
    point_ended_ =
        std::max(trial.point == point_ ? point_ended_ : 0, trial.started + trial.seconds);
    point_ = trial.point;
    const std::optional<double> before = workflow_->best();
    workflow_->ended(trial);
    const std::optional<double> best = workflow_->best();
    if (!best || best == before) return;
    trials_.emplace_back(trial.number);
    times_.emplace_back(study_time(runs_, point_ended_));
    values_.emplace_back(*best);
  }

  [[nodiscard]] Value table() const {
    if (!workflow_) return {};
    return Table{{"trial", trials_}, {"time", times_}, {"best", values_}};
  }

 private:
  const std::vector<Run>& runs_;
  std::unique_ptr<Workflow> workflow_;
  std::int64_t point_ = -1;
  double point_ended_ = 0;
  List trials_;
  List times_;
  List values_;
};

// What the study's formulas make of a complete trial, which the store does not keep.
class Formulas {
 public:
  explicit Formulas(const Plan& plan) {
    const auto* options = std::get_if<OptimizeOptions>(&plan.study.workflow);
    if (options == nullptr) return;
    objectives_ = options->objectives.names();
    if (!objectives_.empty()) {
      goal_.emplace(plan, "optimize.objectives", options->objectives, options->limits);
    } else if (!options->limits.empty()) {
      goal_.emplace(plan, "optimize.objective", options->objective, options->limits);
    }
  }

  void add(const TrialRecord& trial, Table& own, Table& objectives) const {
    if (!goal_ || trial.status != Status::complete) return;
    const Table scope = goal_->scope(trial.params, trial.outputs);
    if (!goal_->limits().empty()) {
      const bool met =
          std::ranges::all_of(goal_->margins(scope), [](double margin) { return margin <= 0; });
      own.set("limits", met ? "met" : "broken");
    }
    if (objectives_.empty()) return;
    for (const double value : goal_->objectives(scope, trial.outputs))
      objectives.set(objectives_[objectives.size()], value);
  }

 private:
  std::optional<Goal> goal_;
  std::vector<std::string> objectives_;
};

// The best trial, or the members of the front.
std::vector<std::int64_t> winners_of(const Table& summary) {
  std::vector<std::int64_t> numbers;
  if (const Value* best = summary.find("best"); best != nullptr && best->is_table())
    numbers.push_back(best->table().at("trial").integer());
  if (const Value* front = summary.find("pareto")) {
    for (const Value& member : front->list())
      numbers.push_back(member.table().at("trial").integer());
  }
  return numbers;
}

// Up to `most`, from the first to the last.
std::vector<std::int64_t> some_of(const std::vector<std::int64_t>& all, std::size_t most) {
  if (all.size() <= most) return all;
  std::vector<std::int64_t> some(most);
  for (std::size_t i = 0; i < most; ++i) some[i] = all[i * (all.size() - 1) / (most - 1)];
  return some;
}

// JSON with a line for each parameter and option.
std::string study_json(const Value& value, std::size_t depth = 0) {
  if (!value.is_table() || value.table().empty() || depth == 2) return to_json(value);
  std::string json;
  for (const auto& [name, entry] : value.table()) {
    json += json.empty() ? "{\n" : ",\n";
    json += std::string(2 * depth + 2, ' ') + to_json(name) + ": " + study_json(entry, depth + 1);
  }
  return json + "\n" + std::string(2 * depth, ' ') + "}";
}

Table units_of(const ModelInfo& model) {
  Table parameters;
  for (const ParameterInfo& parameter : model.parameters)
    parameters.set(parameter.name, parameter.unit);
  Table outputs;
  for (const OutputInfo& output : model.outputs) outputs.set(output.name, output.unit);
  return {{"param", parameters}, {"output", outputs}};
}

List describe_runs(const std::vector<Run>& runs) {
  List described;
  for (const Run& run : runs) {
    described.emplace_back(Table{{"started", run.started},
                                 {"seconds", run.seconds},
                                 {"version", run.version},
                                 {"budget", run.budget},
                                 {"workers", run.workers},
                                 {"stop_reason", run.stop_reason}});
  }
  return described;
}

// By parameter, with the chains end to end.
Table draws_of(const std::string& answer) {
  Table draws;
  if (answer.empty()) return draws;
  const Value parsed = parse_json(answer);
  for (const auto& [name, chains] : parsed.table().at("posterior").table()) {
    List all;
    for (const Value& chain : chains.list())
      all.insert(all.end(), chain.list().begin(), chain.list().end());
    draws.set(name, std::move(all));
  }
  return draws;
}

}  // namespace

Page gather_page(Result result, Table figures) {
  const StoreReader store(result.dir);
  const Plan plan = stored_plan(store, result.dir);
  const std::vector<Run> runs = store.runs();
  const std::vector<std::int64_t> winners = winners_of(result.summary);
  const std::vector<std::int64_t> pinned = some_of(winners, 2000);

  TrialTable trials({pinned.begin(), pinned.end()});
  Improvements improvements(plan, runs);
  const Formulas formulas(plan);
  store.scan(improvements.reads_arrays(), [&](const Row& row) {
    improvements.add(row);
    const TrialRecord& trial = row.trial;
    if (row.pending || !trials.wants(trial)) return;
    Named<Table> derived{{"own", {}}, {"objective", {}}};
    Table& own = *derived.find("own");
    own.set("started", trial.started > 0 ? Value(study_time(runs, trial.started)) : Value());
    formulas.add(trial, own, *derived.find("objective"));
    trials.add(row, derived);
  });

  if (std::holds_alternative<CalibrateOptions>(plan.study.workflow))
    figures.set("draws", draws_of(read_answer(result.dir)));
  const Table study = to_table(plan.study);
  Table data{{"study", study}, {"file", plan.study.source.file}, {"written", calendar_seconds()}};
  data.set("seed", std::to_string(plan.study.seed));  // JavaScript would round a large one.
  data.set("units", units_of(plan.model));
  data.set("runs", describe_runs(runs));
  data.set("improvements", improvements.table());
  data.set("figures", std::move(figures));
  std::string text = plan.study.source.text.empty() ? study_json(study) : plan.study.source.text;
  Pictures pictures = find_pictures(result.dir / trials_folder, some_of(winners, 4));
  return {std::move(result), std::move(data), std::move(text), std::move(trials),
          std::move(pictures)};
}

Page gather_page(const std::filesystem::path& dir) {
  Result result = load(dir);
  const StoreReader store(dir);
  const Plan plan = stored_plan(store, result.dir);
  Table figures;
  if (const Value& workflow = result.summary.at("workflow");
      workflow == "estimate" || workflow == "surrogate") {
    const Ledger ledger(plan, store);
    // So that the figures are of the trials, and of the quick fit, that the summary describes.
    if (const std::string reason = result.summary.at("stop_reason").text();
        reason == "running" || reason == "killed" || reason == "interrupted")
      result.summary = ledger.summarise(store, reason, result.summary.at("wall_seconds").number());
    figures = ledger.workflow->figures(store);
  }
  return gather_page(std::move(result), std::move(figures));
}

}  // namespace chronofleet::detail
