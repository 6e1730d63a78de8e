#include "workflows/common/cases.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/json.hpp"
#include "core/knots.hpp"
#include "core/names.hpp"
#include "data/case_warnings.hpp"
#include "data/sheet_cells.hpp"
#include "data/units.hpp"
#include "study/workflow.hpp"

namespace chronofleet::detail {
namespace {

enum class Content : std::uint8_t { whole_numbers, numbers, booleans, text };

bool looks_like_a_code(const Cell& cell) {
  const std::string& text = cell.text;
  // Fortran writes 2.0D+05, never 2D5.
  const bool odd =
      text.size() > 15 || (text.size() > 1 && text[0] == '0') || sheet_parts::has_any(text, "dD");
  return odd && text.find_first_not_of("0123456789dD") == std::string::npos;
}

bool is_quantity(const Cell& cell) { return cell.number && !looks_like_a_code(cell); }

// "F" and "no" may be labels, unless the parameter is known to be a boolean.
std::optional<bool> truth_of(const Cell& cell, bool expected = true) {
  const std::string word = expected ? lower_case(cell.text) : "";
  if (word == "t" || word == "y" || word == "yes") return true;
  if (word == "f" || word == "n" || word == "no") return false;
  return sheet_parts::read_boolean(cell.text);
}

Content content_of(const ColumnView& column, bool expects_booleans) {
  const auto every = [&column](auto test) {
    return std::ranges::all_of(column.cells,
                               [&](const Cell& cell) { return cell.missing || test(cell); });
  };
  const auto is_truth = [&](const Cell& c) { return truth_of(c, expects_booleans).has_value(); };
  const auto is_gap = [&](const Cell& c) {
    return sheet_parts::is_missing_mark(c.text) &&
           (expects_booleans || lower_case(c.text) != "none");
  };
  // An empty column is no column of numbers.
  if (every(is_truth) || (std::ranges::any_of(column.cells, is_truth) &&
                          every([&](const Cell& c) { return is_truth(c) || is_gap(c); })))
    return Content::booleans;
  if (!every(is_quantity)) return Content::text;
  return every([](const Cell& c) {
    return *c.number == std::floor(*c.number) && std::abs(*c.number) < 0x1p53;
  })
             ? Content::whole_numbers
             : Content::numbers;
}

Value value_of(const Cell& cell, Content content) {
  switch (content) {
    case Content::whole_numbers:
      return static_cast<std::int64_t>(*cell.number);
    case Content::numbers:
      return *cell.number;
    case Content::booleans:
      return truth_of(cell).value();
    case Content::text:
      break;
  }
  return cell.text;
}

// The inverse of the export, which puts an apostrophe before text that starts like a formula.
Value unescaped(const std::string& text, bool nested) {
  const std::size_t start = text.find_first_not_of('\'');
  if (start > 0 && start == text.find_first_of("=+-@")) return text.substr(1);
  if (!nested || text.find_first_of("[{") != 0) return text;
  try {
    return parse_json(text);
  } catch (const std::invalid_argument&) {
    return text;
  }
}

class CaseReader {
 public:
  explicit CaseReader(const Plan& plan) : plan_(plan), known_(plan.study.parameters.names()) {
    for (const ParameterInfo& parameter : plan.model.parameters) known_.push_back(parameter.name);
    for (const auto& [name, distribution] : plan.study.parameters) {
      if (!is_profile(distribution)) continue;
      for (const Axis& knot : knot_axes(name, distribution)) knots_.push_back(knot.name());
    }
  }

