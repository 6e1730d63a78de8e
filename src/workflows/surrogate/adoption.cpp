#include "workflows/surrogate/adoption.hpp"

#include <fmt/format.h>

#include "analysis/surrogates/observations.hpp"
#include "analysis/surrogates/spaces.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "study/reuse/examples.hpp"
#include "study/workflow_kind.hpp"
#include "workflows/common/failing.hpp"

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* key = "surrogate.data";

StoreReader open_data(const fs::path& folder) {
  try {
    return StoreReader(folder.lexically_normal());
  } catch (const InputError& error) {
    throw InputError(key, error.what());
  }
}

StoredExamples copy_trials(const StoreReader& store, const Plan& old,
                           const SurrogateOptions& options) {
  // A surrogate's own data count as its trials.
  StoredExamples stored = old.examples ? *old.examples : StoredExamples();
  stored.crowded = stored.crowded || old.kind().crowds(old.study);
  std::vector<std::string> known = output_names(stored.examples);
  std::int64_t first_point = 0;
  for (const Example& example : stored.examples)
    first_point = std::max(first_point, example.point + 1);
  Examples examples(options.outputs, options.along);
  std::int64_t incomplete = 0;
  store.scan(true, [&](Row& row) {
    if (row.pending) return;
    if (row.trial.status != Status::complete) return void(++incomplete);
    for (const auto& output : row.trial.outputs) {
      if (std::ranges::count(known, output.name) == 0) known.push_back(output.name);
    }
    stored.fingerprints.insert(row.trial.fingerprint);
    row.trial.point += first_point;
    require_abscissa("surrogate", options.along, row.trial.outputs);
    examples.add(row.trial);
  });
  std::vector<Example> kept = examples.in_order();
  if (incomplete > 0) {
    stored.warnings.push_back(fmt::format("Left out, as not complete: {} of {}.",
                                          counted(incomplete, "trial"), options.data));
  }
  if (examples.offered() > std::ssize(kept)) {
    stored.warnings.push_back(fmt::format("It trains on a sample of {} of the {} trials of {}.",
                                          kept.size(), examples.offered(), options.data));
  }
  std::ranges::move(kept, std::back_inserter(stored.examples));
  if (stored.examples.size() < 2) {
    throw InputError(key, fmt::format("{} has {}. Resume it, or name another study.", options.data,
                                      counted(std::ssize(stored.examples), "complete trial")));
  }
  check_outputs(options.outputs, known);
  return stored;
}

// Such as a column of names among `cases`.
bool is_label(const std::string& name, const std::vector<Example>& examples,
              const ModelInfo& model) {
  if (!model.parameters.empty())
    return std::ranges::count(model.parameters, name, &ParameterInfo::name) == 0;
  std::set<std::string> texts;
  for (const Example& example : examples) {
    const Value* value = example.params.find(name);
    if (value != nullptr && !value->is_number()) texts.insert(to_json(*value));
  }
  return texts.size() > 2 && 2 * texts.size() > examples.size();
}

// What the old study declares, and whatever else its trials were given.
Space parameters_of(const Plan& old, StoredExamples& stored) {
  Space space = old.study.parameters;
  if (const auto* robust = std::get_if<RobustOptions>(&old.study.workflow)) {
    for (const auto& [name, distribution] : robust->uncertain) space.set(name, distribution);
  }
  std::vector<std::string> labels;
  for (const Example& example : stored.examples) {
    for (const auto& [name, value] : example.params) {
      if (space.contains(name) || std::ranges::count(labels, name) > 0) continue;
      if (is_label(name, stored.examples, old.model)) {
        labels.push_back(name);
      } else {
        space.set(name, fixed(value));
      }
    }
  }
  if (!labels.empty() && old.model.parameters.empty())
    stored.warnings.push_back(fmt::format("Taken as labels, not inputs: {}.", join_words(labels)));
  return space;
}

