#include <fmt/format.h>

#include <chronofleet/result.hpp>

#include "api/registry.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "report/export.hpp"
#include "store/folder.hpp"
#include "study/ledger.hpp"
#include "study/workflow_kind.hpp"

namespace chronofleet {

using detail::Row;
using detail::StoreReader;

namespace {

detail::LimitJudge limit_judge(const Result& result) {
  const auto plan =
      std::make_shared<const detail::Plan>(detail::stored_plan(result.dir, result.question));
  const detail::PageStyle style = plan->kind().style(*plan);
  const auto verdict = [plan, derive = style.derive](const TrialRecord& trial) {
    Table own;
    Table objectives;
    if (derive && trial.status == Status::complete) derive(trial, own, objectives);
    return own.contains("limits") ? own.at("limits") : Value();
  };
  return {verdict, style.derive_reads_arrays};
}

}  // namespace

Result load(const std::filesystem::path& dir) {
  // Asked first, so that a study which ends meanwhile is not taken for one that was killed.
  const bool running = detail::FolderLock::held(dir);
  const StoreReader store(dir);
  const std::filesystem::path folder = std::filesystem::canonical(dir);
  if (const auto summary = store.meta("summary"))
    return {folder, detail::parse_json(*summary).table(), store.begun()};

  double seconds = 0;
  std::string reason;
  for (const detail::Run& run : store.runs()) {
    seconds += run.seconds;
    reason = run.stop_reason;
  }
  if (running || reason.empty()) reason = running ? "running" : "killed";
  const detail::Plan plan = detail::stored_plan(store, folder, detail::registry());
  return {folder, detail::Ledger(plan, store).summarise(store, reason, seconds), store.begun()};
}

std::vector<TrialRecord> Result::trials(bool arrays) const {
  std::vector<TrialRecord> trials;
  StoreReader(dir, begun).scan(arrays, [&trials](Row& row) {
    if (!row.pending) trials.push_back(std::move(row.trial));
  });
  return trials;
}

TrialRecord Result::trial(std::int64_t number) const {
  auto row = StoreReader(dir, begun).row(number);
  if (!row || row->pending) {
    throw InputError(fmt::format("trial {} {}. Trials count from 0; the export lists them.", number,
                                 row ? "has not ended" : "is not in this study"));
  }
  return std::move(row->trial);
}

void Result::tabulate(const std::function<void(const List&)>& visit) const {
  const StoreReader store(dir, begun);
  detail::tabulate(store, limit_judge(*this), visit);
}

void Result::write_csv(std::ostream& out) const {
  const StoreReader store(dir, begun);
  detail::export_csv(store, limit_judge(*this), out);
}

void Result::write_json(std::ostream& out) const {
  const StoreReader store(dir, begun);
  detail::export_json(store, limit_judge(*this), out);
}

Result analyze(const std::filesystem::path& dir, const Table& question) {
  const std::vector<std::string> keys{"limits", "quantiles", "along"};
  for (const std::string& key : question.names()) {
    if (std::ranges::count(keys, key) == 0)
      throw InputError(key, "unknown key. " + detail::suggest(key, keys));
  }
  Result result = load(dir);
  if (question.empty()) return result;
  const StoreReader store(dir);
  const detail::Plan plan = detail::stored_plan(dir, question);
  const auto judge = detail::make_workflow(plan, store.runs());
  store.scan(question.contains("along") || judge->reads_arrays(), [&judge](Row& row) {
    if (row.pending || row.trial.status != Status::complete) return;
    judge->assess(row.trial);
    if (row.trial.status != Status::complete)
      throw InputError(fmt::format("in trial {}, {}", row.trial.number, row.trial.error));
  });
  result.summary = detail::Ledger(plan, store)
                       .summarise(store, result.summary.at("stop_reason").text(),
                                  result.summary.at("wall_seconds").number());
  result.question = question;
  return result;
}

}  // namespace chronofleet
