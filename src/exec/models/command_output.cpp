#include "exec/models/command_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>
#include <utility>

#include "core/json.hpp"
#include "core/names.hpp"
#include "exec/installation.hpp"
#include "exec/models/plugin.hpp"
#include "input/text_file.hpp"

namespace chronofleet::detail {
namespace {

// JSON has no infinity, so it crosses the parser as this.
constexpr double infinity_mark = std::numeric_limits<double>::max();

// printf, bc, Fortran and Python write numbers that JSON forbids: nan, -inf, Infinity, .5, 1.,
// +1.0D+00. A run that diverged should be reported as that, not as a syntax error.
std::string strict_word(std::string word) {
  word = lower_case(word);
  const std::string sign = word[0] == '-' ? "-" : "";
  std::string bare = word.substr(word[0] == '-' || word[0] == '+' ? 1 : 0);
  if (bare == "nan") return "null";
  if (bare == "inf" || bare == "infinity") return fmt::format("{}", infinity_mark);
  if (bare.empty() || bare.find_first_not_of("0123456789.ed+-") != std::string::npos) return word;
  if (const std::size_t exponent = bare.find('d'); exponent != std::string::npos)
    bare[exponent] = 'e';
  // Fortran drops the letter from an exponent of three digits.
  if (const std::size_t at = bare.find_first_of("+-");
      at != std::string::npos && bare.find('e') == std::string::npos)
    bare.insert(at, "e");
  if (const std::size_t point = bare.find('.'); point != std::string::npos && bare.size() > 1) {
    if (std::isdigit(static_cast<unsigned char>(bare[point + 1])) == 0) bare.insert(point + 1, "0");
    if (point == 0) bare.insert(0, "0");
  }
  return sign + bare;
}

std::string strict_json(const std::string& text) {
  std::string strict;
  for (std::size_t start = 0; start < text.size();) {
    std::size_t end = start + 1;
    if (text[start] == '"') {
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2U : 1U;
      strict += text.substr(start, ++end - start);
    } else if (end = std::min(text.find_first_of("{}[],:\" \t\n", start), text.size());
               end > start) {
      strict += strict_word(text.substr(start, end - start));
    } else {
      // A loop that prints a comma after each item leaves one before the bracket.
      const std::size_t next = text.find_first_not_of(" \t\n", ++end);
      const bool trailing = text[start] == ',' && next != std::string::npos &&
                            (text[next] == '}' || text[next] == ']');
      if (!trailing) strict += text[start];
    }
    start = end;
  }
  return strict;
}

}  // namespace

Outputs read_output_table(const std::filesystem::path& folder, const std::filesystem::path& name,
                          const Table& units) {
  if (!std::filesystem::exists(folder / name)) {
    throw std::runtime_error(
        fmt::format("the command did not write {} in the trial's folder. Correct 'outputs', or "
                    "give the program \"{{dir}}\" to write in.",
                    name.string()));
  }
  // A plugin, so that no other worker loads the readers of files.
  static const auto read =
      *static_cast<Outputs (*const*)(const std::filesystem::path&, const Table&)>(
          plugin_registry(helper_file("table_reader.so"), "reader"));
  try {
    return read(folder / name, units);
  } catch (const InputError& error) {
    // Without the folder, so that the failures of many trials are seen to be one.
    const std::string_view cause = error.what();
    const std::string prefix = folder / "";
    throw std::runtime_error(
        fmt::format("the command's table cannot be read: {}",
                    cause.substr(cause.starts_with(prefix) ? prefix.size() : 0)));
  }
}

Outputs read_command_output(const std::filesystem::path& file) {
  constexpr std::string_view remedy =
      R"(Write one JSON object, such as {"peak": 1.5, "force": [0, 2.1]}.)";
  if (!std::filesystem::exists(file)) {
    throw std::runtime_error(
        fmt::format("the command did not write its {{output}} file. {}", remedy));
  }
  Value json;
  try {
    json = parse_json(strict_json(read_text_file(file)));
    (void)json.table();
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(
        fmt::format("the command's {{output}} file cannot be read: {}. {}", error.what(), remedy));
  }
  Outputs outputs;
  for (const auto& [name, value] : json.table()) {
    auto output = to_output(value);
    if (!output) {
      throw std::runtime_error(fmt::format(
          "output '{}' is neither a number nor a flat list of numbers. {}", name, remedy));
    }
    if (auto* array = std::get_if<std::vector<double>>(&*output))
      std::ranges::replace(*array, infinity_mark, HUGE_VAL);
    outputs.set(name, *output == Output(infinity_mark) ? HUGE_VAL : std::move(*output));
  }
  return outputs;
}

}  // namespace chronofleet::detail
