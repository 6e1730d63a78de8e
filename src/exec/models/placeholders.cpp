#include "exec/models/placeholders.hpp"

#include <fmt/format.h>

#include "core/json.hpp"
#include "core/names.hpp"

namespace chronofleet::detail {

const std::vector<std::string>& own_placeholders() {
  static const std::vector<std::string> names{"input", "output", "seed",
                                              "trial", "dir",    "checkpoint"};
  return names;
}

std::string fill_in(std::string_view text, std::size_t braces,
                    const std::function<bool(const Placeholder&)>& is_known,
                    const std::function<std::string(const Placeholder&)>& text_for) {
  constexpr std::size_t none = std::string_view::npos;
  std::string filled;
  std::size_t done = 0;
  for (std::size_t from = 0, first = 0; (first = text.find('{', from)) != none;) {
    const std::size_t start = text.find_first_not_of('{', first);
    const std::size_t end = from = text.find_first_of("{}\n", start);
    if (end == none) break;
    const std::size_t pairs =
        std::min(start - first, std::min(text.find_first_not_of('}', end), text.size()) - end);
    if (pairs < braces) continue;
    Placeholder found{std::string(text.substr(start, end - start)), start - braces};
    if (braces > 1) {
      found.name.erase(found.name.find_last_not_of(' ') + 1);
      found.name.erase(0, found.name.find_first_not_of(' '));
    }
    if (!is_known(found)) continue;
    filled += text.substr(done, found.offset - done);
    filled += pairs < 2 * braces ? text_for(found) : std::string(text.substr(start, end - start));
    done = from = end + braces;
  }
  return filled += text.substr(done);
}

std::string spelling_of(const Value& value) {
  return value.is_text() ? value.text() : to_json(value);
}

void check_placeholders(const std::vector<std::string>& command,
                        const std::vector<std::string>& parameters) {
  for (const std::string& argument : command) {
    if (!argument.starts_with('{') || !argument.ends_with('}')) continue;
    const std::string name = argument.substr(1, argument.size() - 2);
    if (name.starts_with('{') || std::ranges::count(parameters, name) > 0) continue;
    if (const auto nearest = nearest_name(name, own_placeholders()); nearest && *nearest != name) {
      std::vector<std::string> valid = own_placeholders();
      valid.insert(valid.end(), parameters.begin(), parameters.end());
      throw InputError(
          "model", fmt::format("there is no placeholder {}. {}", argument, suggest(name, valid)));
    }
  }
}

}  // namespace chronofleet::detail
