#include <fmt/format.h>

#include <chronofleet/result.hpp>

#include "core/json.hpp"
#include "report/export.hpp"
#include "store/folder.hpp"
#include "study/ledger.hpp"

namespace chronofleet {

using detail::Row;
using detail::StoreReader;

Result load(const std::filesystem::path& dir) {
  // Asked first, so that a study which ends meanwhile is not taken for one that was killed.
  const bool running = detail::FolderLock::held(dir);
  const StoreReader store(dir);
  const std::filesystem::path folder = std::filesystem::canonical(dir);
  if (const auto summary = store.meta("summary"))
    return {folder, detail::parse_json(*summary).table()};

  double seconds = 0;
  for (const detail::Run& run : store.runs()) seconds += run.seconds;
  const detail::Plan plan = detail::stored_plan(store, folder);
  return {folder,
          detail::Ledger(plan, store).summarise(store, running ? "running" : "killed", seconds)};
}

std::vector<TrialRecord> Result::trials(bool arrays) const {
  std::vector<TrialRecord> trials;
  StoreReader(dir).scan(arrays, [&trials](Row& row) {
    if (!row.pending) trials.push_back(std::move(row.trial));
  });
  return trials;
}

TrialRecord Result::trial(std::int64_t number) const {
  auto row = StoreReader(dir).row(number);
  if (!row || row->pending) {
    throw InputError(fmt::format("trial {} {}. Trials count from 0; the export lists them.", number,
                                 row ? "has not ended" : "is not in this study"));
  }
  return std::move(row->trial);
}

void Result::tabulate(const std::function<void(const List&)>& visit) const {
  detail::tabulate(StoreReader(dir), visit);
}

void Result::write_csv(std::ostream& out) const { detail::export_csv(StoreReader(dir), out); }

void Result::write_json(std::ostream& out) const { detail::export_json(StoreReader(dir), out); }

}  // namespace chronofleet
