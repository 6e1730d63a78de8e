#include "input/toml_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chronofleet/error.hpp>
#include <sstream>

#include "core/limits.hpp"
#include "input/toml_library.hpp"

namespace chronofleet::detail {
namespace {

constexpr int deepest = 32;

InputError too_deep(const std::string& file, std::int64_t line) {
  return InputError(
      fmt::format("{}:{}: values nest more than {} deep. Flatten them.", file, line, deepest));
}

class Converter {
 public:
  explicit Converter(const std::string& file) : file_(file) {}

  Value convert(const toml::node& node, const std::string& key, int depth) {
    const auto line = node.source().begin.line;
    if (depth > deepest) throw too_deep(file_, line);
    if (const auto* value = node.as_boolean()) return value->get();
    if (const auto* value = node.as_integer()) return value->get();
    if (const auto* value = node.as_floating_point()) return value->get();
    if (const auto* value = node.as_string()) return value->get();
    if (const auto* array = node.as_array()) return convert_array(*array, key, depth);
    if (const auto* table = node.as_table())
      return convert_table(*table, key.empty() ? "" : key + ".", depth);
    throw InputError(fmt::format("{}:{}: {}: a date or time cannot be used. Put it in quotes.",
                                 file_, line, key));
  }

  Named<std::int64_t> lines;

 private:
  List convert_array(const toml::array& array, const std::string& key, int depth) {
    constexpr std::size_t most_located = 200;
    List list;
    for (const toml::node& item : array) {
      const bool located = list.size() < most_located && (item.is_string() || item.is_table());
      const std::string item_key = located ? fmt::format("{}.{}", key, list.size()) : key;
      if (located) lines.set(item_key, item.source().begin.line);
      list.push_back(convert(item, item_key, depth + 1));
    }
    return list;
  }

  Table convert_table(const toml::table& table, const std::string& prefix, int depth) {
    if (table.size() > most_names) {
      throw InputError(fmt::format(
          "{}:{}: this table has {} names, and the limit is {}. Give the values as a list.", file_,
          table.source().begin.line, table.size(), most_names));
    }
    std::vector<const toml::key*> keys;
    for (const auto& entry : table) keys.push_back(&entry.first);
    std::ranges::sort(keys, [](const toml::key* a, const toml::key* b) {
      return a->source().begin < b->source().begin;
    });
    Table converted;
    for (const toml::key* key : keys) {
      const std::string path = prefix + std::string(key->str());
      if (!lines.contains(path)) lines.set(path, key->source().begin.line);
      converted.set(key->str(), convert(*table.get(key->str()), path, depth + 1));
    }
    return converted;
  }

  const std::string& file_;
};

// toml++ limits the nesting of brackets, but overflows the stack on a key with very many dots.
void check_dotted_keys(std::string_view text, const std::string& file) {
  constexpr int most_dots = 100;
  int line = 1;
  int dots = 0;
  char closing = 0;  // Of the quote or the comment that we are in.
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\n') {
      ++line;
      dots = 0;
      closing = 0;
    } else if (closing != 0) {
      if (c == closing) closing = 0;
      if (c == '\\' && closing == '"' && !text.substr(i + 1).starts_with('\n')) ++i;
    } else if (c == '"' || c == '\'' || c == '#') {
      closing = c == '#' ? '\n' : c;
    } else if (c == ',' || c == '=') {
      dots = 0;
    } else if (c == '.' && ++dots > most_dots) {
      throw too_deep(file, line);
    }
  }
}

std::string_view remedy_for(const std::string& line) {
  const auto has = [&line](const char* text) { return line.find(text) != std::string::npos; };
  if (has("“") || has("”") || has("‘") || has("’")) return "Use straight quotes, not curly ones.";
  if (has("\\")) return "Write paths with / or in 'single quotes'.";
  if (has("True") || has("False")) return "Write true and false in lower case.";
  return R"(A line is key = value, with text in "quotes" and numbers such as 0.5 or 1e-3.)";
}

}  // namespace

TomlDocument parse_toml(const std::string& text, const std::string& file) {
  check_dotted_keys(text, file);
  try {
    Converter converter(file);
    Table table = converter.convert(toml::parse(text), "", 0).table();
    return {std::move(table), std::move(converter.lines)};
  } catch (const toml::parse_error& error) {
    std::istringstream stream(text);
    std::string line;
    for (auto left = error.source().begin.line; left > 0; --left) std::getline(stream, line);
    throw InputError(fmt::format("{}:{}: this is not valid TOML ({}). {}\n  {:.200}", file,
                                 error.source().begin.line, error.description(), remedy_for(line),
                                 line));
  }
}

}  // namespace chronofleet::detail
