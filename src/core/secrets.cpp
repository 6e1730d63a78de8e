#include "core/secrets.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "core/names.hpp"

namespace chronofleet::detail {
namespace {

// Anything shorter turns up in other text by chance.
constexpr std::size_t shortest = 8;
constexpr std::size_t longest_word = 15;

// As in "postgres://me:password@host/data".
bool has_password(std::string_view value) {
  const std::size_t scheme = value.find("://");
  if (scheme == std::string_view::npos) return false;
  const std::string_view authority =
      value.substr(0, value.find('/', scheme + 3)).substr(scheme + 3);
  return authority.find('@') != std::string_view::npos && authority.find(':') < authority.find('@');
}

// A shell's variable, one of our parameters, or a field of a format.
bool is_placeholder(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("\"'"), text.size()));
  return text.starts_with('$') || text.starts_with('{') || text.starts_with("%s") ||
         text.starts_with("%(");
}

}  // namespace

bool is_secret_name(std::string_view name) {
  const std::string words = "_" + lower_case(name) + "_";
  return std::ranges::any_of(
      std::initializer_list<const char*>{"token", "secret", "passw", "credential", "_key_",
                                         "apikey_"},
      [&words](const char* part) { return words.find(part) != std::string::npos; });
}

bool is_typed_secret(std::string_view name, const std::string& text) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](unsigned char c) { return std::isalpha(c) == 0; });
  const auto ends_in = [&letters](std::initializer_list<const char*> ends) {
    return std::ranges::any_of(ends,
                               [&letters](const char* end) { return letters.ends_with(end); });
  };
  if (has_password(text))
    return !is_placeholder(text.substr(text.find(':', text.find("://") + 1) + 1));
  // Other things are called tokens and keys too, but are short, or words, or "port@server".
  const bool is_random = text.size() > longest_word && text.find('@') == std::string::npos &&
                         std::ranges::any_of(text, [](unsigned char c) { return std::isdigit(c); });
  const bool is_named = (text.size() >= shortest && ends_in({"password", "passwd"})) ||
                        (is_random && ends_in({"secret", "token", "apikey", "accesskey",
                                               "secretkey", "licensekey", "licencekey"}));
  return is_named && !is_placeholder(text) && access(text.c_str(), F_OK) != 0;
}

Secrets::Secrets() {
  for (char** entry = environ; *entry != nullptr; ++entry) consider(*entry);
  std::ifstream first("/proc/self/environ");
  for (std::string entry; std::getline(first, entry, '\0');) consider(entry);
  std::ranges::sort(secrets_, {}, [](const Secret& secret) {
    return std::pair(-std::ssize(secret.value), std::string_view(secret.name));
  });
}

void Secrets::consider(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  const std::string_view name = assignment.substr(0, equals);
  const std::string value(assignment.substr(equals + 1));
  if (value.size() < shortest || !(is_secret_name(name) || has_password(value)) ||
      access(value.c_str(), F_OK) == 0 || std::ranges::count(secrets_, value, &Secret::value) > 0)
    return;
  const bool is_word = value.size() <= longest_word &&
                       std::ranges::all_of(value, [](unsigned char c) { return std::isalpha(c); });
  secrets_.push_back({std::string(name), value, !is_word});
}

void Secrets::redact(std::string& text) const {
  for (const auto& [name, value, distinctive] : secrets_) {
    for (std::size_t at = distinctive ? text.find(value) : std::string::npos;
         at != std::string::npos; at = text.find(value, at + name.size() + 1))
      text.replace(at, value.size(), "$" + name);
  }
}

}  // namespace chronofleet::detail