  Cases from_sheet(const Sheet& whole, const DataFile& options, bool drawn = false) {
    SheetView sheet = view_of(whole, options, [this](const std::string& name) {
      return match_heading(name, known_).has_value();
    });
    cases_.warnings = layout_warnings(whole, sheet);
    if (!options.columns.empty()) sheet.columns.resize(options.columns.size());
    const std::vector<std::string> present = cases_names(sheet);
    set_given_units(sheet, options, present);
    const Table units = parameter_units(plan_);
    // A row such as "L,A" may be a case and not units, and has its warning.
    const bool doubtful = std::ranges::any_of(whole.asides, [&sheet](const Aside& aside) {
      return !aside.remark && aside.line > sheet.header_line && aside.line < sheet.lines.front();
    });
    cases_.configs.resize(sheet.lines.size());
    std::vector<std::string> numeric_labels;
    for (const ColumnView& column : sheet.columns) {
      if (read_profile_column(sheet, column)) continue;
      const std::string name = match_heading(column.name, known_).value_or(column.name);
      Content content = content_of(column, expects(name, &Value::is_boolean));
      if (content != Content::text)
        refuse_slip(name, fmt::format("{}:{}", sheet.file, sheet.header_line), present);
      const ParameterInfo* declared = find_declared(name);
      if (declared == nullptr && !plan_.model.parameters.empty()) {
        if (content == Content::numbers || content == Content::whole_numbers)
          numeric_labels.push_back("'" + name + "'");
        content = Content::text;  // A label keeps its spelling.
      } else if (content != Content::booleans && expects(name, &Value::is_text)) {
        content = Content::text;
      } else if (content == Content::text && needs_number(name, column)) {
        content = Content::numbers;
      } else if (content == Content::text && std::ranges::any_of(column.cells, is_quantity)) {
        cases_.warnings.push_back(fmt::format(
            "{}: column '{}' mixes numbers with text, so the model gets all of it as text.",
            sheet.file, name));
      }
      Conversion convert;
      if (plan_.converts_cells && (units.contains(name) || (plan_.model_loaded && !doubtful)) &&
          (content == Content::numbers || content == Content::whole_numbers))
        convert =
            conversion_of(sheet, column, name, units.contains(name) ? units.at(name).text() : "");
      if (convert.scale != 1 || convert.offset != 0) content = Content::numbers;
      // The export writes a list or a table as JSON.
      const bool nested = plan_.converts_cells && !expects(name, &Value::is_text);
      cases_.names.push_back(name);
      for (std::size_t row = 0; row < column.cells.size(); ++row) {
        const Cell& cell = column.cells[row];
        if (cell.missing || (content == Content::booleans && !truth_of(cell))) continue;
        if (content == Content::numbers && !cell.number) {
          throw InputError(fmt::format(
              "{}:{}: '{}' in column '{}' is not a number. {}", sheet.file, sheet.lines[row],
              cell.text, column.name,
              row == 0 ? "Correct it, or put it in brackets if it is a unit." : "Correct it."));
        }
        const bool exported = content == Content::text && plan_.converts_cells;
        cases_.configs[row].set(name, content == Content::numbers ? convert(*cell.number)
                                      : exported                  ? unescaped(cell.text, nested)
                                                                  : value_of(cell, content));
      }
    }
    if (!numeric_labels.empty()) {
      cases_.warnings.push_back(
          fmt::format("{}: the model has no parameter {}, so that only passes through as a label.",
                      sheet.file, join_words(numeric_labels)));
    }
    for (std::size_t row = 0; row < sheet.lines.size(); ++row) {
      const std::string place = fmt::format("{}:{}", sheet.file, sheet.lines[row]);
      drawn ? require_whole(cases_.configs[row], place) : complete(cases_.configs[row], place);
    }
    return std::move(cases_);
  }

  Cases from_list(const Value& listed) {
    if (!listed.is_list() || listed.list().empty() ||
        !std::ranges::all_of(listed.list(), &Value::is_table)) {
      throw InputError(
          "doe.cases",
          "expected the name of a file, or a list of tables (in Python, dicts) of parameters.");
    }
    for (const Value& row : listed.list()) {
      const std::string key = fmt::format("doe.cases.{}", cases_.configs.size());
      for (const auto& [name, value] : row.table()) {
        if (is_knot(name)) continue;
        if (value.is_number()) refuse_slip(name, key, row.table().names());
        if (std::ranges::count(cases_.names, name) == 0) cases_.names.push_back(name);
      }
      complete(cases_.configs.emplace_back(row.table()), key);
    }
    return std::move(cases_);
  }

 private:
  [[nodiscard]] bool is_knot(const std::string& name) const {
    return std::ranges::count(knots_, name) > 0;
  }

  // One knot, or a whole profile as JSON.
  bool read_profile_column(const SheetView& sheet, const ColumnView& column) {
    const std::string_view owner = profile_name(column.name);
    if (!is_knot(knot_name(owner.empty() ? column.name : owner, 0))) return false;
    for (std::size_t row = 0; row < column.cells.size(); ++row) {
      const Cell& cell = column.cells[row];
      if (cell.missing) continue;
      try {
        cases_.configs[row].set(column.name, cell.number ? *cell.number : parse_json(cell.text));
      } catch (const std::invalid_argument&) {
        throw InputError(
            fmt::format("{}:{}: '{}' in column '{}' is neither a number nor JSON. Correct it.",
                        sheet.file, sheet.lines[row], cell.text, column.name));
      }
    }
    return true;
  }

