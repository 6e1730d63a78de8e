#include "report/encoding.hpp"

#include <fmt/format.h>

#include <array>
#include <ostream>

#include "core/json.hpp"

namespace chronofleet::detail {

std::string escaped(std::string_view text) {
  constexpr std::size_t longest = 100'000;
  std::string html;
  for (const char c : text) {
    if (html.size() >= longest) return html + "\n(cut short)";
    if (c == '&' || c == '<' || c == '>' || c == '"') {
      html += fmt::format("&#{};", static_cast<int>(c));
    } else {
      html += c;
    }
  }
  return html;
}

std::string inert_json(const Value& value) {
  std::string json;
  for (const char c : to_json(value)) {
    if (c == '<') {
      json += "\\u003c";
    } else {
      json += c;
    }
  }
  return json;
}

void write_base64(std::string_view bytes, std::ostream& out) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<char, 65536> text{};
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, text.size() / 4 * 3);
    bytes.remove_prefix(part.size());
    const auto byte = [&part](std::size_t i) -> unsigned {
      return i < part.size() ? static_cast<unsigned char>(part[i]) : 0U;
    };
    char* end = text.data();
    for (std::size_t i = 0; i < part.size(); i += 3) {
      const unsigned bits = byte(i) << 16U | byte(i + 1) << 8U | byte(i + 2);
      *end++ = digits[bits >> 18U];
      *end++ = digits[bits >> 12U & 63U];
      *end++ = i + 1 < part.size() ? digits[bits >> 6U & 63U] : '=';
      *end++ = i + 2 < part.size() ? digits[bits & 63U] : '=';
    }
    out.write(text.data(), end - text.data());
  }
}

}  // namespace chronofleet::detail
