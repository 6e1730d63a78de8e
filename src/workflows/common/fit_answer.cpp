#include "workflows/common/fit_answer.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "core/finite.hpp"
#include "core/names.hpp"
#include "report/format.hpp"

namespace chronofleet::detail {
namespace {

void summarise_outliers(const Misfit& misfit, Table& summary, List& warnings) {
  constexpr std::size_t most_named = 5;
  List all;
  std::vector<std::string> named;
  std::int64_t set_aside = 0;
  for (const Misfit::Part& part : misfit.parts()) {
    const Target& target = misfit.target(part);
    const Treatment& treatment = misfit.treatment(part);
    const bool kept = misfit.recordings()[part.recording]->keep_outliers;
    for (const Index row : treatment.outliers) {
      const auto i = static_cast<std::size_t>(row);
      const bool filed = !target.file.empty();
      all.emplace_back(
          Table{{"file", filed ? Value(target.file) : Value()},
                {"line", filed ? Value(target.lines[i]) : Value()},
                {"index", target.positions[i]},
                {"experiment", target.experiment.empty() ? Value() : target.experiment},
                {"output", target.name},
                {"value", target.values[i]},
                {"set_aside", !kept}});
      if (kept || std::cmp_greater(++set_aside, most_named)) continue;
      named.push_back(target.describe(row));
    }
    const auto beyond =
        std::ssize(treatment.left_out) - (kept ? 0 : std::ssize(treatment.outliers));
    if (beyond > std::max<Index>(target.size() / 10, 2)) {
      warnings.emplace_back(fmt::format(
          "{} of the {} values of '{}' lie beyond the model's {}, and are not fitted. Simulate "
          "that span too.",
          beyond, target.size(), target.label(), target.along));
    }
  }
  if (set_aside > std::ssize(named))
    named.push_back(fmt::format("{} more", set_aside - std::ssize(named)));
  if (set_aside > 0) {
    warnings.emplace_back(
        fmt::format("Set aside as {}: {}. If such values are real, give keep_outliers = true.",
                    set_aside > 1 ? "outliers" : "an outlier", join_words(named)));
  }
  summary.set("outliers", std::move(all));
}

void summarise_nuisances(const Misfit& misfit, const FitQuality& quality, Table& summary) {
  Index next = 0;
  const auto take = [&]() -> Value {
    const Index k = next++;
    return Table{{"value", quality.nuisances[k]},
                 {"stderr", finite_or_null(quality.nuisance_errors[k])}};
  };
  Table shifts;
  Table offsets;
  for (const auto& recording : misfit.recordings()) {
    if (recording->fits_shift()) shifts.set(recording->name, take());
    Table own;
    for (const std::string& output : recording->offsets) own.set(output, take());
    if (!own.empty()) offsets.set(recording->name, std::move(own));
  }
  // Those of a study without experiments are under no name.
  if (!shifts.empty()) summary.set("time_shift", shifts.contains("") ? shifts.at("") : shifts);
  summary.set("offsets", offsets.contains("") ? offsets.at("") : offsets);
}

std::string label_in(const Misfit& misfit, const Misfit::Part& part) {
  const Recording& recording = *misfit.recordings()[part.recording];
  return (recording.name.empty() ? "" : recording.name + ".") +
         name_in(recording, misfit.target(part));
}

// Calls `visit(name, entry)` for each table with a "value" within this one.
void visit_estimates(const std::string& name, const Value& entry, const auto& visit) {
  if (!entry.is_table()) return;
  if (const Value* value = entry.table().find("value"); value != nullptr && !value->is_table())
    return visit(name, entry.table());
  for (const auto& [own, inner] : entry.table())
    visit_estimates(name + (name.find(" of ") == std::string::npos ? " of " : ".") + own, inner,
                    visit);
}

}  // namespace

std::string name_in(const Recording& recording, const Target& target) {
  const auto first = std::ranges::find(recording.targets, target.name, &Target::name);
  if (&*first == &target) return target.name;
  const auto place = 1 + std::ranges::count(&*first, &target, target.name, &Target::name);
  return fmt::format("{} ({}, {})", target.name, place,
                     std::filesystem::path(target.file).filename().string());
}

void summarise_data(const Misfit* misfit, const FitQuality& quality, Table& summary,
                    List& warnings) {
  summary.set("outliers", List());
  summary.set("time_shift", {});
  summary.set("offsets", Table());
  summary.set("noise_model", Table());
  if (misfit == nullptr) return;
  summarise_outliers(*misfit, summary, warnings);
  summarise_nuisances(*misfit, quality, summary);
  Table models;
  for (std::size_t k = 0; const Misfit::Part& part : misfit->parts()) {
    const Noise& noise = quality.uncertainty->noise()[k++];
    const Vector& misses = quality.comparisons[part.recording].misses[part.target];
    const auto count = static_cast<double>(part.values);
    models.set(label_in(*misfit, part),
               Table{{"rms", misses.norm() / std::sqrt(count)},
                     {"order", noise.correlation.order()},
                     {"autocorrelation", noise.correlation.autocorrelations(2)[1]},
                     {"values", part.values},
                     {"independent_values", count / noise.redundancy}});
  }
  summary.set("noise_model", std::move(models));
}

std::vector<std::vector<std::string>> nuisance_rows(const Table& summary) {
  if (!summary.contains("noise_model")) return {};
  std::vector<std::vector<std::string>> rows;
  const auto add = [&rows](const std::string& name, const Table& entry) {
    const Value& error = entry.at("stderr");
    rows.push_back({name, brief(entry.at("value"), error),
                    error.is_number() ? "± " + brief(error, error) : ""});
  };
  visit_estimates("time shift", summary.at("time_shift"), add);
  visit_estimates("offset", summary.at("offsets"), add);
  return rows;
}

std::string describe_noise(const Table& summary) {
  if (!summary.contains("noise_model")) return {};
  std::vector<std::string> correlated;
  for (const auto& [name, entry] : summary.at("noise_model").table()) {
    const Table& noise = entry.table();
    if (noise.at("order") == 0) continue;
    correlated.push_back(fmt::format("{} ({} values are worth about {:.0f})", name,
                                     noise.at("values").integer(),
                                     noise.at("independent_values").number()));
  }
  if (correlated.empty()) return {};
  return fmt::format("The errors allow for correlated noise in {}.\n", join_words(correlated));
}

std::vector<Curves> autocorrelation_curves(const Misfit& misfit, const FitQuality& quality) {
  std::vector<Curves> curves;
  for (std::size_t k = 0; const Misfit::Part& part : misfit.parts()) {
    const Noise& noise = quality.uncertainty->noise()[k++];
    if (noise.autocorrelations.size() == 0) continue;
    const Vector assumed = noise.correlation.autocorrelations(noise.autocorrelations.size());
    const auto span_of = [](const Vector& v) { return std::span(v.data(), v.data() + v.size()); };
    curves.push_back({{{"output", label_in(misfit, part)}, {"values", part.values}},
                      false,
                      {},
                      {{"seen", span_of(noise.autocorrelations)}, {"assumed", span_of(assumed)}}});
  }
  return curves;
}

}  // namespace chronofleet::detail
