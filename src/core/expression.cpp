#include "core/expression.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <array>
#include <chronofleet/error.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "core/hash.hpp"
#include "core/knots.hpp"

namespace chronofleet::detail {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}

// The parser knows only numbers, so text is compared by a hash that a double holds exactly.
double text_code(std::string_view text) { return static_cast<double>(hash_bytes(text) >> 16U); }

double as_number(const Value& value) {
  if (value.is_number()) return value.number();
  if (value.is_boolean()) return value.boolean() ? 1 : 0;
  return value.is_text() ? text_code(value.text()) : std::nan("");
}

std::size_t token_length(std::string_view rest) {
  const char first = rest[0];
  std::size_t length = 1;
  if (first == '"' || first == '\'' || first == '`') {
    const std::size_t close = rest.find(first, 1);
    if (close == std::string_view::npos) throw std::invalid_argument("a quote is not closed");
    return close + 1;
  }
  if (is_letter(first) || is_digit(first) || first == '.') {
    const auto exponent_sign = [&](std::size_t i) {
      return !is_letter(first) && (rest[i] == '-' || rest[i] == '+') &&
             (rest[i - 1] == 'e' || rest[i - 1] == 'E');
    };
    while (length < rest.size() && (is_letter(rest[length]) || is_digit(rest[length]) ||
                                    rest[length] == '.' || exponent_sign(length))) {
      ++length;
    }
    // An index is part of a name, as in force[3].
    const std::size_t close = rest.find_first_not_of("0123456789", length + 1);
    const bool indexed = is_letter(first) && close != std::string_view::npos &&
                         close > length + 1 && rest[length] == '[' && rest[close] == ']';
    return indexed ? close + 1 : length;
  }
  constexpr std::array<std::string_view, 7> pairs{"<=", ">=", "==", "!=", "&&", "||", "**"};
  return std::ranges::find(pairs, rest.substr(0, 2)) != pairs.end() ? 2 : 1;
}

// Rewrites what people type, Python's spellings included, in muparser's syntax. Names become v0,
// v1, ..., so that any name is allowed.
class Translation {
 public:
  explicit Translation(std::string_view rest) {
    while (!rest.empty()) {
      const std::string_view token = rest.substr(0, token_length(rest));
      rest.remove_prefix(token.size());
      const std::size_t next = rest.find_first_not_of(' ');
      add(token, next != std::string_view::npos && rest[next] == '(');
    }
  }

  std::string formula;
  std::vector<std::string> names;
  bool has_comparison = false;

 private:
  // One for each open bracket.
  struct Level {
    bool compared = false;
    std::size_t operand_start = 0;
  };

  void add(std::string_view token, bool called) {
    constexpr std::array<std::string_view, 6> comparisons{"<", ">", "<=", ">=", "==", "!="};
    if (token == "=") throw std::invalid_argument("'=' does not compare; write '=='");
    if (token == "not") throw std::invalid_argument("there is no 'not'; reverse the comparison");
    if (std::ranges::find(comparisons, token) != comparisons.end()) {
      compare(token);
    } else if (token == "and" || token == "&&" || token == "or" || token == "||") {
      formula += token == "and" || token == "&&" ? "&&" : "||";
      levels_.back() = {};
    } else if (token == "**") {
      formula += '^';
    } else if (token == "true" || token == "True" || token == "false" || token == "False") {
      formula += token.size() == 4 ? '1' : '0';
    } else if (token[0] == '"' || token[0] == '\'') {
      formula += fmt::format("{:.0f}", text_code(token.substr(1, token.size() - 2)));
    } else if (token[0] == '`') {
      variable(token.substr(1, token.size() - 2));
    } else if (is_letter(token[0]) && !called && token != "pi") {
      variable(token);
    } else if (token != " " || formula.empty() || !is_letter(formula.back())) {
      punctuate(token);
    }
  }

