#include "analysis/surrogates/surrogate.hpp"

#include <fmt/format.h>

#include "core/json.hpp"

namespace chronofleet::detail {
namespace {

constexpr const char* format_name = "chronofleet surrogate";
// docs/guide/surrogate.md describes it. Users keep these files, so every version stays readable.
constexpr std::int64_t format_version = 2;

Surrogate from_table(const Table& table) {
  Surrogate surrogate{SurrogateInputs(table)};
  surrogate.kind = table.at("kind").text();
  surrogate.validation = table.at("validation").table();
  for (const auto& [name, unit] : table.at("units").table()) surrogate.units.set(name, unit.text());
  for (const auto& [name, output] : table.at("outputs").table())
    surrogate.outputs.set(name, Response(surrogate.inputs.domain(), output.table()));
  if (const Value* partial = table.find("partial")) {
    for (const auto& [name, share] : partial->table()) surrogate.partial.set(name, share.number());
  }
  return surrogate;
}

}  // namespace

Surrogate Surrogate::parse(std::string_view text, const std::string& file) {
  std::string problem;
  try {
    const Value document = parse_json(text);
    const Table& table = document.table();
    if (!table.contains("format") || table.at("format") != format_name) {
      problem = "is not a surrogate. Name the folder of a [surrogate] study";
    } else if (const std::int64_t version = table.at("version").integer();
               version > format_version) {
      problem = fmt::format(
          "is from a newer chronofleet: its format is {}, and this version reads up to {}. "
          "Upgrade chronofleet",
          version, format_version);
    } else {
      return from_table(table);
    }
  } catch (const std::exception& error) {
    problem = fmt::format("is damaged ({:.200}). Restore it, or resume its study to write it again",
                          error.what());
  }
  throw InputError(fmt::format("{} {}.", file, problem));
}

std::string Surrogate::text() const {
  Table table{{"format", format_name},
              {"version", format_version},
              {"kind", kind},
              {"validation", validation},
              {"units", units}};
  if (!partial.empty()) table.set("partial", to_table(partial));
  for (const auto& [key, value] : inputs.to_table()) table.set(key, value);
  Table fits;
  for (const auto& [name, output] : outputs) fits.set(name, output.to_table());
  table.set("outputs", std::move(fits));
  return to_json(std::move(table)) + "\n";
}

Surrogate::Predictions Surrogate::predict(const std::vector<Config>& configs,
                                          bool deviations) const {
  if (deviations && kind != "gp") {
    throw InputError(
        "deviations",
        fmt::format("kind \"{}\" has none. Use the validation's rmse, or kind \"gp\".", kind));
  }
  Predictions predictions;
  Matrix points(std::ssize(configs), std::ssize(inputs.domain().axes()));
  for (Index i = 0; const Config& config : configs)
    points.row(i++) = as_vector(inputs.locate(config, predictions.warnings));
  for (const auto& [name, output] : outputs) {
    predictions.values.set(name, output.predict(points));
    if (deviations) predictions.deviations.set(name, output.deviation(points));
  }
  for (const auto& [name, share] : partial) {
    predictions.warnings.push_back(
        fmt::format("'{}' was missing from {:.3g}% of the surrogate's training trials. Where the "
                    "model does not "
                    "return it, the surrogate's value means nothing.",
                    name, 100 * (1 - share)));
  }
  return predictions;
}

}  // namespace chronofleet::detail
