#include "study/plan/plan.hpp"

#include <fmt/format.h>

#include <cmath>
#include <sstream>

#include "core/declared.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "core/secrets.hpp"
#include "exec/models/model_name.hpp"
#include "exec/models/placeholders.hpp"
#include "study/plan/study_table.hpp"
#include "study/workflow_kind.hpp"

namespace chronofleet::detail {
namespace {

template <class T>
void check_range(const char* key, std::optional<T> value, double least, double most,
                 std::string_view rule) {
  if (value && !(static_cast<double>(*value) >= least && static_cast<double>(*value) <= most)) {
    throw InputError(fmt::format("run.{}", key),
                     fmt::format("it is {}, but must be {}.", *value, rule));
  }
}

Sheet read_named_sheet(const Study& study, const std::string& key, const DataFile& options) {
  if (const Table* frame = study.frames.find(options.file)) return sheet_of(*frame, options);
  const std::filesystem::path path =
      (study.directory / options.file).lexically_proximate(std::filesystem::current_path());
  // The reader explains any other fault, such as a folder that may not be entered.
  if (std::error_code fault; !std::filesystem::exists(path, fault) && !fault) {
    throw InputError(key, fmt::format("there is no file '{}' in {}. Correct the path.",
                                      options.file, study.directory.string()));
  }
  return read_sheet(path, options);
}

void add_data_files(const std::string& key, const Value& given, Named<DataFile>& files) {
  if (given.is_null() || given == "") return;
  if (!given.is_list()) return files.set(key, parse_data_file(key, given));
  for (std::size_t i = 0; const Value& one : given.list()) {
    const std::string own = fmt::format("{}.{}", key, i++);
    if (&*std::ranges::find(given.list(), one) != &one)
      throw InputError(own, "this file is listed twice, and would count twice. Remove one.");
    files.set(own, parse_data_file(own, one));
  }
}

// JSON has neither infinity nor NaN, so the study would change when it was resumed.
void check_storable(const std::string& key, const Value& value) {
  if (value.is_number() && !std::isfinite(value.number())) {
    throw InputError(key, fmt::format("{} cannot be stored. Give a finite number, such as 1e30.",
                                      value.number()));
  }
  if (value.is_list()) {
    for (std::size_t i = 0; const Value& item : value.list())
      check_storable(fmt::format("{}.{}", key, i++), item);
  } else if (value.is_table()) {
    for (const auto& [name, item] : value.table())
      check_storable(key.empty() ? name : key + "." + name, item);
  }
}

void refuse_secrets(const std::vector<std::string>& command) {
  const Secrets secrets;
  std::string option;
  for (std::size_t number = 0; const std::string& argument : command) {
    std::string redacted = argument;
    secrets.redact(redacted);
    bool found = redacted != argument;
    std::istringstream words(argument);
    for (std::string word; words >> word; option = word.starts_with('-') ? word : "") {
      const std::size_t equals = word.find('=');
      found = found || is_typed_secret(word.starts_with('-') ? "" : option, word) ||
              (equals != std::string::npos &&
               is_typed_secret(word.substr(0, equals), word.substr(equals + 1)));
      if (equals != std::string::npos) word.clear();
    }
    if (found) {
      throw InputError(
          fmt::format("model.command.{}", number),
          R"(this looks like a secret, and the command is stored with the study. Put it in a variable of the environment, and pass that on, as in ["sh", "-c", "./sim --token \"$SIM_TOKEN\""].)");
    }
    ++number;
  }
}

void refuse_secrets(const std::string& key, const std::string& name, const Value& value) {
  if (value.is_text() && is_typed_secret(name, value.text())) {
    throw InputError(key,
                     "this looks like a secret, and parameters are stored with the study. Have "
                     "the model read it from the environment, or from a file.");
  }
  if (value.is_list()) {
    for (const Value& item : value.list()) refuse_secrets(key, name, item);
  } else if (value.is_table()) {
    for (const auto& [inner, item] : value.table()) refuse_secrets(key, inner, item);
  }
}

// Their NaNs are gaps, and they have a check of their own.
Study without_targets(Study study) {
  std::visit(
      [](auto& options) {
        if constexpr (requires { options.targets; }) {
          options.targets = {};
          for (Experiment& experiment : options.experiments) experiment.targets = {};
        }
      },
      study.workflow);
  return study;
}

}  // namespace

