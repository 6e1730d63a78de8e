#include "data/units.hpp"

#include <fmt/format.h>
#include <udunits2.h>

#include <algorithm>
#include <array>
#include <chronofleet/error.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>

#include "data/sheet_cells.hpp"

namespace chronofleet::detail {
namespace {

using Unit = std::unique_ptr<ut_unit, void (*)(ut_unit*)>;

const ut_system* unit_system() {
  static const ut_system* const system = [] {
    ut_set_error_message_handler(ut_ignore);
    return ut_read_xml(nullptr);
  }();
  if (system == nullptr) {
    throw InputError(
        "the database of units cannot be read. Install udunits2, or correct UDUNITS2_XML_PATH.");
  }
  return system;
}

// Engineers' spellings that UDUNITS lacks, or takes for something else: its "kph" is a kilophot.
std::string respelt(std::string_view unit) {
  static const std::map<std::string_view, std::string_view> spellings{
      {"-", "1"},        {"deg", "degree"},   {"Deg", "degree"},  {"Nm", "(N.m)"},
      {"kNm", "(kN.m)"}, {"Nmm", "(N.mm)"},   {"Ns", "(N.s)"},    {"Nms", "(N.m.s)"},
      {"kph", "(km/h)"}, {"mph", "(mile/h)"}, {"rev", "turn"},    {"RPM", "rpm"},
      {"G", "gravity"},  {"strain", "1"},     {"ustrain", "ppm"}, {"microstrain", "ppm"},
      {"µε", "ppm"},     {"με", "ppm"},       {"unitless", "1"},  {"secs", "s"},
      {"sek", "s"},      {"deg C", "degC"},   {"deg F", "degF"},  {"lbs", "lb"}};
  if (const auto whole = spellings.find(unit); whole != spellings.end())
    return std::string(whole->second);
  std::string text;
  while (!unit.empty()) {
    const std::string_view word = unit.substr(0, unit.find_first_of(" /*.^()-0123456789"));
    const auto found = spellings.find(word);
    text += word.empty() ? unit.substr(0, 1) : found != spellings.end() ? found->second : word;
    unit.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return text;
}

// Null if it is none.
Unit parse_unit(const std::string& text) {
  // UDUNITS would multiply by the number of a channel, or by that of a repeated heading.
  if ((text != "1" && std::ranges::all_of(text, sheet_parts::is_digit)) ||
      text.find(").") != std::string::npos)
    return {nullptr, ut_free};
  return {ut_parse(unit_system(), respelt(text).c_str(), UT_UTF8), ut_free};
}

// In base units, such as "1000 m.kg.s-2".
std::string definition_of(const Unit& unit) {
  std::array<char, 256> text{};
  ut_format(unit.get(), text.data(), text.size() - 1, unsigned{UT_ASCII} | UT_DEFINITION);
  return text.data();
}

bool is_plain_si(const Unit& unit) {
  return unit && !sheet_parts::has_any(definition_of(unit), " (");
}

bool converts(const Unit& from, const Unit& to) {
  return from && to && ut_are_convertible(from.get(), to.get()) != 0;
}

// UDUNITS has a radian for 1, so that a hertz would be a radian a second, and not a turn. It also
// converts a unit to its reciprocal.
std::optional<Conversion> convert(const std::string& given, const std::string& wanted) {
  Unit from = parse_unit(given);
  const Unit to = parse_unit(wanted);
  if (given == "g" && !converts(from, to)) from = parse_unit("gravity");
  if (!converts(from, to)) return std::nullopt;
  const std::unique_ptr<cv_converter, void (*)(cv_converter*)> converter(
      ut_get_converter(from.get(), to.get()), cv_free);
  const auto at = [&converter](double x) { return cv_convert_double(converter.get(), x); };
  const Conversion linear{at(1) - at(0), at(0)};
  const auto has_angle = [](const Unit& unit) {
    return definition_of(unit).find("rad") != std::string::npos;
  };
  const bool doubtful = has_angle(from) != has_angle(to) &&
                        (linear.scale != 1 || (given + wanted).find("Hz") != std::string::npos);
  if (doubtful || !(std::abs(linear(2) - at(2)) <= 1e-9 * std::abs(at(2)))) return std::nullopt;
  return linear;
}

// A word of the text, after the first, that seems to be another unit than the model's.
std::optional<std::string> other_unit_in(std::string text, const std::string& model_unit) {
  for (const std::string_view bracket : {"\uFF08", "\uFF09"}) {
    if (const std::size_t at = text.find(bracket); at != std::string::npos)
      text.replace(at, bracket.size(), " ");
  }
  std::ranges::replace_if(
      text, [](char c) { return sheet_parts::has_any({&c, 1}, "()[]{}<>_:=."); }, ' ');
  // A slash may part the name from its unit, or be within that.
  if (const std::size_t slash = text.find('/'); slash < text.find(' ')) text[slash] = ' ';
  std::istringstream words(text);
  std::string word;
  for (words >> word; words >> word;) {
    if (word == "in" || sheet_parts::is_digit(word[0])) continue;
    if (model_unit.empty()) {
      if (const Unit unit = parse_unit(word);
          unit && sheet_parts::split_unit_suffix("x " + word) && !is_plain_si(unit))
        return word;
    } else if (const auto found = convert(word, model_unit);
               found && (found->scale != 1 || found->offset != 0)) {
      return word;
    }
  }
  return std::nullopt;
}

// The "kN" of "LoadkN". Of those in small letters, only "mm" ends no ordinary word.
std::string unit_run_into(const std::string& heading) {
  for (const std::size_t length : {3U, 2U}) {
    if (heading.size() <= length) continue;
    std::string end = heading.substr(heading.size() - length);
    const bool prefixed =
        sheet_parts::has_any(end.substr(0, 1), "kMGm") && end[1] >= 'A' && end[1] <= 'Z';
    if ((prefixed || end == "mm") && sheet_parts::is_unit(end)) return end;
  }
  return {};
}

// For a column with no unit where one is expected.
void refuse_hidden_unit(const SheetView& sheet, const ColumnView& column, const std::string& name,
                        const std::string& model_unit) {
  const auto check = [&](const std::string& text, const std::string& searched) {
    const auto unit = other_unit_in(searched, model_unit);
    if (!unit) return;
    throw InputError(fmt::format(
        R"({}:{}: '{:.80}' suggests that '{}' is in {}. Say which unit it is in, as in )"
        R"({{ file = ..., units = {{ {} = "{}" }} }}.)",
        sheet.file, sheet.header_line, text, name, *unit, name, *unit));
  };
  // A heading may be nothing but the unit. One letter is more likely a name.
  const bool bare = column.heading.size() > 1 && sheet_parts::is_unit(column.heading);
  check(column.heading, (bare ? "x " : "") + column.heading);
  if (column.heading != name) check(column.heading, "x " + unit_run_into(column.heading));
  for (const std::string& note : sheet.unit_notes) check(note, "x " + note);
}

}  // namespace

Conversion conversion_of(const SheetView& sheet, const ColumnView& column, const std::string& name,
                         const std::string& model_unit) {
  static std::mutex library;
  const std::scoped_lock lock(library);
  if (column.unit.empty()) refuse_hidden_unit(sheet, column, name, model_unit);
  if (column.unit.empty() || column.unit == model_unit) return {};
  const std::string place =
      fmt::format("{}:{}: '{}' is in {}", sheet.file, sheet.header_line, name, column.unit);
  if (model_unit.empty()) {
    if (is_plain_si(parse_unit(column.unit))) return {};
    throw InputError(fmt::format(
        R"({}, and the model's unit is not known. Add units = {{ {} = "..." }} at the top of the )"
        R"(study, with the unit that the model uses, or "{}" if it is the same.)",
        place, name, column.unit));
  }
  if (const auto conversion = convert(column.unit, model_unit)) return *conversion;
  throw InputError(fmt::format(
      "{}, which does not convert to the model's {}. Correct the heading, or give the column's "
      R"(unit as in {{ file = ..., units = {{ {} = "..." }} }}.)",
      place, model_unit, name));
}

}  // namespace chronofleet::detail