  // As in mathematics, a < b < c means a < b and b < c.
  void compare(std::string_view token) {
    Level& level = levels_.back();
    if (level.compared) formula += "&&" + formula.substr(level.operand_start);
    formula += token;
    level = {.compared = true, .operand_start = formula.size()};
    has_comparison = true;
  }

  void variable(std::string_view name) {
    const auto index = std::ranges::find(names, name) - names.begin();
    if (index == std::ssize(names)) names.emplace_back(name);
    formula += fmt::format("v{}", index);
  }

  void punctuate(std::string_view token) {
    if (token == "," && levels_.size() == 1) {
      throw std::invalid_argument("a comma stands outside a function; decimals take a point");
    }
    if (token == "(") levels_.emplace_back();
    if (token == ")" && levels_.size() > 1) levels_.pop_back();
    if (token == "," || token == "?" || token == ":") levels_.back() = {};
    formula += token;
  }

  std::vector<Level> levels_{1};
};

// The first of these operators outside any bracket.
std::size_t find_outermost(const std::string& formula, std::string_view characters) {
  int depth = 0;
  for (std::size_t i = 0; i < formula.size(); ++i) {
    depth += formula[i] == '(' ? 1 : formula[i] == ')' ? -1 : 0;
    if (depth == 0 && characters.find(formula[i]) != std::string_view::npos) return i;
  }
  return std::string::npos;
}

using Alternatives = std::vector<std::vector<Relation>>;
using Compile = std::function<Relation(Relation::Kind, const std::string& difference)>;

Alternatives alternatives_of(std::string formula, const Compile& compile) {
  constexpr std::size_t most_alternatives = 64;
  using enum Relation::Kind;
  formula.erase(0, formula.find_first_not_of(' ')).erase(formula.find_last_not_of(' ') + 1);
  const auto as_a_whole = [&] {
    return Alternatives{{compile(at_most, fmt::format("abs({}) > 0 ? -1 : 1", formula))}};
  };
  if (find_outermost(formula, "?") != std::string::npos) return as_a_whole();
  if (formula[0] == '(' && find_outermost(formula, ")") + 1 == formula.size())
    return alternatives_of(formula.substr(1, formula.size() - 2), compile);
  const std::size_t either = find_outermost(formula, "|");
  if (const std::size_t at = either != std::string::npos ? either : find_outermost(formula, "&");
      at != std::string::npos) {
    Alternatives first = alternatives_of(formula.substr(0, at), compile);
    const Alternatives second = alternatives_of(formula.substr(at + 2), compile);
    if (at == either) {
      first.insert(first.end(), second.begin(), second.end());
      return first;
    }
    if (first.size() * second.size() > most_alternatives) return as_a_whole();
    Alternatives both;
    for (const auto& one : first) {
      for (const auto& other : second)
        std::ranges::copy(other, std::back_inserter(both.emplace_back(one)));
    }
    return both;
  }
  const std::size_t at = find_outermost(formula, "<>=!");
  if (at == std::string::npos) return as_a_whole();
  const bool is_pair = formula[at + 1] == '=';
  std::string left = formula.substr(0, at);
  std::string right = formula.substr(at + (is_pair ? 2 : 1));
  if (formula[at] == '>') std::swap(left, right);
  const Relation::Kind kind = formula[at] == '='   ? equal
                              : formula[at] == '!' ? unequal
                              : is_pair            ? at_most
                                                   : below;
  return {{compile(kind, fmt::format("({})-({})", left, right))}};
}

}  // namespace

bool Relation::holds(std::vector<double> numbers) const {
  constexpr double rounding = 1e-12;  // Of each number.
  constexpr double nudge = 1e-7;
  const double gap = difference(numbers);
  double tolerance = 0;
  bool all_whole = true;
  for (double& number : numbers) {
    const double exact = std::exchange(number, number * (1 + nudge));
    if (const double change = std::abs(difference(numbers) - gap); std::isfinite(change))
      tolerance += change * rounding / nudge;
    all_whole = all_whole && exact == std::floor(exact);
    number = exact;
  }
  if (all_whole) tolerance = std::min(tolerance, 0.5);
  if (std::abs(gap) <= tolerance) return kind == Kind::at_most || kind == Kind::equal;
  return kind == Kind::unequal ? !std::isnan(gap) : kind != Kind::equal && gap < 0;
}