// Gives every example every parameter, or drops it.
void fill_in(StoredExamples& stored, const Space& space, const Table& defaults) {
  for (const auto& [name, distribution] : space) {
    if (is_derived(distribution)) continue;
    const auto lacks = [&name](const Example& example) { return !example.params.contains(name); };
    Value usual = defaults.contains(name) ? defaults.at(name) : Value();
    if (usual.is_null() && std::ranges::all_of(stored.examples, lacks)) {
      if (distribution.kind != Distribution::Kind::fixed) {
        throw InputError("parameters." + name,
                         fmt::format("the trials of 'data' do not have it. {}",
                                     suggest(name, stored.examples.at(0).params.names())));
      }
      usual = distribution.arguments.at(0);
    }
    for (Example& example : stored.examples) {
      if (lacks(example) && !usual.is_null()) example.params.set(name, usual);
    }
    if (const auto dropped = std::erase_if(stored.examples, lacks); dropped > 0) {
      // Or the one value that is left would pass for the model's own default.
      const auto as_first = [&](const Example& example) {
        return example.params.at(name) == stored.examples[0].params.at(name);
      };
      if (std::ranges::all_of(stored.examples, as_first)) {
        throw InputError(
            "surrogate.data",
            fmt::format(
                "{} do not set '{}'. Give the value that the model then used, in [parameters].",
                counted(static_cast<std::int64_t>(dropped), "trial"), name));
      }
      stored.warnings.push_back(fmt::format("Left out, for want of '{}': {}.", name,
                                            counted(static_cast<std::int64_t>(dropped), "trial")));
    }
  }
}

void adopt_model(Plan& plan, const Plan& source, const CodeSource& place) {
  Study& study = plan.study;
  const Study& old = source.study;
  study.model = old.model;
  study.model.pickle.clear();
  plan.code_source = old.model.pickle.empty() ? source.code_source : place;
  study.directory = old.directory;
  if (study.run.inputs.empty()) study.run.inputs = old.run.inputs;
  if (!study.run.timeout) study.run.timeout = old.run.timeout;
}

}  // namespace

Table defaults_of(const ModelInfo& model) {
  Table defaults;
  for (const ParameterInfo& parameter : model.parameters)
    defaults.set(parameter.name, parameter.fallback);
  return defaults;
}

void check_outputs(const std::vector<std::string>& wanted, const std::vector<std::string>& known) {
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (std::ranges::count(known, wanted[i]) > 0) continue;
    throw InputError(
        fmt::format("surrogate.outputs.{}", i),
        fmt::format("there is no output '{}'. {}", wanted[i], suggest(wanted[i], known)));
  }
}

void adopt_study(Plan& plan, const SurrogateOptions& options) {
  Study& study = plan.study;
  const fs::path folder = study.directory / options.data;
  const StoreReader store = open_data(folder);
  const Plan old = stored_plan(store, fs::canonical(folder), plan.registry);
  StoredExamples stored = copy_trials(store, old, options);

  Space space = parameters_of(old, stored);
  for (const auto& [name, distribution] : study.parameters) {
    if (!space.contains(name)) space.set(name, distribution);
  }
  Table defaults = defaults_of(old.model);
  for (const auto& [name, distribution] : study.parameters) {
    if (distribution.kind == Distribution::Kind::fixed && !defaults.contains(name))
      defaults.set(name, distribution.arguments.at(0));
  }
  fill_in(stored, space, defaults);
  space = covering(space, stored.examples);
  // What the user gives is for new trials.
  for (const auto& [name, distribution] : study.parameters) space.set(name, distribution);
  study.parameters = std::move(space);
  if (study.constraints.empty()) {
    study.constraints = old.study.constraints;
    std::erase_if(study.constraints, [&](const std::string& text) {
      try {
        (void)Domain(study.parameters, {text});
        return false;
      } catch (const InputError&) {
        return true;  // It names a label.
      }
    });
  }
  const bool unnamed = study.model.name.empty() && study.model.command.empty();
  if (unnamed) adopt_model(plan, old, {fs::canonical(folder), store.begun()});
  if (study.model.name == old.study.model.name) plan.model = old.model;
  plan.examples = std::make_shared<const StoredExamples>(std::move(stored));
}

}  // namespace chronofleet::detail
