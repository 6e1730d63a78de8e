#include <algorithm>

#include "core/json.hpp"
#include "study/examples.hpp"
#include "study/plan.hpp"
#include "study/study_table.hpp"

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

// A cell is [text, number], with a null text if it is missing and a null number if it has none.
Table write_sheet(const Sheet& sheet) {
  List columns;
  for (const Column& column : sheet.columns) {
    List cells;
    for (const Cell& cell : column.cells) {
      cells.emplace_back(
          List{cell.missing ? Value() : cell.text, cell.number ? *cell.number : Value()});
    }
    columns.emplace_back(
        Table{{"name", column.name}, {"unit", column.unit}, {"cells", std::move(cells)}});
  }
  return {{"file", sheet.file},
          {"header_line", sheet.header_line},
          {"lines", List(sheet.lines.begin(), sheet.lines.end())},
          {"columns", std::move(columns)}};
}

Sheet read_stored_sheet(const Table& table) {
  Sheet sheet;
  sheet.file = table.at("file").text();
  sheet.header_line = static_cast<std::size_t>(table.at("header_line").integer());
  for (const Value& line : table.at("lines").list())
    sheet.lines.push_back(static_cast<std::size_t>(line.integer()));
  for (const Value& stored : table.at("columns").list()) {
    Column& column = sheet.columns.emplace_back(
        Column{stored.table().at("name").text(), stored.table().at("unit").text(), {}});
    for (const Value& cell : stored.table().at("cells").list()) {
      const Value& text = cell.list().at(0);
      const Value& number = cell.list().at(1);
      column.cells.push_back({text.is_null() ? "" : text.text(),
                              number.is_null() ? std::nullopt : std::optional(number.number()),
                              text.is_null()});
    }
  }
  return sheet;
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

// The study's folder may have moved alone, or together with the model's files.
fs::path find_directory(const Table& origin, const fs::path& folder, const std::vector<Run>& runs) {
  fs::path then = origin.at("directory").text();
  fs::path beside =
      (folder / then.lexically_relative(origin.at("folder").text())).lexically_normal();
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
  const Table origin{{"directory", study.directory.string()},
                     {"folder", folder.string()},
                     {"file", study.source.file},
                     {"text", study.source.text},
                     {"ray", plan.study.run.ray}};
  Named<std::string> meta{{"study", to_json(to_table(study))},
                          {"origin", to_json(origin)},
                          {"model", to_json(write_model_info(plan.model))}};
  if (!study.model.pickle.empty()) meta.set("pickle", study.model.pickle);
  if (plan.sheet) meta.set("sheet", to_json(write_sheet(*plan.sheet)));
  Table sheets;
  for (const auto& [file, sheet] : plan.sheets) sheets.set(file, write_sheet(sheet));
  if (!sheets.empty()) meta.set("sheets", to_json(sheets));
  if (plan.examples) meta.set("examples", write_examples(*plan.examples));
  return meta;
}

Plan stored_plan(const StoreReader& store, const fs::path& folder) {
  const auto table = [&store](const char* key) {
    return parse_json(store.meta(key).value_or("")).table();
  };
  Plan plan{.study = parse_study(table("study")), .model = read_model_info(table("model"))};
  const Table origin = table("origin");
  plan.study.directory = find_directory(origin, folder, store.runs());
  plan.study.source = {.file = origin.at("file").text(), .text = origin.at("text").text()};
  if (const Value* ray = origin.find("ray")) plan.last_ray = ray->text();
  plan.study.model.pickle = store.meta("pickle").value_or("");
  if (const auto sheet = store.meta("sheet"))
    plan.sheet = read_stored_sheet(parse_json(*sheet).table());
  for (const auto& [file, sheet] : store.meta("sheets") ? table("sheets") : Table())
    plan.sheets.set(file, read_stored_sheet(sheet.table()));
  if (const auto examples = store.meta("examples"))
    plan.examples = std::make_shared<const StoredExamples>(read_examples(*examples));
  return plan;
}

}  // namespace chronofleet::detail
