#include "workflows/common/targets.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "core/json.hpp"
#include "core/names.hpp"
#include "data/measured_table.hpp"
#include "numerics/time_series.hpp"

namespace chronofleet::detail {
namespace {

// Gaps are NaN.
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

Series deviations_of(const std::string& key, const Value& value) {
  Series sigmas = series_of(key, value);
  if (!std::ranges::all_of(sigmas, [](double x) { return x > 0; }))
    throw InputError(key, "a standard deviation must be above 0.");
  return sigmas;
}

Series sigmas_of(const Measurements& measured, const std::string& name, std::size_t length) {
  const Value& sigma = measured.given.sigma;
  if (sigma.is_null()) return {};
  const Value* own = sigma.is_table() ? sigma.table().find(name) : &sigma;
  if (own == nullptr)
    throw InputError(
        measured.sigma_key,
        fmt::format("'{}' has none. Give one for each target, or a single number for all.", name));
  const std::string key = sigma.is_table() ? measured.sigma_key + "." + name : measured.sigma_key;
  Series sigmas = deviations_of(key, *own);
  if (!own->is_list()) sigmas.assign(length, sigmas[0]);
  if (sigmas.size() != length) {
    throw InputError(
        key, fmt::format(
                 "there are {} for the {} values of '{}'. Give one number, or one for each value.",
                 sigmas.size(), length, name));
  }
  return sigmas;
}

// A pair of finite numbers in order. Empty if none is given.
std::optional<std::pair<double, double>> ends_of(const std::string& key, const List& given) {
  if (given.empty()) return std::nullopt;
  if (given.size() != 2 || !std::ranges::all_of(given, &Value::is_number) ||
      !(given[0].number() <= given[1].number())) {
    throw InputError(
        key, fmt::format("expected two numbers, the lower first, but got {:.80}.", to_json(given)));
  }
  return std::pair(given[0].number(), given[1].number());
}

// Another name for time, if a list has one and there are other lists for it to be the times of.
std::string time_alias(const Table& targets) {
  std::string alias;
  std::size_t lists = 0;
  for (const auto& [name, value] : targets) {
    lists += value.is_list();
    if (alias.empty() && value.is_list() && name != "T" && is_time_name(name)) alias = name;
  }
  return lists > 1 && !targets.contains("time") ? alias : "";
}

// The name of the list that holds the others' times. Empty if none does.
std::string time_axis(const Table& targets, const Returned& returned) {
  if (targets.size() > 1 && targets.contains("time") && targets.at("time").is_list()) return "time";
  const std::string alias = time_alias(targets);
  const bool fitted = alias != returned.clock && std::ranges::count(returned.names, alias) > 0;
  return returned.clock.empty() || fitted ? "" : alias;
}

// The name of the list that holds the others' abscissas, and the model's output for that.
std::pair<std::string, std::string> abscissa_among(const Measurements& measured,
                                                   const Returned& returned) {
  const Table& targets = measured.given.targets;
  const auto lists = std::ranges::count_if(targets, &Value::is_list, &Table::Entry::value);
  const auto serves = [&](const std::string& name) {
    return lists > 1 && targets.contains(name) && targets.at(name).is_list();
  };
  const std::string time = time_axis(targets, returned);
  const std::string& along = returned.along;
  if (serves(along)) return {along, along};
  if (!along.empty() && lists > 0 && (time.empty() || along != returned.clock)) {
    throw InputError(
        measured.key + ".targets",
        fmt::format("there is no list '{}' beside one to fit, and 'along' names it. Add it.",
                    along));
  }
  const auto invariant = std::ranges::find_if(returned.invariants, serves);
  if (invariant != returned.invariants.end() && (time.empty() || returned.clock.empty()))
    return {*invariant, *invariant};
  return {time, time.empty() ? "" : returned.clock};
}

// True for each row that copies an earlier one, if a third do: as when a file has been pasted below
// itself, or a logger asks faster than its sensor answers. Otherwise empty.
std::vector<bool> find_copies(const Series& places, const Series& values) {
  if (places.size() < 20 ||
      std::ranges::adjacent_find(places, std::greater_equal()) == places.end())
    return {};
  std::set<std::pair<double, double>> distinct;
  std::vector<bool> copies;
  copies.reserve(places.size());
  for (std::size_t i = 0; i < places.size(); ++i)
    copies.push_back(!std::isnan(values[i]) && !distinct.emplace(places[i], values[i]).second);
  const auto count = static_cast<std::size_t>(std::ranges::count(copies, true));
  return 2 * count > distinct.size() ? copies : std::vector<bool>();
}

class Binder {
 public:
  Binder(const Measurements& measured, const Plan& plan, const Returned& returned,
         const Outputs* outputs)
      : measured_(measured),
        plan_(plan),
        returned_(returned),
        outputs_(outputs),
        window_(ends_of(measured.key + ".window", measured.given.window.value())) {}

