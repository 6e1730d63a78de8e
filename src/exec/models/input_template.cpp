#include "exec/models/input_template.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cstring>
#include <fstream>
#include <sstream>

#include "core/json.hpp"
#include "core/names.hpp"
#include "exec/models/placeholders.hpp"
#include "exec/worker.hpp"

namespace chronofleet::detail {

namespace fs = std::filesystem;

namespace {

// Follows a JSON text, which may have comments, as Chrono's own files do.
class JsonPosition {
 public:
  explicit JsonPosition(std::string_view text) : text_(text) {}

  /// Offsets must come in order.
  bool is_in_string(std::size_t offset) {
    while (at_ < offset) {
      const std::string_view rest = text_.substr(at_);
      if (!in_string_ && (rest.starts_with("//") || rest.starts_with("/*"))) {
        const std::string_view end = rest[1] == '/' ? "\n" : "*/";
        at_ = std::min(text_.find(end, at_ + 2), text_.size()) + end.size();
        continue;
      }
      if (rest[0] == '"') in_string_ = !in_string_;
      at_ += in_string_ && rest[0] == '\\' ? 2U : 1U;
    }
    return in_string_;
  }

 private:
  std::string_view text_;
  std::size_t at_ = 0;
  bool in_string_ = false;
};

std::string as_xml(const std::string& text) {
  std::string xml;
  for (const char c : text) {
    const bool special = std::string_view("<>&\"'\n\r\t").find(c) != std::string_view::npos;
    xml += special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return xml;
}

// So that "k:.3f" is refused, and a list such as "1, 2" or "a, b" left alone.
bool looks_like_a_name(const std::string& name) {
  const auto first = static_cast<unsigned char>(name[0]);
  return (std::isalpha(first) != 0 || first == '_' || first > 127) &&
         name.find(',') == std::string::npos;
}

// With a point before any exponent, or YAML 1.1 takes a number for text.
std::string with_point(std::string number) {
  const std::size_t exponent = number.find('e');
  return exponent != std::string::npos && number.find('.') == std::string::npos
             ? number.insert(exponent, ".0")
             : number;
}

bool is_within(std::string_view before, std::string_view opening, std::string_view closing) {
  const std::size_t opened = before.rfind(opening);
  return opened != std::string_view::npos && before.find(closing, opened) == std::string_view::npos;
}

}  // namespace

InputTemplate::InputTemplate(const fs::path& file)
    : file_(fs::absolute(file).lexically_normal()),
      place_(file_.lexically_relative(fs::current_path())) {
  if (std::error_code absent; !fs::is_regular_file(file_, absent))
    throw InputError(
        fmt::format("there is no template {}. Name each file by its path from the study file.",
                    file_.string()));
  if (*place_.begin() == "..") place_ = file_.filename();
}

void InputTemplate::write_in(const fs::path& folder, const std::vector<std::string>& names,
                             const std::function<Value(const std::string&)>& value_of) const {
  const std::ifstream source(file_, std::ios::binary);
  if (!source)
    throw MachineFault(fmt::format("cannot read {}: {}", file_.string(), std::strerror(errno)));
  // As bytes, so that the program finds its file in the encoding that it expects.
  const std::string text = (std::ostringstream() << source.rdbuf()).str();
  if (text.find(std::string_view("{\0{\0", 4)) != std::string::npos &&
      (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")))
    throw std::runtime_error(fmt::format("{} is in UTF-16. Save it as UTF-8.", place_.string()));
  const bool is_json = lower_case(place_.filename().string()).find(".json") != std::string::npos;
  const std::size_t first = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  const bool is_xml = first != std::string::npos && text[first] == '<';
  const bool is_yaml = place_.extension() == ".yaml" || place_.extension() == ".yml";
  JsonPosition json(text);

  const auto is_known = [&](const Placeholder& found) {
    return std::ranges::count(names, found.name) > 0 || looks_like_a_name(found.name);
  };
  const auto text_for = [&](const Placeholder& found) {
    const auto mistake = [&](const std::string& cause) {
      const auto line =
          std::ranges::count(std::string_view(text).substr(0, found.offset), '\n') + 1;
      return std::runtime_error(fmt::format("{}:{}: {}", place_.string(), line, cause));
    };
    if (std::ranges::count(names, found.name) == 0) {
      throw mistake(fmt::format("there is no parameter '{}'. {} To keep the braces, double them.",
                                found.name, suggest(found.name, names)));
    }
    const Value value = value_of(found.name);
    std::string plain = spelling_of(value);
    const std::string_view before = std::string_view(text).substr(0, found.offset);
    const bool in_string = is_json && json.is_in_string(found.offset);
    if (value.is_number()) return with_point(plain);
    if (in_string) return to_json(plain).substr(1, to_json(plain).size() - 2);
    if (is_json) return to_json(value);
    if (is_xml)
      return is_within(before, "<![CDATA[", "]]>") ? "]]>" + as_xml(plain) + "<![CDATA["
                                                   : as_xml(plain);
    const std::string_view after = std::string_view(text).substr(text.find("}}", found.offset) + 2);
    const bool alone =
        (before.ends_with(": ") || before.ends_with("- ")) &&
        (after.empty() || after[0] == '\n' || after[0] == '\r' || after.starts_with(" #"));
    if (is_yaml && alone) return to_json(value);
    if (value.is_text() &&
        plain.find_first_of(is_yaml ? "\r\n\"'#:\\" : "\r\n") != std::string::npos) {
      throw mistake(fmt::format(
          "the value of '{}' would not stay text here. Remove its special characters, or use JSON.",
          found.name));
    }
    return plain;
  };

  const std::string filled = fill_in(text, 2, is_known, text_for);
  const fs::path copy = folder / place_;
  std::error_code error;
  fs::create_directories(copy.parent_path(), error);
  if (!(std::ofstream(copy, std::ios::binary) << filled << std::flush))
    throw MachineFault(fmt::format("cannot write {}: {}", copy.string(), std::strerror(errno)));
  fs::permissions(copy, fs::status(file_).permissions() | fs::perms::owner_write, error);
}

}  // namespace chronofleet::detail
