#include <fmt/format.h>

#include <cmath>

#include "core/axis.hpp"
#include "core/json.hpp"
#include "core/marginal.hpp"
#include "core/names.hpp"
#include "input/text_file.hpp"
#include "input/toml_file.hpp"
#include "study/plan/fields.hpp"
#include "study/plan/study_table.hpp"

namespace chronofleet {
namespace detail {
namespace {

void expect(bool holds, const std::string& key, const Value& value, std::string_view wanted) {
  if (holds) return;
  const bool quoted =
      value.is_text() && value.text().find_first_not_of("0123456789.e+-") == std::string::npos;
  throw InputError(
      key, fmt::format("expected {}, but got {:.80}.{}", wanted,
                       value.is_number() ? fmt::format("{}", value.number()) : to_json(value),
                       quoted && !value.text().empty() ? " A number takes no quotes." : ""));
}

void read(const std::string& /*key*/, const Value& value, Value& field) { field = value; }

void read(const std::string& key, const Value& value, bool& field) {
  expect(value.is_boolean(), key, value, "true or false");
  field = value.boolean();
}

void read(const std::string& key, const Value& value, double& field) {
  expect(value.is_number() && std::isfinite(value.number()), key, value, "a finite number");
  field = value.number();
}

void read(const std::string& key, const Value& value, std::int64_t& field) {
  const bool whole = value.is_number() && value.number() == std::floor(value.number()) &&
                     std::abs(value.number()) < 0x1p53;
  expect(value.is_integer() || whole, key, value, "a whole number");
  field = value.is_integer() ? value.integer() : static_cast<std::int64_t>(value.number());
}

void read(const std::string& key, const Value& value, std::string& field) {
  expect(value.is_text(), key, value, "text in quotes");
  field = value.text();
}

void read(const std::string& key, const Value& value, Table& field) {
  expect(value.is_table(), key, value, "a table of names and values");
  field = value.table();
}

void read(const std::string& key, const Value& value, std::vector<std::string>& field) {
  for (const Value& item : value.is_list() ? value.list() : List{value}) {
    const std::string item_key = fmt::format("{}.{}", key, field.size());
    read(item_key, item, field.emplace_back());
  }
}

template <class Enum>
  requires std::is_enum_v<Enum>
void read(const std::string& key, const Value& value, Enum& field) {
  expect(value.is_text(), key, value, "a name in quotes");
  try {
    field =
        parse_name<Enum>(lower_case(value.text()), names_of(field), key.substr(key.rfind('.') + 1));
  } catch (const InputError& error) {
    throw InputError(key, error.what());
  }
}

void read(const std::string& /*key*/, const Value& value, List& field) {
  field = value.is_list() ? value.list() : List{value};
}

template <class Options>
  requires std::is_aggregate_v<Options>
void read(const std::string& key, const Value& value, Options& options);
template <class Options>
void read(const std::string& key, const Value& value, std::vector<Options>& tables);

template <class T>
void read(const std::string& key, const Value& value, std::optional<T>& field) {
  read(key, value, field.emplace());
}

void read(const std::string& key, const Value& value, ModelSpec& model);
void read(const std::string& key, const Value& value, Space& space);

std::vector<std::string> keys_elsewhere();
std::string section_of(const std::string& name);
std::vector<std::string> workflows_with(const std::string& name);

InputError misplaced(const std::string& prefix, const std::string& name) {
  return {prefix + name, fmt::format("this key belongs {}. Move it there.", section_of(name))};
}

// Reads the keys that it is shown, and then refuses any other.
class FieldReader {
 public:
  FieldReader(const std::string& key, const Value& value) : prefix_(key.empty() ? "" : key + ".") {
    read(key, value, table_);
  }

  void operator()(const std::string& name, auto& field) {
    known_.emplace_back(name);
    if (const Value* value = table_.find(name); value != nullptr && !value->is_null())
      read(prefix_ + name, *value, field);
  }

