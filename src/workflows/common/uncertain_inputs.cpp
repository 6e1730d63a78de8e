#include "workflows/common/uncertain_inputs.hpp"

#include <fmt/format.h>

#include <map>

#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "study/ledger.hpp"
#include "study/plan/study_table.hpp"

namespace chronofleet::detail {

namespace {

Cases checked_draws(const Plan& plan) {
  Cases draws = read_draws(plan);
  const std::string key = workflow_name(plan.study) + ".draws";
  const Space added = added_parameters(plan.study);
  for (const std::string& name : draws.names) {
    if (plan.study.parameters.contains(name) || added.contains(name)) {
      throw InputError(
          key, fmt::format("'{}' is among the draws, and is given a value or a distribution "
                           "as well. Remove one of the two.",
                           name));
    }
  }
  const auto is_drawn = [&draws](const ParameterInfo& parameter) {
    return std::ranges::count(draws.names, parameter.name) > 0;
  };
  if (!draws.configs.empty() && !plan.model.parameters.empty() &&
      std::ranges::none_of(plan.model.parameters, is_drawn)) {
    throw InputError(
        key,
        fmt::format("the model has no parameter named {:.200}. Name the columns as its parameters.",
                    join_words(draws.names)));
  }
  return draws;
}

std::vector<std::string> further_names(const Study& study, std::vector<std::string> drawn) {
  for (const auto& added : added_parameters(study)) drawn.push_back(added.name);
  return drawn;
}

// All that sets the distribution, but for the draws.
Table laws_of(const Study& study) {
  const Table whole = to_table(study);
  const Value* correlation = whole.at(workflow_name(study)).table().find("correlation");
  Table varying;
  for (const auto& [name, distribution] : study.parameters) {
    if (distribution.kind != Distribution::Kind::fixed)
      varying.set(name, whole.at("parameters").table().at(name));
  }
  return {{"parameters", varying},
          {"constraints", whole.at("constraints")},
          {"correlation", correlation != nullptr ? *correlation : Value()}};
}

}  // namespace

UncertainInputs::UncertainInputs(const Plan& plan, const Space& space,
                                 const std::vector<std::string>& constraints,
                                 const List& correlation)
    : draws_(checked_draws(plan)),
      domain_(space, constraints, further_names(plan.study, draws_.names)),
      joint_(domain_, workflow_name(plan.study) + ".correlation", correlation, draws_.configs),
      unconverged_(plan.draws_unconverged) {
  if (!plan.draws_posterior) return;
  std::map<std::uint64_t, double> shares;
  for (const Config& row : draws_.configs)
    shares[row_of(row)] += 1 / static_cast<double>(draws_.configs.size());
  double squares = 0;
  for (const auto& [key, share] : shares) squares += share * share;
  effective_rows_ = 1 / squares;
}

std::uint64_t UncertainInputs::row_of(const Config& config) const {
  List values;
  for (const std::string& name : draws_.names) {
    if (const Value* value = config.find(name)) values.push_back(*value);
  }
  return values.empty() ? 0 : hash_bytes(to_json(values));
}

std::optional<SampledRows> UncertainInputs::sampled_rows() const {
  if (effective_rows_ == 0) return std::nullopt;
  return SampledRows{effective_rows_,
                     [this](const Vector& scores) { return row_of(joint_.at_scores(scores)); }};
}

Config UncertainInputs::with_draw(Config config) const {
  const Config typical = joint_.at(Point(joint_.cube().dimensions(), 0.5));
  for (const std::string& name : draws_.names) {
    if (const Value* value = typical.find(name)) config.set(name, *value);
  }
  return config;
}

bool UncertainInputs::is_that_of(const Plan& plan, const Plan& earlier) const {
  return laws_of(plan.study) == laws_of(earlier.study) &&
         read_draws(earlier).configs == draws_.configs;
}

void UncertainInputs::warn(List& warnings) const {
  warnings.insert(warnings.end(), draws_.warnings.begin(), draws_.warnings.end());
}

void read_posterior(Plan& plan) {
  for (const auto& [key, file] : data_files(plan.study)) {
    const std::filesystem::path folder = plan.study.directory / file.file;
    if (std::error_code unreadable; !std::filesystem::is_directory(folder, unreadable)) continue;
    std::vector<Config> draws;
    try {
      const StoreReader store(folder.lexically_normal());
      const Plan source = stored_plan(store, std::filesystem::canonical(folder), plan.registry);
      const Ledger ledger(source, store);
      draws = ledger.workflow->posterior();
      if (draws.empty())
        throw InputError(fmt::format(
            "{} has no posterior. Name a calibration that has run, or a file.", file.file));
      const auto stored = store.meta("summary");
      if ((stored ? parse_json(*stored).table() : ledger.summarise(store, "running", 0))
              .at("converged") != true) {
        plan.draws_unconverged = true;
        plan.cautions.emplace_back(
            fmt::format("The calibration in {} has NOT CONVERGED, so its draws may not be the "
                        "posterior, and no interval here shows that. Resume it, and then start "
                        "this study anew.",
                        file.file));
      }
    } catch (const InputError& error) {
      throw InputError(key, error.what());
    }
    Table columns;
    for (const std::string& name : draws.front().names()) {
      List cells;
      for (const Config& draw : draws) {
        const Value& value = draw.at(name);
        cells.push_back(value.is_number() || value.is_text() ? value : Value(to_json(value)));
      }
      columns.set(name, std::move(cells));
    }
    plan.sheets.set(key, sheet_of(columns, file));
    plan.draws_posterior = true;
  }
}

}  // namespace chronofleet::detail