void check_run_options(const RunOptions& options) {
  if (options.ray.empty()) check_range("workers", options.workers, 1, 4096, "from 1 to 4096");
  check_range("workers", options.workers, 1, 1e6, "from 1 to a million");
  if (options.gpus != 0)
    check_range("gpus", std::optional(options.gpus), 1e-3, 4096, "0, or from 0.001 to 4096");
  if (options.gpus > 1 && options.gpus != std::floor(options.gpus))
    throw InputError("run.gpus", "only one GPU can be split. Give a whole number, or one below 1.");
  for (const auto& [name, amount] : options.resources) {
    if (const std::string lower = lower_case(name); lower == "cpu" || lower == "gpu")
      throw InputError("run.resources." + name,
                       fmt::format("this has its own key. Use '{}s'.", lower));
    if (name == "object_store_memory")
      throw InputError("run.resources." + name, "Ray lets no worker reserve this. Remove it.");
    if (name == "memory" && !(amount.is_number() && amount.number() >= 1e6))
      throw InputError("run.resources.memory", "give a number of bytes, such as 4e9 for 4 GB.");
    if (!amount.is_number() || !(amount.number() >= 1e-4 && amount.number() <= 1e15))
      throw InputError(
          "run.resources." + name,
          fmt::format("it is {:.80}, but must be a number, at least 0.0001.", to_json(amount)));
  }
  check_range("cpus", std::optional(options.cpus), 1e-3, 4096, "above 0 and at most 4096");
  check_range("timeout", options.timeout, 1e-9, 1e9,
              "a number of seconds above 0; for no limit, leave it out");
  check_range("retries", std::optional(options.retries), 0, 1000, "from 0 to 1000");
  check_range("recycle_after", options.recycle_after, 1, 1e18, "at least 1");
  check_range("max_time", options.max_time, 1e-9, 1e12,
              "a number of seconds above 0; for no limit, leave it out");
}

Named<DataFile> data_files(const Study& study) {
  Named<DataFile> files;
  const std::string key = workflow_name(study);
  std::visit(
      [&](const auto& options) {
        if constexpr (requires { options.cases; }) {
          const Value& cases = options.cases;
          if (cases.is_text() || (cases.is_table() && cases.table().contains("file")))
            add_data_files(key + ".cases", cases, files);
        } else if constexpr (requires { options.draws; }) {
          if (!options.draws.is_null())
            files.set(key + ".draws", parse_data_file(key + ".draws", options.draws));
        } else if constexpr (requires { options.experiments; }) {
          add_data_files(key + ".data", options.data, files);
          for (std::size_t i = 0; const Experiment& experiment : options.experiments)
            add_data_files(fmt::format("{}.experiments.{}.data", key, i++), experiment.data, files);
        }
      },
      study.workflow);
  return files;
}

std::vector<std::string> reused_folders(const Study& study) {
  return std::visit(
      [](const auto& options) -> std::vector<std::string> {
        if constexpr (requires { options.reuse; }) return options.reuse;
        return {};
      },
      study.workflow);
}

namespace {

Table units_with(const Plan& plan, const auto& declared) {
  Table units = plan.study.units;
  for (const auto& [name, unit] : units) {
    if (!unit.is_text() || unit == "")
      throw InputError("units." + name, R"(expected a unit in quotes, such as "m/s^2".)");
  }
  for (const auto& one : declared) {
    if (one.unit.empty()) continue;
    if (const Value* given = units.find(one.name); given != nullptr && *given != one.unit) {
      throw InputError("units." + one.name,
                       fmt::format("the model declares {}. Remove this; the unit of a file's "
                                   "column belongs in that file's table.",
                                   one.unit));
    }
    units.set(one.name, one.unit);
  }
  return units;
}

}  // namespace

Table parameter_units(const Plan& plan) { return units_with(plan, plan.model.parameters); }
Table output_units(const Plan& plan) { return units_with(plan, plan.model.outputs); }

Plan read_plan(const Study& study, Registry registry) {
  Plan plan{study, registry};
  plan.study.directory = std::filesystem::weakly_canonical(
      std::filesystem::absolute(study.directory.empty() ? "." : study.directory));
  check_run_options(study.run);
  plan.kind().prepare(plan);
  refuse_secrets(study.model.command);
  for (const auto& [name, distribution] : study.parameters)
    refuse_secrets("parameters." + name, name, distribution.arguments);
  if (!plan.code_source) (void)parse_model(plan.study.model);
  (void)parameter_units(plan);
  (void)output_units(plan);
  for (const auto& [key, file] : data_files(plan.study)) {
    if (!plan.sheets.contains(key)) plan.sheets.set(key, read_named_sheet(plan.study, key, file));
  }
  plan.study.frames = {};
  return plan;
}

void complete_plan(Plan& plan) {
  make_workflow(plan, {})->pin_defaults(plan.study);
  check_storable("", to_table(without_targets(plan.study)));
}

Space added_parameters(const Study& study) {
  Space added;
  std::visit(
      [&added](const auto& options) {
        if constexpr (requires { options.uncertain; }) {
          added = options.uncertain;
        } else if constexpr (requires { options.fidelity; }) {
          if (options.fidelity)
            added.set(options.fidelity->parameter,
                      {Distribution::Kind::choice, options.fidelity->levels});
        } else if constexpr (requires { options.experiments; }) {
          for (const Experiment& experiment : options.experiments) {
            for (const auto& [name, value] : experiment.conditions) added.set(name, fixed(value));
          }
        }
      },
      study.workflow);
  return added;
}

void check_parameters(const Study& study, const ModelInfo& model,
                      std::vector<std::string> columns) {
  for (const auto& added : added_parameters(study)) columns.push_back(added.name);
  check_declared(study.parameters, model.parameters, "model", columns);
  for (const auto& parameter : study.parameters) columns.push_back(parameter.name);
  check_placeholders(study.model.command, columns);
}

}  // namespace chronofleet::detail
