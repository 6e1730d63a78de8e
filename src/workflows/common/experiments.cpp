#include "workflows/common/experiments.hpp"

#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <sstream>
#include <utility>

#include "analysis/surrogates/surrogate.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "exec/models/model_name.hpp"
#include "exec/worker.hpp"
#include "study/plan/study_table.hpp"
#include "workflows/common/conditions.hpp"
#include "workflows/common/failing.hpp"

namespace chronofleet::detail {
namespace {

bool lie_alike(const Recording& a, const Recording& b) {
  return std::ranges::equal(a.targets, b.targets, [](const Target& x, const Target& y) {
    return x.name == y.name && x.along == y.along && x.size() == y.size() &&
           x.abscissas.size() == y.abscissas.size();
  });
}

bool can_compare(const Recording& recording, const Outputs& outputs) try {
  for (const Target& target : recording.targets) Predictor(target, outputs, recording.shift_bounds);
  return true;
} catch (const Mismatch&) {
  return false;
}

}  // namespace

void read_model_errors(Plan& plan) {
  const ModelName model = parse_model(plan.study.model);
  if (model.kind != ModelName::Kind::saved) return;
  try {
    const std::ifstream file(plan.study.directory / model.file);
    const Surrogate saved =
        Surrogate::parse((std::ostringstream() << file.rdbuf()).str(), model.file);
    for (const auto& [name, scores] : saved.validation)
      plan.model_errors.set(name, scores.table().at("rmse").number());
  } catch (const InputError&) {
    return;  // The worker that loads it says what is wrong with it.
  }
}

void refuse_inner_surrogate(const TrialRecord& trial) {
  if (std::ranges::count(trial.warnings, calls_surrogate) == 0) return;
  throw InputError(
      "model",
      "it calls a surrogate, whose error the error bars would leave out. Train a surrogate of the "
      "outputs that you fit, and give that itself as the model.");
}

Experiments::Experiments(const Plan& plan, const Experiment& own,
                         const std::vector<Experiment>& listed, Rule rule, const Domain& domain)
    : plan_(plan), key_(workflow_name(plan.study)), rule_(rule), domain_(domain) {
  const std::vector<Measurements::File> files = files_under(key_);
  if (listed.empty()) {
    tests_.push_back({{}, {key_, own, files, key_ + ".sigma"}});
  } else if (!own.targets.empty() || !files.empty()) {
    throw InputError(key_ + (files.empty() ? ".targets" : ".data"),
                     "with 'experiments', each has its own. Move this into one of them.");
  }
  for (const Experiment& experiment : listed)
    add(fmt::format("{}.experiments.{}", key_, tests_.size()), experiment, own);

  (void)output_units(plan);
  Returned declared{declared_outputs(plan.model)};
  if (std::ranges::count(declared.names, "time") > 0) declared.clock = "time";
  for (Test& test : tests_) {
    check_conditions(test);
    check_targets(test.measured);
    if (test.measured.given.sigma.is_null() != tests_.front().measured.given.sigma.is_null()) {
      throw InputError(test.measured.key,
                       "only some experiments have a sigma. Give each one, or one for them all.");
    }
    const Returned returned = returned_to(test, declared);
    if (!can_bind_early(test.measured, returned)) continue;
    if (const auto error =
            declared.names.empty() ? std::nullopt : missing_target(test.measured, returned, false))
      throw InputError(*error);
    bind(test, bind_targets(test.measured, plan, returned, nullptr));
  }
}

std::vector<Measurements::File> Experiments::files_under(const std::string& key) const {
  std::vector<Measurements::File> files;
  for (const auto& [own, options] : data_files(plan_.study)) {
    if (own.starts_with(key + ".data")) files.push_back({options, &plan_.sheets.at(own)});
  }
  return files;
}

void Experiments::add(const std::string& key, Experiment experiment, const Experiment& shared) {
  if (experiment.name.empty())
    throw InputError(key + ".name", R"(missing. Name the experiment, as in name = "slow".)");
  for (const Test& test : tests_) {
    if (test.measured.given.name != experiment.name) continue;
    throw InputError(key + ".name",
                     fmt::format("two experiments are named '{}'. Rename one.", experiment.name));
  }
  Config conditions;
  for (const auto& [name, value] : experiment.conditions) {
    const Value* wrapped = value.is_table() ? value.table().find("fixed") : nullptr;
    if (value.is_table() && wrapped == nullptr && !value.table().contains("profile")) {
      throw InputError(fmt::format("{}.conditions.{}", key, name),
                       "a condition is a fixed value. Put what varies in [parameters].");
    }
    conditions.set(name, wrapped != nullptr ? *wrapped : value);
  }
  const std::string sigma_key = (experiment.sigma.is_null() ? key_ : key) + ".sigma";
  const auto inherit = [&]<class... Fields>(Fields Experiment::*... fields) {
    ((experiment.*fields = experiment.*fields == Fields() ? shared.*fields : experiment.*fields),
     ...);
  };
  inherit(&Experiment::sigma, &Experiment::along, &Experiment::window, &Experiment::time_shift,
          &Experiment::offsets, &Experiment::loss, &Experiment::noise_model,
          &Experiment::keep_outliers);
  tests_.push_back(
      {std::move(conditions), {key, std::move(experiment), files_under(key), sigma_key}});
}

void Experiments::check_conditions(const Test& test) const {
  Space conditions;
  for (const auto& [name, value] : test.conditions) conditions.set(name, fixed(value));
  detail::check_conditions(plan_, test.measured.key + ".conditions", conditions);
}

void Experiments::prepare(std::size_t index, Candidate& candidate) const {
  for (const auto& [name, value] : tests_[index].conditions) candidate.config.set(name, value);
  if (named()) candidate.note.set("labels", Table{{"experiment", name(index)}});
}

Returned Experiments::returned_to(const Test& test, Returned returned) {
  returned.along = test.measured.given.along;
  if (returned.clock.empty() && is_time_name(returned.along)) returned.clock = returned.along;
  if (returned.along.empty()) returned.invariants = test.invariants.names();
  return returned;
}

// Which of a file's columns are outputs is known only once the model has returned some, and which
// is the abscissa only once it has done so twice.
void Experiments::learn_from(Test& test, const TrialRecord& trial) {
  if (!test.invariants.see(trial)) return;
  const Returned returned = returned_to(test, returned_by(trial.outputs));
  bind(test, test.invariants.established()
                 ? bind_targets(test.measured, plan_, returned, &trial.outputs)
                 : first_binding(test, returned, trial.outputs));
}

// The first trial needs an objective at once. Should this guess be wrong, the second corrects it.
Binding Experiments::first_binding(const Test& test, Returned returned,
                                   const Outputs& outputs) const {
  std::vector<std::string> guesses = std::exchange(returned.invariants, {});
  if (guesses.empty()) return bind_targets(test.measured, plan_, returned, &outputs);
  guesses.emplace_back();
  std::optional<Binding> possible;
  std::optional<InputError> refusal;
  for (const std::string& guess : guesses) {
    returned.invariants.assign(guess.empty() ? 0 : 1, guess);
    try {
      Binding binding = bind_targets(test.measured, plan_, returned, &outputs);
      const auto bears_out = [&](const Target& target) {
        const Series& values = test.invariants.values(guess);
        return target.along == guess &&
               (is_regular(values) || agree(values, target.abscissas, 1e-4));
      };
      const bool compares = can_compare(binding.recording, outputs);
      if (compares && (guess.empty() || std::ranges::any_of(binding.recording.targets, bears_out)))
        return binding;
      if (!possible || (compares && !can_compare(possible->recording, outputs)))
        possible = std::move(binding);
    } catch (const InputError& error) {
      if (!refusal) refusal = error;
    }
  }
  if (!possible) throw InputError(*refusal);
  return std::move(*possible);
}

void Experiments::bind(Test& test, Binding binding) {
  test.warnings = std::move(binding.warnings);
  if (binding.recording.targets.empty() ||
      (test.recording && lie_alike(*test.recording, binding.recording)))
    return;
  test.recording = std::make_shared<const Recording>(std::move(binding.recording));
  Recordings all;
  for (const Test& each : tests_) {
    if (!each.recording) return;
    all.push_back(each.recording);
  }
  if (scoring_) {
    for (const auto& [point, scored] : scoring_->points()) unmatched_.emplace(point, scored.at);
  }
  scoring_.emplace(all, rule_, domain_);
  check_noise();
  check_offsets();
}

void Experiments::check_noise() const {
  const Misfit& misfit = scoring_->misfit();
  const Misfit::NoiseGroup& shared = misfit.noise_groups().front();
  const bool estimating = key_ == "estimate";
  const bool as_least_squares =
      rule_ == Rule::ls || (estimating && rule_ == Rule::mle && shared.values == misfit.size());
  if (misfit.knows_noise() || shared.values == 0 || shared.values > std::ssize(domain_.axes()) ||
      as_least_squares)
    return;
  throw InputError(key_ + (estimating ? ".rule" : ".sigma"),
                   fmt::format("the noise of {} cannot be estimated from {}. Give sigma.",
                               join_words(shared.outputs), counted(shared.values, "value")));
}

void Experiments::check_offsets() const {
  const std::vector<std::string> fitted = outputs_used();
  for (const Test& test : tests_) {
    for (const std::string& name : test.measured.given.offsets.value()) {
      if (std::ranges::count(fitted, name) > 0) continue;
      throw InputError(test.measured.key + ".offsets",
                       fmt::format("no output '{}' is fitted. {}", name, suggest(name, fitted)));
    }
  }
}

Experiments::Screened Experiments::screen_trial(const Test& test, const Outputs& outputs) {
  Screened screened{test.recording, {.screening = screen(*test.recording, outputs)}};
  for (const Target& target : test.recording->targets) {
    for (const std::string& name : {target.name, target.along}) {
      if (outputs.contains(name) && !screened.member.outputs.contains(name))
        screened.member.outputs.set(name, outputs.at(name));
    }
  }
  return screened;
}

void Experiments::assess(std::size_t index, TrialRecord& trial) {
  Test& test = tests_[index];
  const Measurements& measured = test.measured;
  const auto fail = [&](const std::string& error, const std::optional<InputError>& suspicion) {
    fail_trial(trial, error);
    if (suspicion) suspicion_ = suspicion;
  };
  // A model that returns a bare number can only mean the one target.
  if (const Output* bare = trial.outputs.find("value");
      bare != nullptr && trial.outputs.size() == 1 && measured.given.targets.size() == 1) {
    trial.outputs = {{measured.given.targets.begin()->name, *bare}};
  }
  // A model may leave an output out of some runs, so only an evident slip stops the study at once.
  if (!test.any_complete) {
    refuse_inner_surrogate(trial);
    const Returned returned = returned_to(test, returned_by(trial.outputs));
    if (const auto slip = missing_target(measured, returned, true)) throw InputError(*slip);
    if (const auto missing = missing_target(measured, returned, false))
      return fail(missing->what(), missing);
  }
  try {
    const auto is_returned = [&trial](const Target& target) {
      return trial.outputs.contains(target.name);
    };
    if (!test.any_complete || std::ranges::all_of(test.recording->targets, is_returned))
      learn_from(test, trial);
    latest_ = {trial.number, screen_trial(test, trial.outputs)};
    const Screening& screening = latest_->second.member.screening;
    const double squares = as_vector(screening.comparison.losses).sum();
    trial.objective =
        size() == 1 ? scoring_->own_objective({&screening}, domain_.point(trial.params)) : squares;
    if (!std::isfinite(squares))
      fail("the outputs are so far from the targets that their squares overflow", {});
  } catch (const Mismatch& mismatch) {
    fail(mismatch.what(), InputError(measured.key + (measured.files.empty() ? ".targets" : ".data"),
                                     mismatch.what()));
  }
}

void Experiments::explain_failures() const {
  if (suspicion_) throw InputError(*suspicion_);
}

std::optional<Misfit::Residuals> Experiments::ended(const Groups& groups,
                                                    const TrialRecord& trial) {
  Test& test = tests_[groups.member(trial.number)];
  std::optional<Screened> own;
  if (auto latest = std::exchange(latest_, {}); !trial.objective) {
    test.first_failure = test.first_failure.value_or(trial.number);
  } else if (latest && latest->first == trial.number) {
    own = std::move(latest->second);
  } else {
    try {
      learn_from(test, trial);
      own = screen_trial(test, trial.outputs);
    } catch (const Mismatch&) {
      // Read back in another order, a trial may lack a column that only other trials return.
      own = Screened();
    }
  }
  test.any_complete = test.any_complete || own;
  auto parts = gathering_.add(groups, trial.number, std::move(own));
  if (!parts) return std::nullopt;
  if (!std::ranges::all_of(*parts, [](const auto& part) { return part.has_value(); }))
    return Misfit::Residuals();
  std::vector<Scoring::Member> members;
  for (std::optional<Screened>& part : *parts) {
    if (part->recording != tests_[members.size()].recording) {
      unmatched_.emplace(groups.point(trial.number), domain_.point(trial.params));
      return Misfit::Residuals();
    }
    members.push_back(std::move(part->member));
  }
  return scoring_->add(groups.point(trial.number), domain_.point(trial.params), std::move(members));
}

void Experiments::match_again(const ReadOutputs& read, const Scoring::Visit& visit) {
  for (; !unmatched_.empty(); unmatched_.erase(unmatched_.begin())) {
    const auto& [point, at] = *unmatched_.begin();
    try {
      std::vector<Scoring::Member> members;
      members.reserve(tests_.size());
      for (const Test& test : tests_)
        members.push_back(
            screen_trial(test, read(point * std::ssize(tests_) + std::ssize(members))).member);
      visit(point, scoring_->add(point, at, std::move(members)));
    } catch (const Mismatch&) {
      visit(point, {});
    }
  }
}

std::vector<std::string> Experiments::outputs_used() const {
  std::vector<std::string> names;
  for (const Test& test : tests_) {
    for (const Target& target :
         test.recording ? std::span(test.recording->targets) : std::span<const Target>())
      names.push_back(target.name);
  }
  return names;
}

void Experiments::warn(List& warnings) const {
  for (const Test& test : tests_) {
    warnings.insert(warnings.end(), test.warnings.begin(), test.warnings.end());
    if (!named() || test.any_complete || !test.first_failure) continue;
    warnings.emplace_back(fmt::format(
        "No run of experiment '{}' is complete, so nothing can be fitted. See trial {}.",
        test.measured.given.name, *test.first_failure));
  }
}

Table describe_point(const StoreReader& store, const Groups& groups, const Experiments* experiments,
                     std::int64_t point, double objective) {
  const bool named = experiments != nullptr && experiments->named();
  const std::int64_t first = point * groups.size();
  const TrialRecord trial = store.row(first).value().trial;
  Table outputs = named ? Table() : to_table(trial.outputs);
  for (std::int64_t i = 0; named && i < groups.size(); ++i)
    outputs.set(experiments->name(groups.member(i)),
                to_table(store.row(first + i).value().trial.outputs));
  const Config params = named ? groups.shared(trial.params) : trial.params;
  return {{"trial", first}, {"params", params}, {"outputs", outputs}, {"objective", objective}};
}

}  // namespace chronofleet::detail
