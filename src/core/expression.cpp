#include "core/expression.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <array>
#include <chronofleet/error.hpp>
#include <cmath>
#include <limits>
#include <numbers>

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

// "a<b" becomes "a-b", "and" the larger of two margins and "or" the smaller.
std::string margin_formula(const std::string& formula) {
  if (find_outermost(formula, "?") != std::string::npos) return "1";
  for (const auto& [sign, function] : {std::pair("|", "min"), std::pair("&", "max")}) {
    if (const std::size_t at = find_outermost(formula, sign); at != std::string::npos) {
      return fmt::format("{}({},{})", function, margin_formula(formula.substr(0, at)),
                         margin_formula(formula.substr(at + 2)));
    }
  }
  const std::size_t at = find_outermost(formula, "<>");
  if (at == std::string::npos) return fmt::format("(({}) ? -1 : 1)", formula);
  const std::string left = formula.substr(0, at);
  const std::string right = formula.substr(at + (formula[at + 1] == '=' ? 2 : 1));
  return formula[at] == '<' ? fmt::format("({})-({})", left, right)
                            : fmt::format("({})-({})", right, left);
}

}  // namespace

struct Expression::State {
  std::string text;
  std::vector<std::string> names;
  bool has_comparison = false;
  std::vector<double> values;
  mu::Parser parser;
  mu::Parser margin;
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
    state.margin = state.parser;
    state.margin.SetExpr(margin_formula(translation.formula));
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

double Expression::evaluate(const Table& values) const {
  for (std::size_t i = 0; i < state_->names.size(); ++i) {
    state_->values[i] = as_number(value_at(values, state_->names[i]));
  }
  return state_->parser.Eval();
}

double Expression::evaluate_numbers(std::span<const double> numbers) const {
  std::ranges::copy(numbers, state_->values.begin());
  return state_->parser.Eval();
}

double Expression::margin(const Table& values) const {
  const bool holds = std::abs(evaluate(values)) > 0;
  const double size = std::abs(state_->margin.Eval());
  const double finite = std::isfinite(size) ? size : 1;
  return holds ? -finite : std::max(finite, std::numeric_limits<double>::min());
}

}  // namespace chronofleet::detail
