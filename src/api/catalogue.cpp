#include "api/catalogue.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "api/registry.hpp"
#include "core/interruption.hpp"
#include "core/json.hpp"
#include "core/status.hpp"
#include "report/format.hpp"
#include "store/folder.hpp"
#include "study/plan/study_table.hpp"
#include "study/provenance.hpp"

namespace chronofleet::detail {

namespace fs = std::filesystem;

namespace {

std::string describe_range(const Value& range) {
  if (!range.is_table()) return to_json(range);
  std::vector<std::string> parts;
  for (const auto& [key, value] : range.table()) parts.push_back(key + " " + to_json(value));
  return fmt::format("{}", fmt::join(parts, ", "));
}

// Its time of beginning, and its row.
std::pair<double, std::vector<std::string>> catalogue_row(const fs::path& dir) {
  const bool running = FolderLock::held(dir);
  const StoreReader store(dir);
  const Study study = parse_study(parse_json(store.meta("study").value_or("")).table());
  const std::vector<Run> runs = store.runs();
  const Run last = runs.empty() ? Run{.stop_reason = "not begun"} : runs.back();
  const auto begun = static_cast<std::time_t>(store.begun());
  std::tm local{};
  localtime_r(&begun, &local);
  return {store.begun(),
          {short_path(dir), runs.empty() ? "" : fmt::format("{:%Y-%m-%d %H:%M}", local),
           workflow_name(study), one_line(describe_model(study.model), 40),
           fmt::format("{}/{}", store.count(Status::complete), last.budget),
           running                    ? "running"
           : last.stop_reason.empty() ? "killed"
                                      : last.stop_reason,
           one_line(study.note, 200)}};
}

void find_studies(const fs::path& folder, std::vector<fs::path>& found) {
  check_interruption();
  std::error_code unreadable;
  if (fs::exists(folder / store_file, unreadable)) found.push_back(folder);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string name = entry.path().filename();
    const bool of_trials = name == "trials" && std::ranges::count(found, folder) > 0;
    if (entry.is_directory(unreadable) && !entry.is_symlink(unreadable) && !name.starts_with('.') &&
        !of_trials)
      find_studies(entry, found);
  }
}

}  // namespace

std::string one_line(std::string text, std::size_t most) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  const std::string start = fmt::format("{:.{}}", text, most);
  return start.size() < text.size() ? start + "..." : text;
}

Named<std::string> facts_of(const fs::path& dir) {
  const Plan plan = stored_plan(dir);
  Named<std::string> facts;
  if (!plan.study.note.empty()) facts.set("note", plan.study.note);
  facts.set("model", describe_model(plan.study.model));
  for (const auto& [name, fact] : describe_provenance(plan, StoreReader(dir).runs()))
    facts.set(name, fact);
  const Table study = to_table(plan.study);
  const Table& options = study.at(workflow_name(plan.study)).table();
  for (const Value* space : {study.find("parameters"), options.find("uncertain")}) {
    if (space == nullptr) continue;
    for (const auto& [name, range] : space->table())
      facts.set("parameter " + name, describe_range(range));
  }
  if (const Value* draws = options.find("draws")) facts.set("draws", to_json(*draws));
  return facts;
}

std::string describe_study(const fs::path& dir) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, fact] : facts_of(dir))
    rows.push_back({one_line(name, 60), one_line(fact, name == "note" ? 2000 : 200)});
  return aligned(rows);
}

std::string stored_source(const fs::path& dir) {
  const Plan plan = stored_plan(dir);
  if (const Value* source = plan.provenance.find("source")) return source->text();
  throw InputError(
      "this study has no source: only that of a Python function is kept. Without --source, "
      "`status` names the model's file and commit.");
}

std::string list_studies(const fs::path& folder) {
  if (!fs::is_directory(folder))
    throw InputError(
        fmt::format("there is no folder {}. Name one that holds studies.", folder.string()));
  std::vector<fs::path> dirs;
  find_studies(fs::canonical(folder), dirs);
  if (dirs.empty()) return fmt::format("There is no study in or below {}.\n", folder.string());
  std::ranges::sort(dirs);
  std::multimap<double, std::vector<std::string>> studies;
  std::string unread;
  for (const fs::path& dir : dirs) {
    try {
      studies.insert(catalogue_row(dir));
    } catch (const std::exception& error) {
      unread += fmt::format("{} cannot be read: {}\n", short_path(dir), error.what());
    }
  }
  std::vector<std::vector<std::string>> rows{
      {"folder", "begun", "workflow", "model", "complete", "state", "note"}};
  for (auto& study : studies) rows.push_back(std::move(study.second));
  return aligned(rows) + unread;
}

}  // namespace chronofleet::detail