  void refuse_others(const std::vector<std::string>& also_known = {}) {
    known_.insert(known_.end(), also_known.begin(), also_known.end());
    for (const std::string& name : table_.names()) {
      if (std::ranges::find(known_, name) != known_.end()) continue;
      const auto stray = nearest_name(name, keys_elsewhere());
      if (stray == name) throw misplaced(prefix_, name);
      if (const auto owners = workflows_with(name);
          !owners.empty() && !nearest_name(name, known_)) {
        throw InputError(prefix_ + name,
                         fmt::format("unknown key here: only {} {} it. {}", join_words(owners),
                                     owners.size() > 1 ? "take" : "takes", suggest(name, known_)));
      }
      throw InputError(prefix_ + name, stray && !nearest_name(name, known_)
                                           ? fmt::format("unknown key. Did you mean '{}'?", *stray)
                                           : "unknown key. " + suggest(name, known_));
    }
  }

 private:
  std::string prefix_;
  Table table_;
  std::vector<std::string> known_;
};

template <class Options>
  requires std::is_aggregate_v<Options>
void read(const std::string& key, const Value& value, Options& options) {
  // A table with a kind may be given as that alone.
  if constexpr (requires { options.kind; } && !requires { Options::workflow; }) {
    if (value.is_text()) return read(key, value, options.kind);
  }
  FieldReader reader(key, value);
  fields(reader, options);
  reader.refuse_others();
}

template <class Options>
void read(const std::string& key, const Value& value, std::vector<Options>& tables) {
  expect(value.is_list(), key, value, fmt::format("a list of tables, each headed [[{}]]", key));
  for (const Value& item : value.list()) {
    const std::string item_key = fmt::format("{}.{}", key, tables.size());
    read(item_key, item, tables.emplace_back());
  }
}

std::vector<std::string> keys_elsewhere() {
  std::vector<std::string> keys = option_names().at("run");
  keys.insert(keys.end(), {"model", "seed", "constraints", "units", "note", "trials", "templates"});
  return keys;
}

std::vector<std::string> workflows_with(const std::string& name) {
  std::vector<std::string> owners;
  for (const auto& [table, keys] : option_names()) {
    if (table != "run" && std::ranges::count(keys, name) > 0)
      owners.push_back(fmt::format("[{}]", table));
  }
  return owners;
}

// TOML puts a key in whichever table was opened last, so a right key in a wrong place is common.
std::string section_of(const std::string& name) {
  if (name == "model" || name == "seed" || name == "constraints" || name == "units" ||
      name == "note")
    return "at the top, above the first [table]";
  if (name == "templates") return "beside the command, in model = { ... }";
  if (name == "trials") return "in the workflow's table, such as [doe]";
  return "in [run]";
}

void read(const std::string& key, const Value& value, ModelSpec& model) {
  if (value.is_text()) {
    model.name = value.text();
    return;
  }
  expect(value.is_table(), key, value, "a name in quotes, or { command = [...] }");
  FieldReader reader(key, value);
  reader("command", model.command);
  reader("cwd", model.cwd);
  reader("templates", model.templates);
  reader("outputs", model.outputs);
  reader.refuse_others();
}

Distribution read_distribution(const std::string& key, const Value& value) {
  if (!value.is_table()) return fixed(value);
  std::optional<Distribution> found;
  for (const auto& [name, arguments] : value.table()) {
    if (name == "step" || name == "knots" || name == "duration" || name == "bounds") continue;
    const auto kind = std::ranges::find(distribution_names, name);
    if (kind == distribution_names.end()) {
      std::vector<std::string> valid(distribution_names.begin(), distribution_names.end());
      valid.insert(valid.end(), {"step", "bounds"});
      throw InputError(key + "." + name,
                       fmt::format("unknown distribution. {}", suggest(name, valid)));
    }
    if (found) throw InputError(key, "it has two distributions. Keep one.");
    expect(name == "fixed" || arguments.is_list(), key + "." + name, arguments,
           "a list in [brackets]");
    found = {static_cast<Distribution::Kind>(kind - distribution_names.begin()),
             name == "fixed" ? List{arguments} : arguments.list()};
  }
  if (!found) throw InputError(key, "it has no distribution. Write, say, { uniform = [0, 1] }.");
  for_each_option(*found, FieldReader(key, value));
  if (!found->bounds) return *found;
  const auto [low, high] = bounds_of(key, *found);
  return truncated(*found, low, high);
}

bool holds_comparison(const Value& value) {
  if (value.is_list()) return std::ranges::any_of(value.list(), holds_comparison);
  return value.is_text() && value.text().find_first_of("<>=") != std::string::npos;
}

void read(const std::string& key, const Value& value, Space& space) {
  expect(value.is_table(), key, value, "a table of names and values");
  for (const auto& [name, entry] : value.table()) {
    if (name == "constraints" && holds_comparison(entry)) throw misplaced(key + ".", name);
    space.set(name, read_distribution(key + "." + name, entry));
  }
}

}  // namespace

DataFile parse_data_file(const std::string& key, const Value& value) {
  if (value.is_text()) return {.file = value.text()};
  expect(value.is_table() && value.table().contains("file"), key, value,
         R"(a file's name in quotes, or a table such as { file = "rig.csv", header = 12 })");
  DataFile file;
  read(key, value, file);
  const Value& header = file.header;
  expect(header.is_null() || header == false || (header.is_integer() && header.integer() > 0),
         key + ".header", header, "a line's number, counted from 1, or false for no header");
  for (const auto& [name, column] : file.columns) {
    expect(column.is_text() || (column.is_integer() && column.integer() > 0),
           key + ".columns." + name, column, "a heading, or a column's number, counted from 1");
  }
  for (const auto& [name, unit] : file.units)
    expect(unit.is_text(), key + ".units." + name, unit, "a unit in quotes");
  for (const Value& code : file.missing)
    expect(code.is_text() || code.is_number(), key + ".missing", code, "numbers or texts");
  return file;
}

Named<std::vector<std::string>> option_names() {
  Named<std::vector<std::string>> tables;
  const auto add = [&tables]<class Options>(std::string_view table, const Options& /*tag*/) {
    constexpr auto names = boost::pfr::names_as_array<Options>();
    tables.set(std::string(table), {names.begin(), names.end()});
  };
  for_each_workflow([&add](const auto& options) { add(options.workflow, options); });
  add("run", RunOptions());
  return tables;
}

}  // namespace detail

Study parse_study(const Table& table) {
  using namespace detail;
  std::vector<std::string> workflows = option_names().names();
  std::erase(workflows, "run");
  Study study;
  FieldReader reader("", table);
  reader("model", study.model);
  reader("seed", study.seed);
  reader("constraints", study.constraints);
  reader("units", study.units);
  reader("note", study.note);
  reader("parameters", study.parameters);
  reader("run", study.run);
  reader.refuse_others(workflows);

  std::vector<std::string> given;
  std::ranges::copy_if(table.names(), std::back_inserter(given), [&](const std::string& name) {
    return std::ranges::count(workflows, name) > 0;
  });
  bool has_model = table.contains("model");
  for_each_workflow([&](auto options) {
    if (given.size() != 1 || given[0] != options.workflow) return;
    read(given[0], table.at(given[0]), options);
    if constexpr (requires { options.brings_model(); }) has_model |= options.brings_model();
    study.workflow = std::move(options);
  });
  if (!has_model)
    throw InputError("model", R"(missing. Put a line such as model = "lander" at the top.)");
  if (given.empty())
    throw InputError("workflow",
                     fmt::format("missing. Add one table that says what to do: the choices are {}.",
                                 join_words(workflows)));
  if (given.size() > 1)
    throw InputError(given[1], fmt::format("a study has one workflow, but this has {}. Keep one.",
                                           join_words(given)));
  return study;
}

Study read_study(const std::filesystem::path& file) {
  Source source{.file = file.string(), .text = detail::read_text_file(file)};
  detail::TomlDocument document = detail::parse_toml(source.text, source.file);
  source.lines = std::move(document.lines);
  Study study = detail::located(source, [&] { return parse_study(document.table); });
  study.directory = std::filesystem::absolute(file).parent_path();
  study.source = std::move(source);
  return study;
}

}  // namespace chronofleet
