#include "study/workflows/targets.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/json.hpp"
#include "core/names.hpp"
#include "study/workflow.hpp"
#include "study/workflows/units.hpp"

namespace chronofleet::detail {
namespace {

// Gaps are NaN.
using Series = std::vector<double>;

Series series_of(const std::string& key, const Value& value) {
  const auto output = value.is_boolean() ? std::nullopt : to_output(value);
  Series series = !output           ? Series()
                  : value.is_list() ? std::get<Series>(*output)
                                    : Series{std::get<double>(*output)};
  if (std::ranges::all_of(series, [](double x) { return std::isnan(x); }) ||
      std::ranges::any_of(series, [](double x) { return std::isinf(x); })) {
    throw InputError(key, fmt::format("expected a finite number or a list of them, but got {:.80}.",
                                      to_json(value)));
  }
  return series;
}

Series series_of(const Sheet& sheet, const Column& column) {
  Series series;
  for (const Cell& cell : column.cells) {
    if (!cell.missing && !cell.number) {
      throw InputError(fmt::format(
          "{}:{}: '{}' in column '{}' is not a number. Correct it, or leave the cell empty.",
          sheet.file, sheet.lines[series.size()], cell.text, column.name));
    }
    series.push_back(cell.number.value_or(std::nan("")));
  }
  return series;
}

Series sigmas_of(const Measurements& measured, const std::string& name, std::size_t length) {
  const Value& sigma = measured.sigma;
  if (sigma.is_null()) return {};
  const Value* own = sigma.is_table() ? sigma.table().find(name) : &sigma;
  if (own == nullptr)
    throw InputError(
        measured.sigma_key,
        fmt::format("'{}' has none. Give one for each target, or a single number for all.", name));
  const std::string key = sigma.is_table() ? measured.sigma_key + "." + name : measured.sigma_key;
  Series sigmas = series_of(key, *own);
  if (!std::ranges::all_of(sigmas, [](double x) { return x > 0; }))
    throw InputError(key, "a standard deviation must be above 0.");
  if (!own->is_list()) sigmas.assign(length, sigmas[0]);
  if (sigmas.size() != length) {
    throw InputError(
        key, fmt::format(
                 "there are {} for the {} values of '{}'. Give one number, or one for each value.",
                 sigmas.size(), length, name));
  }
  return sigmas;
}

Target make_target(const std::string& name, const Series& values, const Series& times,
                   const Measurements& measured) {
  const Series sigmas = sigmas_of(measured, name, values.size());
  Target target{.name = name, .length = values.size()};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) continue;
    target.values.push_back(values[i]);
    target.positions.push_back(i);
    if (!sigmas.empty()) target.sigmas.push_back(sigmas[i]);
    if (!times.empty()) target.times.push_back(times[i]);
  }
  return target;
}

bool has_time_axis(const Table& targets) {
  return targets.size() > 1 && targets.contains("time") && targets.at("time").is_list();
}

Targets inline_targets(const Measurements& measured) {
  const std::string key = measured.key + ".targets.";
  const bool timed = has_time_axis(measured.targets);
  const Series times = timed ? series_of(key + "time", measured.targets.at("time")) : Series();
  if (std::ranges::any_of(times, [](double x) { return std::isnan(x); }))
    throw InputError(key + "time", "it has a gap. Fill it in.");
  Targets bound;
  for (const auto& [name, value] : measured.targets) {
    if (timed && name == "time") continue;
    const Series values = series_of(key + name, value);
    if (timed && value.is_list() && values.size() != times.size()) {
      throw InputError(key + name, fmt::format("it has {} values for {} times. Make them equal.",
                                               values.size(), times.size()));
    }
    bound.targets.push_back(
        make_target(name, values, value.is_list() ? times : Series(), measured));
  }
  return bound;
}

const Column* time_column(const Sheet& sheet, const std::vector<std::string>& outputs) {
  for (const char* name : {"time", "time_s", "time_sec", "time_seconds", "t_s", "t"}) {
    if (std::string_view(name) != "time" && match_heading(name, outputs)) continue;
    for (const Column& column : sheet.columns) {
      if (sheet.columns.size() > 1 && match_heading(column.name, {name})) return &column;
    }
  }
  return nullptr;
}

