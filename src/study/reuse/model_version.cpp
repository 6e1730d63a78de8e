#include "study/reuse/model_version.hpp"

#include <algorithm>

#include "core/json.hpp"
#include "exec/models/file_use.hpp"
#include "exec/models/fingerprint.hpp"
#include "study/plan/plan.hpp"
#include "study/plan/study_table.hpp"

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

// How the name of a part begins if it may differ in each process, as a time or a token does.
constexpr std::string_view unsteady_part = "today's ";

bool is_written(const Value* hash) { return hash != nullptr && hash->text() == FileUse::written; }

bool has_text(const Value& value, const std::string& text) {
  const auto has = [&text](const Value& inner) { return has_text(inner, text); };
  if (value.is_table()) return std::ranges::any_of(value.table(), has, &Table::Entry::value);
  return value.is_list() ? std::ranges::any_of(value.list(), has) : value == text;
}

// In a parameter, a case or an experiment's conditions.
bool has_value(const Plan& plan, const std::string& text) {
  for (const auto& [key, sheet] : plan.sheets) {
    for (const Column& column : sheet.columns) {
      if (std::ranges::count(column.cells, text, &Cell::text) > 0) return true;
    }
  }
  return has_text(to_table(plan.study), text);
}

}  // namespace

Table parts_of(const ModelCard& card, const Plan& plan) {
  Table parts = card.fingerprint;
  const std::string& version = card.info.version;
  const std::size_t first = version.find("; "), end = version.find(": ", first);
  if (end == std::string::npos) return parts;
  const std::string value = version.substr(first + 2, end - first - 2);
  if (has_value(plan, value)) parts.set("the version of the " + value, version.substr(end + 2));
  return parts;
}

Versions Versions::stored_in(const StoreReader& store) {
  const auto stored = store.meta(key);
  if (!stored) return {};
  const Table table = parse_json(*stored).table();
  Versions versions;
  versions.files = table.at("files").table();
  versions.revision = table.at("revision").text();
  versions.held = table.at("held").table();
  versions.superseded = table.at("superseded").integer();
  return versions;
}

std::string Versions::to_json() const {
  return detail::to_json(
      Table{{"files", files}, {"revision", revision}, {"held", held}, {"superseded", superseded}});
}

ModelVersion::ModelVersion(const StoreReader& store, const Table* loaded, const fs::path& directory)
    : versions_(Versions::stored_in(store)) {
  for (const Table& files : store.files_of_last_run()) {
    for (const auto& [name, hash] : files) {
      if (!is_written(versions_.files.find(name))) versions_.files.set(name, hash);
    }
  }
  const std::vector<Run> runs = store.runs();
  const bool ran = !runs.empty() && runs.back().budget > 0;
  const Table before = ran ? runs.back().fingerprint : Table();
  parts_ = loaded != nullptr ? *loaded : with_files_of_today(before, directory);
  if (ran) changes_ = changed_parts(before, parts_);
  Table edited = FileUse::changed_since(versions_.files, directory, loaded != nullptr);
  for (const std::string& name : edited.names()) {
    if (std::ranges::count(changes_, name) == 0) changes_.push_back(name);
  }
  if (!edited.empty()) {
    edited.set("", versions_.revision);
    versions_.revision = digest(edited);
  }
  if (!changes_.empty()) {
    // The new model may read other files.
    files_read_ = std::exchange(versions_.files, {});
    versions_.held = {};
  }
  if (changes_.empty()) files_read_ = versions_.files;
  Table all = parts_;
  if (!versions_.revision.empty()) all.set("", versions_.revision);
  fingerprint_ = digest(all);
}

std::vector<std::string> ModelVersion::hear(const Table& seen) {
  // A model may write a file of its own in every trial.
  constexpr std::size_t most_files_if_written = 1000;
  std::vector<std::string> differing;
  for (const auto& [name, value] : seen) {
    const Value* used = versions_.files.find(name);
    const Value* known = parts_.contains(name) ? parts_.find(name) : used;
    if (is_written(used) || name.starts_with(unsteady_part)) continue;
    // A declared input is hashed whole, whatever its size.
    if (parts_.contains(name) && value.text().find(FileUse::large) != std::string::npos) continue;
    const bool fresh = value.text().starts_with(FileUse::fresh);
    const bool is_crowded = versions_.files.size() >= most_files_if_written;
    if (is_written(&value)) {
      if (known != nullptr || !is_crowded) learn(name, value.text());
    } else if (known == nullptr) {
      const bool is_spare = value.text() == FileUse::absent && is_crowded;
      if (!fresh && !is_spare) learn(name, value.text());
    } else if (*known != value && known->text() != value.text().substr(fresh ? 1 : 0)) {
      differing.push_back(name);
    }
  }
  return differing;
}

bool ModelVersion::changes_by_itself() const {
  return std::ranges::all_of(
      changes_, [](const std::string& name) { return name.starts_with(unsteady_part); });
}

bool ModelVersion::is_output(const std::string& name) const {
  return is_written(versions_.files.find(name));
}

bool ModelVersion::may_be_written(const std::vector<std::string>& names) const {
  return std::ranges::none_of(names, [this](const std::string& name) {
    return parts_.contains(name) || name.ends_with(".py");
  });
}

void ModelVersion::learn(const std::string& name, const std::string& hash) {
  versions_.files.set(name, hash);
  news_.set(name, hash);
}

}  // namespace chronofleet::detail