  Binding bind() {
    if (measured_.files.empty()) add_inline();
    for (const Measurements::File& file : measured_.files) add_file(file);
    const Experiment& given = measured_.given;
    Recording& recording = bound_.recording;
    recording.name = given.name;
    recording.loss = given.loss.value();
    recording.noise_model = given.noise_model.value();
    recording.keep_outliers = given.keep_outliers.value();
    // These may be the study's, and meant for other experiments.
    for (const Target& target : recording.targets) {
      if (std::ranges::count(given.offsets.value(), target.name) > 0 &&
          std::ranges::count(recording.offsets, target.name) == 0)
        recording.offsets.push_back(target.name);
      if (!target.along.empty() && !given.time_shift->empty())
        recording.shift_bounds = *ends_of(measured_.key + ".time_shift", given.time_shift.value());
    }
    if (outputs_ == nullptr) return std::move(bound_);
    if (recording.targets.empty())
      throw InputError(measured_.key, "there is nothing to fit but the abscissa. Add an output.");
    warn_of_matching();
    return std::move(bound_);
  }

 private:
  void add_inline() {
    const Table& targets = measured_.given.targets;
    const std::string key = measured_.key + ".targets.";
    const auto [axis, along] = abscissa_among(measured_, returned_);
    const Series places = axis.empty() ? Series() : series_of(key + axis, targets.at(axis));
    if (std::ranges::any_of(places, [](double x) { return std::isnan(x); }))
      throw InputError(key + axis, "it has a gap. Fill it in.");
    for (const auto& [name, value] : targets) {
      if (name == axis || name == time_axis(targets, returned_)) continue;
      const Series values = series_of(key + name, value);
      if (!axis.empty() && value.is_list() && values.size() != places.size()) {
        throw InputError(
            key + name,
            fmt::format("it has {} values for {} {}. Make them equal.", values.size(),
                        places.size(), is_time_name(axis) ? "times" : "of '" + axis + "'"));
      }
      add({.name = name, .along = value.is_list() ? along : ""}, values,
          value.is_list() ? places : Series());
    }
  }

  void add_file(const Measurements::File& file) {
    const MeasuredSheet matched = match_columns(*file.sheet, file.options, returned_);
    if (outputs_ != nullptr) check_spare_columns(matched, *outputs_);
    const Table units = output_units(plan_);
    const MeasuredTable table =
        measure(*file.sheet, matched, plan_.converts_cells ? &units : nullptr);
    if (outputs_ != nullptr) check_assumed_seconds(table);
    bound_.warnings.insert(bound_.warnings.end(), table.warnings.begin(), table.warnings.end());
    for (const auto& [name, values] : table.columns) {
      Target target{.name = name, .along = table.along, .file = table.file, .lines = table.lines};
      if (table.lone) allow_blank_gaps(table.lines, target);
      add(std::move(target), values, table.abscissas);
    }
  }

  // A model that counts in the file's own unit would be fitted on a sliver of its history.
  void check_assumed_seconds(const MeasuredTable& table) const {
    const Series* times = clock_values(*outputs_, table.along);
    if (table.assumed_scale >= 1 || times == nullptr || times->empty()) return;
    double last = 0;
    for (const double time : table.abscissas) last = std::fmax(last, time);
    if (times->back() < 0.5 * last / table.assumed_scale) return;
    throw InputError(fmt::format(
        R"({}: its times are not in seconds, and the model's may not be either. Add units = {{ {} = )"
        R"("..." }} at the top of the study, with the unit that the model uses.)",
        table.file, table.along));
  }

  // In a file of one column, an empty cell is a blank line. The model's length tells if it is one.
  static void allow_blank_gaps(const std::vector<std::size_t>& lines, Target& target) {
    const std::size_t span = lines.back() - lines.front() + 1;
    const bool double_spaced = span + 1 >= 2 * lines.size();
    if (span != lines.size() && !double_spaced) target.spread_length = span;
  }