struct Expression::State {
  std::string text;
  std::vector<std::string> names;
  bool has_comparison = false;
  std::vector<double> values;
  mu::Parser parser;
  Alternatives alternatives;
};

Expression::Expression(const std::string& key, std::string text)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.text = std::move(text);
  const auto refuse = [&](std::string_view cause) {
    return InputError(key, fmt::format("cannot read \"{}\": {}. Write a formula such as "
                                       "\"2 * a + sqrt(b) < 1\".",
                                       state.text, cause));
  };
  try {
    Translation translation(state.text);
    state.names = std::move(translation.names);
    state.has_comparison = translation.has_comparison;
    state.values.resize(state.names.size());
    for (std::size_t i = 0; i < state.values.size(); ++i) {
      state.parser.DefineVar(fmt::format("v{}", i), &state.values[i]);
    }
    state.parser.DefineConst("pi", std::numbers::pi);
    state.parser.SetExpr(translation.formula);
    state.parser.Eval();
    state.alternatives = alternatives_of(
        translation.formula, [&state](Relation::Kind kind, const std::string& difference) {
          const auto parser = std::make_shared<mu::Parser>(state.parser);
          parser->SetExpr(difference);
          return Relation{kind, [parser, &state](std::span<const double> numbers) {
                            std::ranges::copy(numbers, state.values.begin());
                            return parser->Eval();
                          }};
        });
  } catch (const std::invalid_argument& error) {
    throw refuse(error.what());
  } catch (const mu::ParserError& error) {
    // Its own message would quote the translation, which the user has never seen.
    const bool unknown = error.GetCode() == mu::ecUNASSIGNABLE_TOKEN;
    throw refuse(
        unknown ? fmt::format("'{}' is no function or operator",
                              error.GetToken().substr(0, error.GetToken().find_first_of("( v", 1)))
                : "a value, an operator or a bracket is missing or out of place");
  }
}

Expression::Expression(Expression&&) noexcept = default;
Expression& Expression::operator=(Expression&&) noexcept = default;
Expression::~Expression() = default;

const std::string& Expression::text() const { return state_->text; }
const std::vector<std::string>& Expression::names() const { return state_->names; }
bool Expression::has_comparison() const { return state_->has_comparison; }

const Alternatives& Expression::alternatives() const { return state_->alternatives; }

std::vector<double> Expression::numbers(const Table& values) const {
  std::vector<double> found;
  found.reserve(names().size());
  for (const std::string& name : names()) found.push_back(as_number(value_at(values, name)));
  return found;
}

double Expression::evaluate(const Table& values) const { return evaluate_numbers(numbers(values)); }

bool Expression::holds(const Table& values) const {
  const std::vector<double> given = numbers(values);
  return std::ranges::any_of(alternatives(), [&](const std::vector<Relation>& all) {
    return std::ranges::all_of(all, [&](const Relation& one) { return one.holds(given); });
  });
}

double Expression::evaluate_numbers(std::span<const double> numbers) const {
  std::ranges::copy(numbers, state_->values.begin());
  return state_->parser.Eval();
}

double Expression::margin(const Table& values) const {
  const std::vector<double> given = numbers(values);
  double least = HUGE_VAL;
  for (const std::vector<Relation>& all : alternatives()) {
    double most = -HUGE_VAL;
    for (const Relation& one : all) {
      const bool orders = one.kind == Relation::Kind::below || one.kind == Relation::Kind::at_most;
      most = std::max(most, orders ? one.difference(given) : one.holds(given) ? -1 : 1);
    }
    least = std::min(least, most);
  }
  const double finite = std::isfinite(least) ? std::abs(least) : 1;
  return holds(values) ? -finite : std::max(finite, std::numeric_limits<double>::min());
}

}  // namespace chronofleet::detail
