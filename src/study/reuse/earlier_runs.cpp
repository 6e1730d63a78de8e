#include "study/reuse/earlier_runs.hpp"

#include <fmt/format.h>

#include <set>

#include "core/json.hpp"
#include "core/names.hpp"
#include "report/export.hpp"
#include "study/plan/study_table.hpp"
#include "study/unread.hpp"
#include "study/workflow.hpp"

namespace chronofleet::detail {

namespace {

// In a note: the place in `reuse`, and the trial's number there.
constexpr const char* origin_key = "reused";

std::string reuse_key(const Plan& plan, std::int64_t place) {
  return fmt::format("{}.reuse.{}", workflow_name(plan.study), place);
}

struct EarlierStudy {
  std::unique_ptr<StoreReader> store;
  Plan plan;
};

EarlierStudy open_earlier(const Plan& plan, std::int64_t place, const std::string& name) {
  const std::filesystem::path folder = (plan.study.directory / name).lexically_normal();
  try {
    auto store = std::make_unique<StoreReader>(folder);
    Plan stored = stored_plan(*store, std::filesystem::canonical(folder), plan.registry);
    return {std::move(store), std::move(stored)};
  } catch (const InputError& error) {
    throw InputError(reuse_key(plan, place), error.what());
  }
}

// Those whose results are final, and hold for the study's latest model.
void scan_sound(const EarlierStudy& source, const std::function<void(Row&)>& visit) {
  const std::vector<std::string> versions = source.store->fingerprints();
  source.store->scan(false, [&](Row& row) {
    const std::string& own = row.trial.fingerprint;
    const bool holds =
        own.empty() || own == versions.back() || source.plan.versions.held.contains(own);
    if (holds && !row.pending && !row.doubted && row.trial.status != Status::outdated) visit(row);
  });
}

// The same for any two sets of parameters that give the model the same values.
std::string canonical_text(const Config& params, const ModelInfo& model) {
  std::map<std::string, std::string> sorted;
  for (const auto& [name, value] : params) {
    const auto declared = std::ranges::find(model.parameters, name, &ParameterInfo::name);
    if (declared != model.parameters.end() ? declared->fallback != value : model.parameters.empty())
      sorted[name] = to_json(value.is_number() ? Value(value.number()) : value);
  }
  std::string text;
  for (const auto& [name, value] : sorted) text += to_json(name) + value;
  return text;
}

// An earlier run's parameters as this study would give them. Empty if it never would.
std::optional<Config> in_own_terms(const Config& params, const ModelInfo& model, const Space& space,
                                   const std::vector<std::string>& further) {
  Config own;
  for (const auto& [name, distribution] : space) {
    const auto declared = std::ranges::find(model.parameters, name, &ParameterInfo::name);
    if (distribution.kind == Distribution::Kind::fixed) {
      own.set(name, distribution.arguments.at(0));
    } else if (params.contains(name) || declared != model.parameters.end()) {
      own.set(name, params.contains(name) ? params.at(name) : declared->fallback);
    } else {
      return std::nullopt;
    }
  }
  for (const std::string& name : further) {
    if (const Value* value = params.find(name)) own.set(name, *value);
  }
  return canonical_text(own, model) == canonical_text(params, model) ? std::optional(own)
                                                                     : std::nullopt;
}

// Throws InputError unless its model is ours. Returns the files that its trials have read.
Table check_same_model(const Plan& plan, const Table& parts, const EarlierStudy& source,
                       const std::string& key) {
  const ModelSpec& ours = plan.study.model;
  const ModelSpec& theirs = source.plan.study.model;
  const Value described = to_table(source.plan.study).at("model");
  const bool both_stored =
      ours.name.starts_with("callable:") && theirs.name.starts_with("callable:");
  if (!both_stored && to_table(plan.study).at("model") != described) {
    throw InputError(key,
                     fmt::format("that study is of another model, {:.200}. Remove it from 'reuse'.",
                                 to_json(described)));
  }
  if (!ours.outputs.empty() && plan.study.units != source.plan.study.units) {
    throw InputError(key,
                     "that study read its program's table in other 'units'. Give the same ones, or "
                     "remove it from 'reuse'.");
  }
  // A metric changes no run, and an objective only adds to its outputs.
  const auto is_idle = [&parts](const std::string& name) {
    const auto of_objective = [](const std::string& own) {
      return own.starts_with("the objective");
    };
    return name.starts_with("the metric") ||
           (of_objective(name) && std::ranges::none_of(parts.names(), of_objective));
  };
  ModelVersion version(*source.store, &parts, plan.study.directory);
  std::vector<std::string> changes = version.changes();
  std::erase_if(changes, is_idle);
  if (changes.empty()) return version.files_read();
  throw ModelChangedError(
      key, fmt::format("the model has changed since that study ran: see {:.300}. Remove it from "
                       "'reuse', or first resume it with --accept-model-change, which keeps the "
                       "trials that still hold.",
                       join_words(changes)));
}

}  // namespace

void adopt(Row row, std::vector<Row>& chosen, std::int64_t trials_a_point) {
  const std::int64_t number = std::ssize(chosen);
  chosen.push_back({.trial = {.number = number,
                              .point = number / trials_a_point,
                              .seed = row.trial.seed,
                              .params = std::move(row.trial.params)},
                    .pending = true,
                    .note = std::move(row.note)});
}

std::vector<Row> choose_earlier_runs(Plan& plan) {
  const std::vector<std::string> folders = reused_folders(plan.study);
  if (folders.empty()) return {};
  plan.reused = 0;
  const auto workflow = make_workflow(plan, {});
  std::vector<std::string> further = workflow->listed_parameters();
  for (const auto& added : added_parameters(plan.study)) further.push_back(added.name);
  std::vector<Row> chosen;
  for (std::int64_t place = -1; const std::string& folder : folders) {
    const EarlierStudy source = open_earlier(plan, ++place, folder);
    if (workflow->reuses_equal_runs()) continue;
    std::vector<Row> rows;
    scan_sound(source, [&](Row& row) {
      auto params =
          in_own_terms(row.trial.params, source.plan.model, plan.study.parameters, further);
      if (!params) return;
      row.trial.params = std::move(*params);
      row.note = {{origin_key, List{place, row.trial.number}}};
      rows.push_back(std::move(row));
    });
    const std::size_t before = chosen.size();
    const bool any_alike = !rows.empty();
    workflow->reuse(source.plan, std::move(rows), chosen);
    const Value caution = fmt::format(
        "No run of {} is reused, since {}.", folder,
        any_alike ? "they were not chosen as this study needs them to be, or it has them already"
                  : "none has this study's parameters and fixed values");
    if (chosen.size() == before && std::ranges::count(plan.cautions, caution) == 0)
      plan.cautions.push_back(caution);
  }
  plan.reused = std::ssize(chosen);
  return chosen;
}

EarlierRuns::EarlierRuns(const Plan& plan, const StoreReader& store, ModelVersion& version,
                         bool any_equal_run)
    : plan_(plan) {
  const std::vector<std::string> folders = reused_folders(plan.study);
  if (folders.empty()) return;
  std::set<Origin> taken;
  store.scan(false, [&taken](const Row& row) {
    if (const Value* origin = row.note.find(origin_key))
      taken.emplace(origin->list().at(0).integer(), origin->list().at(1).integer());
  });
  for (std::int64_t place = -1; const std::string& folder : folders) {
    try {
      EarlierStudy source = open_earlier(plan, ++place, folder);
      (void)version.hear(check_same_model(plan, version.parts(), source, reuse_key(plan, place)));
      if (any_equal_run) {
        scan_sound(source, [&](const Row& row) {
          const Origin origin(place, row.trial.number);
          if (row.trial.status == Status::complete && !taken.contains(origin))
            spare_.emplace(canonical_text(row.trial.params, plan.model), origin);
        });
      }
      sources_[place] = std::move(source.store);
    } catch (const InputError&) {
      if (!store.row(0)) throw;
    }
  }
}

bool EarlierRuns::fill_in(Row& row) {
  TrialRecord& trial = row.trial;
  if (trial.attempt > 1) return false;
  const std::string text = canonical_text(trial.params, plan_.model);
  if (const auto equal = spare_.lower_bound(text);
      !row.note.contains(origin_key) && equal != spare_.end() && equal->first == text) {
    row.note.set(origin_key, List{equal->second.first, equal->second.second});
    spare_.erase(equal);
  }
  const Value* origin = row.note.find(origin_key);
  const auto source =
      origin != nullptr ? sources_.find(origin->list().at(0).integer()) : sources_.end();
  if (source == sources_.end()) return false;
  std::optional<Row> earlier = source->second->row(origin->list().at(1).integer());
  // Another study may have taken that one's place.
  if (!earlier || earlier->pending || earlier->trial.status == Status::outdated ||
      canonical_text(earlier->trial.params, plan_.model) != text)
    return false;
  TrialRecord& ran = earlier->trial;
  trial = {.number = trial.number,
           .point = trial.point,
           .seed = ran.seed,
           .status = ran.status,
           .params = std::move(trial.params),
           .outputs = std::move(ran.outputs),
           .error = std::move(ran.error),
           .log = std::move(ran.log),
           .reports = std::move(ran.reports),
           .seconds = ran.seconds,
           .warnings = std::move(ran.warnings),
           .continued = ran.continued};
  if (const Value* unread = earlier->note.find(UnreadParameters::key))
    row.note.set(UnreadParameters::key, *unread);
  Table labels = labels_of(row);
  labels.set("reused", reused_folders(plan_.study).at(static_cast<std::size_t>(source->first)));
  row.note.set("labels", std::move(labels));
  return true;
}

bool EarlierRuns::gave(const Row& row) {
  return row.note.contains(origin_key) && row.trial.started == 0;
}

}  // namespace chronofleet::detail
