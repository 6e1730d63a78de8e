#include "data/sheet_cells.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include "core/names.hpp"

namespace chronofleet::detail::sheet_parts {
namespace {

using Words = std::initializer_list<std::string_view>;

// Removes the first of `prefixes` that `text` starts with.
bool take(std::string_view& text, Words prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

// `list` has a space before and after each word.
bool is_listed(std::string_view word, std::string_view list) {
  return !has_any(word, " ") && list.find(" " + std::string(word) + " ") != std::string_view::npos;
}

std::optional<double> read_plain(std::string_view text) {
  double value = 0.0;
  const char* const first = text.data();
  const char* const last = first + text.size();
  const auto [end, error] = std::from_chars(first, last, value);
  if (error != std::errc() || end != last || !std::isfinite(value)) return std::nullopt;
  return value;
}

// Spells the number as from_chars wants it.
std::optional<double> read_with(std::string_view text, std::string_view decimal,
                                std::string_view thousands) {
  std::string plain;
  const auto sign = [&] {
    if (!take(text, {"+"}) && take(text, {"-", "\u2212", "\u2013"})) plain += '-';
  };
  const auto digits = [&] {
    std::size_t count = 0;
    for (; !text.empty() && is_digit(text.front()); ++count, text.remove_prefix(1)) {
      plain += text.front();
    }
    return count;
  };
  sign();
  const bool zero = text.starts_with('0');
  const std::size_t leading = digits();
  while (take(text, {thousands, " ", "'", "\u2019", "\u00A0", "\u202F", "\u2009"})) {
    if (zero || leading == 0 || leading > 3 || digits() != 3) return std::nullopt;
  }
  if (take(text, {decimal})) {
    plain += '.';
    digits();
  }
  if (take(text, {"e", "E", "d", "D"})) {
    plain += 'e';
    sign();
    digits();
  }
  return text.empty() ? read_plain(plain) : std::nullopt;
}

bool is_unit_word(std::string_view word) {
  constexpr std::string_view symbols = " m s g N Pa J W Hz V A K L l rad Nm Ns Wh bar ";
  constexpr std::string_view others =
      " % ° °c °f c degc deg degree degrees radians rpm rev sec secs second seconds msec min"
      " minutes h hr hours t in ft lb lbf lbs psi ksi mph kph meter meters metre metres newton"
      " newtons percent count unit units unitless volt volts ampere watt watts pascal kelvin"
      " celsius hertz ustrain microstrain µε με sek ";
  if (is_listed(word, symbols) || is_listed(lower_case(word), others)) return true;
  return take(word, {"G", "M", "k", "c", "m", "u", "\u00B5", "\u03BC", "n"}) &&
         is_listed(word, symbols);
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
  const Words spaces{" ", "\t", "\n", "\f", "\u00A0", "\u202F", "\u2009", "\u200B", "\uFEFF"};
  while (take(text, spaces)) {
  }
  while (true) {
    const auto* last = std::ranges::find_if(spaces, [&](auto s) { return text.ends_with(s); });
    if (last == spaces.end()) return text;
    text.remove_suffix(last->size());
  }
}

Readings read_number(std::string_view text) {
  // Most cells are plain, and only a point before three last digits could group thousands.
  if (const auto plain = read_plain(text)) {
    const std::size_t point = text.find('.');
    if (point == std::string_view::npos) return {plain, plain};
    if (point + 4 != text.size()) return {plain, std::nullopt};
  }
  Readings readings{read_with(text, ".", ","), read_with(text, ",", ".")};
  // Nobody groups the digits before an exponent.
  if (readings.point && readings.comma && has_any(text, "eEdD")) {
    (has_any(text, ",") ? readings.point : readings.comma).reset();
  }
  return readings;
}

std::optional<bool> read_boolean(std::string_view text) {
  constexpr std::string_view truths =
      " WAHR VRAI VERDADERO VERDADEIRO VERO WAAR SANT SANN TOSI PRAWDA PRAVDA IGAZ DOĞRU ИСТИНА ";
  constexpr std::string_view falsehoods =
      " FALSCH FAUX FALSO ONWAAR FALSKT USANN EPÄTOSI FAŁSZ NEPRAVDA HAMIS YANLIŞ ЛОЖЬ ";
  if (lower_case(text) == "true" || is_listed(text, truths)) return true;
  if (lower_case(text) == "false" || is_listed(text, falsehoods)) return false;
  return std::nullopt;
}

bool is_missing_mark(std::string_view text) {
  constexpr std::string_view marks = " nan -nan na n/a n.a. #n/a <na> null none - -- – — ? . ";
  // Spreadsheets translate "#N/A".
  constexpr std::string_view translated =
      " #NV #N/B #N/D #N/D! #I/T #SAKNAS! #PUUTTUU! #YOK #HIÁNYZIK #NENÍ_K_DISPOZICI #Н/Д #Δ/Υ ";
  return (text.size() <= 4 && is_listed(lower_case(text), marks)) ||
         (text.starts_with('#') && is_listed(text, translated));
}

bool is_unit(std::string_view text) {
  if (const Heading heading = split_heading(text); heading.name.empty()) return !text.empty();
  // "12 kg" is a value.
  if (!text.empty() && is_digit(text.front()) && !text.starts_with("1/") &&
      !text.starts_with("10^"))
    return false;
  bool found = false;
  std::string word;
  while (true) {
    const bool last = text.empty();
    if (last || is_digit(text.front()) || has_any(text.substr(0, 1), "/*^-. ()")) {
      text.remove_prefix(last ? 0 : 1);
    } else if (!take(text, {"·", "²", "³"})) {
      word += text.front();
      text.remove_prefix(1);
      continue;
    }
    if (!word.empty() && !is_unit_word(word)) return false;
    found = found || !word.empty();
    word.clear();
    if (last) return found;
  }
}

void add_unit_note(std::string_view line, std::vector<std::string>& notes) {
  constexpr std::size_t most_notes = 20;
  constexpr std::size_t longest_note = 1000;
  if (notes.size() >= most_notes || line.size() > longest_note) return;
  std::string cells(line);
  std::ranges::replace_if(cells, [](char c) { return has_any({&c, 1}, "\t,;\""); }, ' ');
  if (lower_case(cells).find("unit") != std::string::npos || is_unit(trim(cells)))
    notes.emplace_back(trim(cells));
}

std::optional<Heading> split_unit_suffix(std::string_view name) {
  // These more often tell two sensors or two statistics apart, or scale a length.
  constexpr std::string_view doubtful = " A L l c C h H t T in min count ";
  for (std::size_t i = 1; i < name.size(); ++i) {
    std::string_view unit = name.substr(i);
    if (!take(unit, {" in ", " / ", ", ", "/", "_", " "})) continue;
    if (!unit.empty() && is_unit(unit) && !is_listed(unit, doubtful))
      return Heading{std::string(name.substr(0, i)), std::string(unit)};
  }
  return std::nullopt;
}

Heading split_heading(std::string_view text) {
  std::string name(text);
  std::ranges::replace(name, '\n', ' ');
  if (!text.ends_with(')') && !text.ends_with(']')) return {name, ""};
  int depth = 0;
  for (std::size_t i = text.size(); i-- > 0;) {
    if (text[i] == ')' || text[i] == ']') ++depth;
    if ((text[i] != '(' && text[i] != '[') || --depth > 0) continue;
    const std::string_view unit = trim(text.substr(i + 1, text.size() - i - 2));
    if (i > 0 && name[i - 1] != ' ' && std::ranges::all_of(unit, is_digit)) break;
    return {std::string(trim(name.substr(0, i))), std::string(unit)};
  }
  return {name, ""};
}

}  // namespace chronofleet::detail::sheet_parts
