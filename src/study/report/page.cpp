#include "study/report/page.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/clock.hpp"
#include "core/json.hpp"
#include "core/thinning.hpp"
#include "report/export.hpp"
#include "report/ranges.hpp"
#include "study/plan/study_table.hpp"
#include "study/provenance.hpp"
#include "study/report/histories.hpp"
#include "study/report/standing.hpp"
#include "study/study_folder.hpp"
#include "study/tally.hpp"
#include "study/workflow_kind.hpp"

namespace chronofleet::detail {
namespace {

// JSON with a line for each parameter and option.
std::string study_json(const Value& value, std::size_t depth = 0) {
  constexpr std::size_t longest_line = 10'000;
  if (!value.is_table() || value.table().empty() || depth == 2) {
    const std::string line = to_json(value);
    return line.size() <= longest_line ? line : line.substr(0, 300) + " ... (cut short)";
  }
  std::string json;
  for (const auto& [name, entry] : value.table()) {
    json += json.empty() ? "{\n" : ",\n";
    json += std::string(2 * depth + 2, ' ') + to_json(name) + ": " + study_json(entry, depth + 1);
  }
  return json + "\n" + std::string(2 * depth, ' ') + "}";
}

Table units_by_role(const Plan& plan) {
  return {{"param", parameter_units(plan)}, {"output", output_units(plan)}};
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

// The few options that the scripts read. The others, such as cases, may be of any size.
Table describe_study(const Plan& plan, const PageStyle& style, const Table& study) {
  const Table& options = study.at(workflow_name(plan.study)).table();
  const Value* objective = options.find("objective");
  const Value* adaptive = options.find("adaptive");
  Table logarithmic;
  for (const auto& [name, entry] : study.at("parameters").table()) {
    if (entry.is_table() &&
        (entry.table().contains("loguniform") || entry.table().contains("lognormal")))
      logarithmic.set(name, true);
  }
  return {{"objective", objective != nullptr ? *objective : Value()},
          {"adaptive", adaptive != nullptr ? *adaptive : Value()},
          {"data", options.contains("data")},
          {"limits", options.contains("limits") ? options.at("limits") : List()},
          {"grouped", style.grouped},
          {"histograms", style.histograms},
          {"objective_title", style.objective_title},
          {"progress_note", style.progress_note},
          {"logarithmic", std::move(logarithmic)}};
}

// Cheaper levels of fidelity are another model.
bool at_highest_level(const Table& summary, const TrialRecord& trial) {
  const Value* fidelity = summary.find("fidelity");
  if (fidelity == nullptr) return true;
  const Value* level = trial.params.find(fidelity->table().at("parameter").text());
  return level == nullptr || *level == fidelity->table().at("levels").list().back();
}

// A winner is a point, which several trials may share.
std::set<std::int64_t> points_of(const std::vector<std::int64_t>& winners,
                                 const StoreReader& store) {
  std::set<std::int64_t> points;
  for (const std::int64_t winner : winners)
    points.insert(store.row(winner).value_or(Row()).trial.point);
  return points;
}

// All that takes a pass over the trials.
void read_trials(const Plan& plan, const PageStyle& style, const StoreReader& store,
                 const std::set<std::int64_t>& winning, Page& page) {
  Table& summary = page.result.summary;
  const std::vector<Run> runs = store.runs();
  Improvements improvements(style.progress ? make_workflow(plan, runs) : nullptr, runs);
  Histories histories;
  OutputRanges ranges;
  Tally lost;
  store.scan(improvements.reads_arrays() || style.derive_reads_arrays, [&](Row& row) {
    improvements.add(row);
    if (row.pending) return;
    const TrialRecord& trial = row.trial;
    const bool won = winning.contains(trial.point);
    if (style.ranges) ranges.add(trial);
    // Before they are grouped, so that the table and the summary group them alike.
    row.trial.error = page.hide(trial.error);
    row.trial.log = trial.error.empty() ? "" : page.hide(trial.log);
    if (trial.status != Status::complete) lost.add(trial);
    if (style.histories && (winning.empty() ? at_highest_level(summary, trial) : won))
      histories.offer(trial);
    if (!page.trials.wants(trial)) return;
    Named<Table> derived{{"own", {}}, {"objective", {}}};
    Table& own = *derived.find("own");
    own.set("started", trial.started > 0 ? Value(study_time(runs, trial.started)) : Value());
    if (won) own.set("winner", 1);
    if (style.derive && trial.status == Status::complete)
      style.derive(trial, own, *derived.find("objective"));
    row.trial.params = page.hide(trial.params);
    row.note = page.hide(Table{{"labels", labels_of(row)}});
    page.trials.add(row, derived);
  });

  page.answer += ranges.describe();
  page.figures.curves.set("histories", histories.read(store));
  page.data.set("histories", histories.facts());
  page.data.set("improvements", improvements.table());
  page.data.set("runs", describe_runs(runs));
  // With paths hidden, errors may group otherwise than in the summary.
  Table regrouped;
  List unused;
  lost.summarise({}, regrouped, unused);
  summary.set("failures", regrouped.at("failures"));
}

// Errors may name the folders as they were when the study last ran.
PathHider hider_for(const Plan& plan, const StoreReader& store, const std::filesystem::path& dir) {
  const Table origin = parse_json(store.meta("origin").value_or("")).table();
  const char* home = std::getenv("HOME");
  return PathHider(
      origin.at("directory").text(),
      {dir, plan.study.directory, origin.at("folder").text(), home != nullptr ? home : ""});
}

}  // namespace

Page gather_page(const Plan& plan, Result result, const Folder& folder, Figures figures) {
  const StoreReader store(folder.pinned());
  PathHider hide = hider_for(plan, store, result.dir);
  Answer answer = plan.kind().answer(hide(result.summary), &plan.study);
  const std::vector<std::int64_t>& winners = answer.winners;
  Page page{.result = std::move(result),
            .answer = std::move(answer.text),
            .figures = std::move(figures),
            .trials = TrialTable(points_of(evenly_thinned(winners, 2000), store)),
            .hide = std::move(hide)};
  const PageStyle style = plan.kind().style(plan);
  read_trials(plan, style, store,
              style.marks_winners ? points_of(winners, store) : std::set<std::int64_t>(), page);

  const Table study = to_table(plan.study);
  page.data.set("options", describe_study(plan, style, study));
  page.data.set("file", std::filesystem::path(plan.study.source.file).filename().string());
  Table provenance;
  for (const auto& [name, fact] : describe_provenance(plan, {})) provenance.set(name, fact);
  page.data.set("provenance", std::move(provenance));
  page.data.set("written", calendar_seconds());
  page.data.set("seed", std::to_string(plan.study.seed));  // JavaScript would round a large one.
  page.data.set("units", units_by_role(plan));
  page.study_text = plan.study.source.text.empty() ? study_json(study) : plan.study.source.text;
  page.pictures = find_pictures(folder / trials_folder, evenly_thinned(winners, 4));
  return page;
}

}  // namespace chronofleet::detail
