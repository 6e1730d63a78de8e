#include "study/plan/study_table.hpp"

#include <fmt/format.h>

#include <chronofleet/run.hpp>

#include "core/axis.hpp"
#include "exec/models/model_name.hpp"
#include "study/plan/fields.hpp"

namespace chronofleet {
namespace detail {
namespace {

template <class Options>
Table write_fields(Options options);

Value write_distribution(const Distribution& distribution) {
  if (distribution.kind == Distribution::Kind::fixed) {
    const Value& value = distribution.arguments.at(0);
    if (value.is_table()) return Table{{"fixed", value}};
    return value;
  }
  return with_options({{kind_name(distribution), distribution.arguments}}, distribution);
}

Table write_space(const Space& space) {
  Table table;
  for (const auto& [name, distribution] : space) table.set(name, write_distribution(distribution));
  return table;
}

struct FieldWriter {
  template <class T>
  void operator()(const std::string& key, const std::optional<T>& value) {
    if (!value) return;
    // An empty list is written too, since it is not the same as none.
    if constexpr (requires { value->empty(); }) table.set(key, List());
    (*this)(key, *value);
  }
  void operator()(const std::string& key, const std::vector<std::string>& texts) {
    if (!texts.empty()) table.set(key, List(texts.begin(), texts.end()));
  }
  void operator()(const std::string& key, const Space& space) { (*this)(key, write_space(space)); }
  template <class Options>
    requires std::is_aggregate_v<Options>
  void operator()(const std::string& key, const std::vector<Options>& all) {
    List tables;
    for (const Options& options : all) tables.emplace_back(write_fields(options));
    (*this)(key, tables);
  }
  template <class T>
  void operator()(const std::string& key, const T& value) {
    if constexpr (std::is_enum_v<T>) {
      table.set(key, name_of(value));
    } else if constexpr (std::is_aggregate_v<T>) {
      table.set(key, write_fields(value));
    } else if (const Value& written = value;
               written != Value() && written != "" && written != Table() && written != List()) {
      table.set(key, written);
    }
  }

  Table table;
};

template <class Options>
Table write_fields(Options options) {
  FieldWriter writer;
  fields(writer, options);
  return writer.table;
}

Value write_model(const ModelSpec& model) {
  if (model.command.empty()) return model.name;
  FieldWriter writer;
  writer("command", model.command);
  writer("cwd", std::string(runs_in_trial_folder(model) ? "trial"
                            : model.cwd.empty()         ? "study"
                                                        : model.cwd));
  writer("templates", model.templates);
  writer("outputs", model.outputs);
  return writer.table;
}

}  // namespace

std::string workflow_name(const Study& study) {
  return std::visit([](const auto& options) { return std::string(options.workflow); },
                    study.workflow);
}

Table to_table(const Study& study) {
  Table table{
      {"model", write_model(study.model)},
      {"seed", study.seed},
      {"constraints", List(study.constraints.begin(), study.constraints.end())},
      {"parameters", write_space(study.parameters)},
      {workflow_name(study),
       std::visit([](const auto& options) { return write_fields(options); }, study.workflow)},
      {"run", write_fields(study.run)}};
  if (!study.units.empty()) table.set("units", study.units);
  if (!study.note.empty()) table.set("note", study.note);
  return table;
}

InputError locate(const InputError& error, const Source& source) {
  if (source.file.empty() || error.key().empty()) return error;
  // A key that is missing, or inside a list, takes the line of what encloses it.
  for (std::string key = error.key();; key.erase(key.rfind('.'))) {
    if (const std::int64_t* line = source.lines.find(key)) {
      return *line > 0 ? InputError(fmt::format("{}:{}: {}", source.file, *line, error.what()))
                       : InputError(error.what());
    }
    if (key.find('.') == std::string::npos)
      return InputError(fmt::format("{}: {}", source.file, error.what()));
  }
}

}  // namespace detail

Study with_overrides(const Study& study, const Table& overrides) {
  Table table = detail::to_table(study);
  Source source = study.source;
  for (const auto& [key, value] : overrides) {
    if (key == "seed" || key == "note") {
      table.set(key, value);
      source.lines.set(key, 0);
      continue;
    }
    const std::string section = key == "trials" ? detail::workflow_name(study) : "run";
    Table options = table.at(section).table();
    options.set(key, value);
    table.set(section, std::move(options));
    source.lines.set(section + "." + key, 0);  // No longer the file's doing.
  }
  Study changed = parse_study(table);
  changed.model = study.model;
  changed.outside_searcher = study.outside_searcher;
  changed.outside_metric = study.outside_metric;
  changed.frames = study.frames;
  changed.directory = study.directory;
  changed.source = std::move(source);
  return changed;
}

}  // namespace chronofleet