  // `target` has a line for each of `values`, if it has any.
  void add(Target target, const Series& values, const Series& places) {
    const Experiment& given = measured_.given;
    // Until a run shows otherwise, it may be the abscissa.
    const bool open = outputs_ == nullptr && places.empty() && values.size() > 1;
    if (open && given.sigma.is_table() && !given.sigma.table().contains(target.name) &&
        (!target.file.empty() || given.targets.size() > 1))
      return;
    if (!open && values.size() > 1 && outputs_ != nullptr &&
        std::get_if<Series>(outputs_->find(target.name)) != nullptr)
      require_places(target, places);
    const Series sigmas = sigmas_of(measured_, target.name, values.size());
    const std::vector<std::size_t> lines = std::exchange(target.lines, {});
    const std::vector<bool> copies = copies_in(target, values, places);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const bool outside =
          window_ && !places.empty() && (places[i] < window_->first || places[i] > window_->second);
      if (std::isnan(values[i]) || outside || (!copies.empty() && copies[i])) continue;
      target.values.push_back(values[i]);
      target.positions.push_back(i);
      if (!sigmas.empty()) target.sigmas.push_back(sigmas[i]);
      if (!places.empty()) target.abscissas.push_back(places[i]);
      if (!lines.empty()) target.lines.push_back(lines[i]);
      if (target.spread_length > 0) target.spread_positions.push_back(lines[i] - lines.front());
    }
    if (target.values.empty()) {
      throw InputError(measured_.key + ".window",
                       fmt::format("no value of '{}' lies within it. Widen it.", target.name));
    }
    target.length = values.size();
    target.experiment = given.name;
    target.magnitude = magnitude_of(target.values);
    if (const Value* error = plan_.model_errors.find(target.name))
      target.model_error = error->number();
    bound_.recording.targets.push_back(std::move(target));
  }

  std::vector<bool> copies_in(const Target& target, const Series& values, const Series& places) {
    const Series* models = outputs_ != nullptr ? clock_values(*outputs_, target.along) : nullptr;
    // A model that has the same rows means them.
    if (models == nullptr || *models == places || !plan_.converts_cells) return {};
    std::vector<bool> copies = find_copies(places, values);
    if (!copies.empty()) {
      bound_.warnings.push_back(
          fmt::format("{}: {} rows of '{}' are copies of others, and are counted once.",
                      target.file.empty() ? measured_.key + ".targets" : target.file,
                      std::ranges::count(copies, true), target.name));
    }
    return copies;
  }

  void require_places(const Target& target, const Series& places) const {
    const bool shifted = !measured_.given.time_shift->empty();
    if (!(window_ && places.empty()) && !(shifted && target.along.empty())) return;
    throw InputError(measured_.key + (shifted ? ".time_shift" : ".window"),
                     fmt::format("'{}' is matched by position. Give both the model and the data a "
                                 "'time', or another abscissa that 'along' names.",
                                 target.name));
  }

  void warn_of_matching() {
    for (const Target& target : bound_.recording.targets) {
      const auto* array = std::get_if<Series>(outputs_->find(target.name));
      const std::string place = target.file.empty() ? measured_.key + ".targets" : target.file;
      std::string warning;
      if (array == nullptr) continue;
      if (!target.abscissas.empty() && target.along.empty()) {
        warning = fmt::format(
            "{}: the model returns no 'time', so rows are matched by position. Return its times as "
            "an array of that name.",
            place);
      } else if (target.along == returned_.clock && returned_.along.empty() &&
                 !target.along.empty() && lower_case(target.along) != "time" &&
                 target.along != "t") {
        // An output such as "times" may also be one to fit.
        warning = fmt::format(
            "{}: the model's '{}' is taken for its time, and is not fitted. If that is right, name "
            "it 'time'; if not, give it a name that does not mean time.",
            place, target.along);
      } else if (target.spread_length > 0 && array->size() == target.length) {
        const auto apart = [](std::size_t a, std::size_t b) { return b > a + 1; };
        const auto gap = std::ranges::adjacent_find(target.lines, apart);
        warning = fmt::format(
            "{}:{}: this line has no value, so those below it move up. If it is a gap, write NaN; "
            "if not, delete it.",
            place, (gap != target.lines.end() ? *gap : target.lines.back()) + 1);
      }
      if (!warning.empty() && std::ranges::count(bound_.warnings, warning) == 0)
        bound_.warnings.push_back(std::move(warning));
    }
  }