Targets sheet_targets(const Measurements& measured, const ModelInfo& model,
                      const std::vector<std::string>& outputs) {
  const Sheet& sheet = *measured.sheet;
  const Column* time = time_column(sheet, outputs);
  const Series times = time != nullptr ? series_of(sheet, *time) : Series();
  Targets bound;
  std::vector<std::string> unused;
  for (const Column& column : sheet.columns) {
    const auto name = &column == time ? "time" : match_heading(column.name, outputs);
    if (!name) {
      unused.push_back("'" + column.name + "'");
      continue;
    }
    const auto declared = std::ranges::find(model.outputs, *name, &OutputInfo::name);
    if (auto warning =
            unit_warning(sheet, column, declared != model.outputs.end() ? declared->unit : ""))
      bound.warnings.push_back(*warning);
    if (&column == time) continue;
    const Target& target =
        bound.targets.emplace_back(make_target(*name, series_of(sheet, column), times, measured));
    if (target.values.empty()) {
      throw InputError(fmt::format("{}:{}: column '{}' has no numbers. Fill it in, or remove it.",
                                   sheet.file, sheet.header_line, column.name));
    }
    for (std::size_t i = 0; i < target.times.size(); ++i) {
      if (std::isnan(target.times[i]))
        throw InputError(fmt::format("{}:{}: this row has no time. Fill it in.", sheet.file,
                                     sheet.lines[target.positions[i]]));
    }
  }
  if (!unused.empty())
    bound.warnings.push_back(
        fmt::format("{}: the model has no output for {}, so that is not fitted.", sheet.file,
                    join_words(unused)));
  if (time != nullptr && std::ranges::count(outputs, "time") == 0) {
    bound.warnings.push_back(fmt::format(
        "{}: the model returns no 'time', so rows are matched by position.", sheet.file));
  }
  return bound;
}

}  // namespace

void check_targets(const Measurements& measured) {
  if (measured.targets.empty() && measured.sheet == nullptr) {
    throw InputError(
        measured.key + ".targets",
        R"(there is nothing to fit. Give targets = { name = 1.0 } or data = "file.csv".)");
  }
  if (!measured.targets.empty() && measured.sheet != nullptr)
    throw InputError(measured.key + ".data", "give either targets or data, not both.");
  if (!measured.targets.empty()) (void)bind_targets(measured, {}, {});
}

Targets bind_targets(const Measurements& measured, const ModelInfo& model,
                     const std::vector<std::string>& outputs) {
  const std::vector<std::string> names =
      measured.sheet != nullptr ? outputs : measured.targets.names();
  // Before anything else, or a misspelt name would be reported as a target without a sigma.
  if (measured.sigma.is_table() && measured.sigma_key == measured.key + ".sigma") {
    for (const std::string& name : measured.sigma.table().names()) {
      if (std::ranges::count(names, name) == 0)
        throw InputError(measured.sigma_key + "." + name,
                         fmt::format("there is no such target. {}", suggest(name, names)));
    }
  }
  return measured.sheet != nullptr ? sheet_targets(measured, model, outputs)
                                   : inline_targets(measured);
}

std::optional<InputError> missing_target(const Measurements& measured,
                                         const std::vector<std::string>& outputs, bool slips_only) {
  const bool filed = measured.sheet != nullptr;
  std::vector<std::string> wanted = measured.targets.names();
  if (has_time_axis(measured.targets)) std::erase(wanted, "time");
  for (const Column& column :
       filed ? std::span(measured.sheet->columns) : std::span<const Column>()) {
    if (&column != time_column(*measured.sheet, outputs))
      wanted.push_back(match_heading(column.name, outputs).value_or(column.name));
  }
  std::vector<std::string> spare = outputs;
  const auto matched = std::erase_if(
      spare, [&](const std::string& name) { return std::ranges::count(wanted, name) > 0; });
  if (filed) std::erase(spare, "time");

  for (const std::string& name : wanted) {
    if (std::ranges::count(outputs, name) > 0) continue;
    // A file may have columns to spare, as long as it has some to fit.
    const auto nearest = nearest_name(name, spare);
    const bool slip = nearest && !(filed && matched > 0 &&
                                   (name.size() < 4 || nearest->size() + 2 < name.size() ||
                                    name.size() + 2 < nearest->size()));
    if (!slip && (slips_only || (filed && matched > 0))) continue;
    const std::string message =
        fmt::format("the model does not return '{}'. {}", name, suggest(name, outputs));
    return filed ? InputError(fmt::format("{}:{}: {}", measured.sheet->file,
                                          measured.sheet->header_line, message))
                 : InputError(measured.key + ".targets." + name, message);
  }
  return std::nullopt;
}

}  // namespace chronofleet::detail
