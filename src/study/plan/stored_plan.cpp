#include <fmt/format.h>

#include <algorithm>

#include "core/json.hpp"
#include "data/stored_sheet.hpp"
#include "study/plan/plan.hpp"
#include "study/plan/study_table.hpp"
#include "study/reuse/examples.hpp"

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

// SQLite holds no value of 1e9 bytes.
std::string storable(const Table& sheets) {
  constexpr std::size_t most_megabytes = 900;
  std::string text = to_json(sheets);
  if (text.size() > most_megabytes << 20U) {
    throw InputError(
        fmt::format("the data take over {} MB to store. Keep only the rows and columns you need.",
                    most_megabytes));
  }
  return text;
}

Table write_model_info(const ModelInfo& model) {
  Table parameters;
  for (const ParameterInfo& p : model.parameters)
    parameters.set(p.name, Table{{"default", p.fallback}, {"unit", p.unit}});
  Table outputs;
  for (const OutputInfo& output : model.outputs)
    outputs.set(output.name, Table{{"unit", output.unit}});
  return {{"parameters", std::move(parameters)}, {"outputs", std::move(outputs)}};
}

ModelInfo read_model_info(const Table& table) {
  ModelInfo model;
  for (const auto& [name, p] : table.at("parameters").table())
    model.parameters.push_back({name, p.table().at("default"), p.table().at("unit").text()});
  for (const auto& [name, output] : table.at("outputs").table())
    model.outputs.push_back({name, output.table().at("unit").text()});
  return model;
}

// Where a path is now, if it has moved together with the study's folder.
fs::path moved_along(const fs::path& then, const Table& origin, const fs::path& folder) {
  return (folder / then.lexically_relative(origin.at("folder").text())).lexically_normal();
}

// The study's folder may have moved alone, or together with the model's files.
fs::path find_directory(const Table& origin, const fs::path& folder, const std::vector<Run>& runs) {
  fs::path then = origin.at("directory").text();
  fs::path beside = moved_along(then, origin, folder);
  std::vector<std::string> landmarks =
      runs.empty() ? std::vector<std::string>() : runs.back().fingerprint.names();
  landmarks.push_back(fs::path(origin.at("file").text()).filename());
  std::error_code ignored;
  if (std::ranges::any_of(landmarks, [&](const std::string& file) {
        return fs::is_regular_file(beside / file, ignored);
      }))
    return beside;
  if (fs::is_directory(then, ignored)) return then;
  return fs::is_directory(beside, ignored) ? beside : folder;
}

}  // namespace

Named<std::string> to_meta(const Plan& plan, const fs::path& folder) {
  Study study = plan.study;
  study.run.max_time.reset();
  study.run.ray.clear();
  Table origin{{"directory", study.directory.string()},
               {"folder", folder.string()},
               {"file", study.source.file},
               {"text", study.source.text},
               {"ray", plan.study.run.ray},
               {"converts_cells", plan.converts_cells},
               {"model_errors", plan.model_errors}};
  if (plan.reused > 0) origin.set("reused", plan.reused);
  if (!plan.cautions.empty()) origin.set("cautions", plan.cautions);
  if (plan.draws_posterior) origin.set("draws_posterior", true);
  if (plan.draws_unconverged) origin.set("draws_unconverged", true);
  if (!plan.provenance.empty()) origin.set("provenance", plan.provenance);
  if (plan.code_source)
    origin.set("code", List{plan.code_source->folder.string(), plan.code_source->begun});
  Named<std::string> meta{{"study", to_json(to_table(study))},
                          {"origin", to_json(origin)},
                          {Versions::key, plan.versions.to_json()},
                          {"model", to_json(write_model_info(plan.model))}};
  if (!study.model.pickle.empty()) meta.set("pickle", study.model.pickle);
  Table sheets;
  for (const auto& [key, sheet] : plan.sheets) sheets.set(key, write_sheet(sheet));
  if (!sheets.empty()) meta.set("sheets", storable(sheets));
  if (plan.examples) meta.set("examples", write_examples(*plan.examples));
  return meta;
}

Plan stored_plan(const StoreReader& store, const fs::path& folder, Registry registry) {
  const auto table = [&store](const char* key) {
    return parse_json(store.meta(key).value_or("")).table();
  };
  Plan plan{.study = parse_study(table("study")),
            .registry = registry,
            .model = read_model_info(table("model"))};
  const Table origin = table("origin");
  plan.study.directory = find_directory(origin, folder, store.runs());
  plan.study.source = {.file = origin.at("file").text(), .text = origin.at("text").text()};
  if (const Value* ray = origin.find("ray")) plan.last_ray = ray->text();
  if (const Value* code = origin.find("code")) {
    const fs::path then = code->list().at(0).text();
    const fs::path beside = moved_along(then, origin, folder);
    std::error_code absent;
    plan.code_source = {fs::exists(beside / store_file, absent) ? beside : then,
                        code->list().at(1).number()};
  }
  plan.versions = Versions::stored_in(store);
  plan.study.model.pickle = store.meta("pickle").value_or("");
  plan.converts_cells = origin.contains("converts_cells") && origin.at("converts_cells").boolean();
  if (const Value* errors = origin.find("model_errors")) plan.model_errors = errors->table();
  if (const Value* reused = origin.find("reused")) plan.reused = reused->integer();
  if (const Value* cautions = origin.find("cautions")) plan.cautions = cautions->list();
  plan.draws_posterior = origin.contains("draws_posterior");
  plan.draws_unconverged = origin.contains("draws_unconverged");
  if (const Value* provenance = origin.find("provenance")) plan.provenance = provenance->table();
  const Table sheets = store.meta("sheets") ? table("sheets") : Table();
  for (const auto& [key, file] : data_files(plan.study)) {
    // Format 1 keeps the files of experiments by path, and any other as "sheet".
    const Value* sheet = sheets.contains(key) ? sheets.find(key) : sheets.find(file.file);
    plan.sheets.set(key, sheet != nullptr ? read_stored_sheet(sheet->table())
                                          : read_stored_sheet(table("sheet")));
  }
  if (const auto examples = store.meta("examples"))
    plan.examples = std::make_shared<const StoredExamples>(read_examples(*examples));
  return plan;
}

}  // namespace chronofleet::detail