  void join_knots(Config& config, const std::string& place) const {
    if (knots_.empty()) return;
    config = by_knot(place, config, plan_.study.parameters);
    for (const std::string& knot : knots_) {
      const std::string name(profile_name(knot));
      const Value* found = config.find(knot);
      if (found == nullptr || !found->is_number() || !std::isfinite(found->number()))
        throw error_at(place, fmt::format("this case has no number for '{}'. Give it one.", knot));
      const double value = found->number();
      config.erase(knot);
      if (!config.contains(name)) config.set(name, lowest_profile(plan_.study.parameters.at(name)));
      set_value(config, knot, value);
    }
    for (const std::string& name : config.names()) {
      if (is_knot(knot_name(profile_name(name), 0)))
        throw error_at(
            place, fmt::format("there is no knot '{}'. They count from 0; check `knots`.", name));
    }
  }

  [[nodiscard]] std::vector<std::string> cases_names(const SheetView& sheet) const {
    std::vector<std::string> names;
    names.reserve(sheet.columns.size());
    for (const ColumnView& column : sheet.columns)
      names.push_back(match_heading(column.name, known_).value_or(column.name));
    return names;
  }

  [[nodiscard]] const ParameterInfo* find_declared(const std::string& name) const {
    const auto found = std::ranges::find(plan_.model.parameters, name, &ParameterInfo::name);
    return found != plan_.model.parameters.end() ? &*found : nullptr;
  }

  // Whether the parameter's default, or else all that [parameters] gives it, is of this kind.
  [[nodiscard]] bool expects(const std::string& name, bool (Value::*kind)() const) const {
    if (const ParameterInfo* declared = find_declared(name)) return (declared->fallback.*kind)();
    const Distribution* listed = plan_.study.parameters.find(name);
    return listed != nullptr && std::ranges::all_of(listed->arguments, kind);
  }

  [[nodiscard]] bool needs_number(const std::string& name, const ColumnView& column) const {
    if (find_declared(name) != nullptr || plan_.study.parameters.contains(name))
      return expects(name, &Value::is_number);
    // One slip must not turn a column of numbers into text.
    const auto numbers = std::ranges::count_if(column.cells, is_quantity);
    return 4 * numbers >= 3 * std::ssize(column.cells) &&
           std::ranges::none_of(column.cells, looks_like_a_code);
  }

  [[nodiscard]] InputError error_at(const std::string& place, const std::string& message) const {
    return !plan_.sheets.empty() ? InputError(place + ": " + message) : InputError(place, message);
  }

  // A misspelt parameter would pass for a label, and every case would run with its default.
  void refuse_slip(const std::string& name, const std::string& place,
                   const std::vector<std::string>& present) {
    const auto nearest = nearest_name(name, known_);
    if (!nearest || *nearest == name || std::ranges::count(present, *nearest) > 0) return;
    if (!plan_.model.parameters.empty()) {
      throw error_at(place, fmt::format("the model has no parameter '{}'. Did you mean '{}'? If it "
                                        "is a label, name it less alike.",
                                        name, *nearest));
    }
    // This model may well take both.
    if (std::ranges::count(cases_.names, name) == 0) {
      cases_.warnings.push_back(fmt::format(
          "The cases set '{}', while '{}' keeps its fixed value. If that is a slip, correct it.",
          name, *nearest));
    }
  }

  // A label, such as a remark, may have gaps.
  void require_whole(const Config& config, const std::string& place) const {
    for (const std::string& name : cases_.names) {
      const auto has_number = [&name](const Config& other) {
        return other.contains(name) && other.at(name).is_number();
      };
      if (config.contains(name) ||
          (find_declared(name) == nullptr && std::ranges::none_of(cases_.configs, has_number)))
        continue;
      throw error_at(
          place,
          fmt::format("this draw has no value for '{}'. Give it one, or remove the row.", name));
    }
  }

  void complete(Config& config, const std::string& place) const {
    join_knots(config, place);
    for (const auto& [name, distribution] : plan_.study.parameters) {
      if (config.contains(name)) continue;
      if (distribution.kind != Distribution::Kind::fixed) {
        throw error_at(
            place,
            fmt::format("this case has no value for '{}'. Give it one, or fix it in [parameters].",
                        name));
      }
      config.set(name, distribution.arguments.at(0));
    }
  }

  const Plan& plan_;
  std::vector<std::string> known_;
  std::vector<std::string> knots_;
  Cases cases_;
};

}  // namespace

Cases read_draws(const Plan& plan) {
  if (plan.sheets.empty()) return {};
  return CaseReader(plan).from_sheet(plan.sheets.begin()->value,
                                     data_files(plan.study).begin()->value, true);
}

Cases read_cases(const Plan& plan, const Value& listed) {
  if (plan.sheets.empty()) return CaseReader(plan).from_list(listed);
  return CaseReader(plan).from_sheet(plan.sheets.begin()->value,
                                     data_files(plan.study).begin()->value);
}

}  // namespace chronofleet::detail