  const Measurements& measured_;
  const Plan& plan_;
  const Returned& returned_;
  const Outputs* outputs_;
  std::optional<std::pair<double, double>> window_;
  Binding bound_;
};

// The message for the first of `wanted` that is no output, with its name. A file may have columns
// to spare, as long as it has some to fit.
std::optional<std::pair<std::string, std::string>> first_missing(
    const std::vector<std::string>& wanted, const Returned& returned, bool has_spares,
    bool slips_only) {
  const std::vector<std::string>& outputs = returned.names;
  std::vector<std::string> spare = outputs;
  const auto matched = std::erase_if(
      spare, [&](const std::string& name) { return std::ranges::count(wanted, name) > 0; });
  if (has_spares) {
    std::erase_if(spare, [&](const std::string& name) {
      return name == "time" || name == returned.clock || name == returned.along;
    });
  }
  for (const std::string& name : wanted) {
    if (std::ranges::count(outputs, name) > 0) continue;
    const auto nearest = nearest_name(name, spare);
    const bool slip = nearest && !(has_spares && matched > 0 &&
                                   (name.size() < 4 || nearest->size() + 2 < name.size() ||
                                    name.size() + 2 < nearest->size()));
    if (!slip && (slips_only || (has_spares && matched > 0))) continue;
    return std::pair(
        name, fmt::format("the model does not return '{}'. {}", name, suggest(name, outputs)));
  }
  return std::nullopt;
}

}  // namespace

void check_targets(const Measurements& measured) {
  const Experiment& given = measured.given;
  if (given.targets.empty() && measured.files.empty()) {
    throw InputError(measured.key + ".targets",
                     "there is nothing to fit. Give 'targets', with a value for each output, or a "
                     "file as 'data'.");
  }
  if (!given.targets.empty() && !measured.files.empty())
    throw InputError(measured.key + ".data", "give either targets or data, not both.");
  // Now, since a file may not be matched to the outputs until a trial has ended.
  if (given.sigma.is_table()) {
    for (const auto& [name, own] : given.sigma.table())
      (void)deviations_of(measured.sigma_key + "." + name, own);
  } else if (!given.sigma.is_null()) {
    (void)deviations_of(measured.sigma_key, given.sigma);
  }
  (void)ends_of(measured.key + ".window", given.window.value());
  (void)ends_of(measured.key + ".time_shift", given.time_shift.value());
}

bool can_bind_early(const Measurements& measured, const Returned& declared) {
  // Whether an output "t" holds times, or is a thickness, shows only in its value.
  if (declared.names.empty())
    return measured.files.empty() && time_alias(measured.given.targets).empty();
  return !declared.clock.empty() || std::ranges::none_of(declared.names, is_time_name);
}

Binding bind_targets(const Measurements& measured, const Plan& plan, const Returned& returned,
                     const Outputs* outputs) {
  const Value& sigma = measured.given.sigma;
  const std::vector<std::string> names =
      measured.files.empty() ? measured.given.targets.names() : returned.names;
  // Before anything else, or a misspelt name would be reported as a target without a sigma.
  if (sigma.is_table() && measured.sigma_key == measured.key + ".sigma") {
    for (const std::string& name : sigma.table().names()) {
      if (std::ranges::count(names, name) == 0)
        throw InputError(measured.sigma_key + "." + name,
                         fmt::format("there is no such target. {}", suggest(name, names)));
    }
  }
  return Binder(measured, plan, returned, outputs).bind();
}

std::optional<InputError> missing_target(const Measurements& measured, const Returned& returned,
                                         bool slips_only) {
  const Table& targets = measured.given.targets;
  if (!returned.along.empty() && (!measured.files.empty() || targets.contains(returned.along))) {
    if (const auto missing = first_missing({returned.along}, returned, false, slips_only))
      return InputError(measured.key + ".along", missing->second);
    if (std::ranges::count(returned.names, returned.along) == 0) return std::nullopt;
  }
  std::vector<std::string> wanted = targets.names();
  if (const std::string axis = time_axis(targets, returned); !axis.empty())
    std::erase(wanted, axis);
  if (const auto missing = first_missing(wanted, returned, false, slips_only))
    return InputError(measured.key + ".targets." + missing->first, missing->second);
  for (const auto& [options, whole] : measured.files) {
    const MeasuredSheet sheet = match_columns(*whole, options, returned);
    wanted.clear();
    for (std::size_t j = 0; j < sheet.outputs.size(); ++j) {
      const ColumnView& column = sheet.view.columns[j];
      if (j != sheet.abscissa && (column.chosen() || !sheet.chosen))
        wanted.push_back(sheet.outputs[j].empty() ? column.name : sheet.outputs[j]);
    }
    if (const auto missing = first_missing(wanted, returned, !sheet.chosen, slips_only)) {
      return InputError(
          fmt::format("{}:{}: {}{}", sheet.view.file, sheet.view.header_line, missing->second,
                      sheet.chosen ? ""
                                   : " If another line is the header, give it as 'header'. To say "
                                     "which column is which, give the file as { file = ..., "
                                     "columns = { output = \"heading\" } }."));
    }
  }
  return std::nullopt;
}

}  // namespace chronofleet::detail
