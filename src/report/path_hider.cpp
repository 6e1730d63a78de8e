#include "report/path_hider.hpp"

#include <algorithm>
#include <cctype>

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

bool ends_a_path(char c) {
  return std::isspace(static_cast<unsigned char>(c)) != 0 ||
         std::string_view("\"'`<>|:;,()[]{}\\").find(c) != std::string_view::npos;
}

// Not so in "m/s", "(a)/b", "./mesh" or the "//" of an address.
bool can_precede_a_path(std::string_view before) {
  if (before.empty() || before.ends_with("//")) return true;
  const char c = before.back();
  return c == '=' || c == '@' || (ends_a_path(c) && c != ')' && c != ']' && c != '}');
}

// A folder's name may have a few words, so a slash soon after a space goes on with the path.
std::size_t end_of_path(std::string_view text, std::size_t at) {
  constexpr int most_spaces = 2;
  const auto is_in_a_name = [](char c) {
    return !ends_a_path(c) || c == ' ' || c == '(' || c == ')';
  };
  while (true) {
    while (at < text.size() && !ends_a_path(text[at])) ++at;
    if (at >= text.size() || text[at] != ' ') return at;
    const std::string_view rest = text.substr(at);
    const std::string_view words(rest.begin(), std::ranges::find_if_not(rest, is_in_a_name));
    const std::size_t slash = words.find('/');
    if (slash == std::string_view::npos ||
        std::ranges::count(words.substr(0, slash), ' ') > most_spaces ||
        (std::isalnum(static_cast<unsigned char>(words[slash - 1])) == 0 &&
         words[slash - 1] != ')'))
      return at;
    at += slash;
  }
}

}  // namespace

PathHider::PathHider(fs::path directory, const std::vector<fs::path>& others) {
  if (!directory.has_filename()) directory = directory.parent_path();
  if (directory.has_relative_path()) directory_ = directory;
  std::vector<fs::path> folders = others;
  folders.push_back(std::move(directory));
  for (fs::path& folder : folders) {
    for (; folder.is_absolute() && folder.has_relative_path(); folder = folder.parent_path())
      known_.push_back(folder);
  }
  std::ranges::sort(known_, std::greater(), &std::string::size);
}

std::string PathHider::operator()(const std::string& text) {
  std::string out;
  std::size_t copied = 0;
  for (std::size_t at = text.find('/'); at != std::string::npos; at = text.find('/', at + 1)) {
    // A relative path may climb to the root, and come down again.
    const bool climbs = at >= copied + 2 && text.compare(at - 2, 6, "../../") == 0;
    const std::size_t start = climbs ? at - 2 : at;
    const std::size_t length = climbs ? end_of_path(text, at) - start : path_at(text, at);
    if (length == 0) continue;
    out.append(text, copied, start - copied) += stand_in(text.substr(start, length));
    copied = start + length;
    at = copied - 1;
  }
  secrets_.redact(out.append(text, copied));
  return out;
}

Table PathHider::operator()(const Table& table) {
  Table out;
  for (const auto& [name, value] : table) out.set((*this)(name), hidden(value));
  return out;
}

Value PathHider::hidden(const Value& value) {
  if (value.is_text()) return (*this)(value.text());
  if (value.is_table()) return (*this)(value.table());
  if (!value.is_list()) return value;
  List list;
  list.reserve(value.list().size());
  for (const Value& item : value.list()) list.push_back(hidden(item));
  return list;
}

std::size_t PathHider::path_at(std::string_view text, std::size_t at) const {
  const std::string_view rest = text.substr(at);
  const auto known = std::ranges::find_if(known_, [rest](const std::string& folder) {
    return rest.starts_with(folder) &&
           (rest.size() == folder.size() || rest[folder.size()] == '/' ||
            rest[folder.size()] == '.' || ends_a_path(rest[folder.size()]));
  });
  const bool is_known = known != known_.end();
  const bool stands_apart = can_precede_a_path(text.substr(0, at)) && !rest.starts_with("//");
  std::error_code absent;
  const std::size_t top_end = rest.find('/', 1);
  const bool is_here = top_end > 1 && top_end < end_of_path(rest, 0) &&
                       fs::is_directory(rest.substr(0, top_end), absent);
  // As after "-I" or a colour's code, but not within "./mesh/lib/a".
  const std::string_view before = text.substr(0, at);
  const auto word = std::ranges::find_if(before.rbegin(), before.rend(), ends_a_path);
  const bool follows_a_word = std::find(before.rbegin(), word, '/') == word && before != "." &&
                              !before.ends_with(" .") && !before.ends_with("\".");
  if (!stands_apart && !(is_known && std::ranges::count(*known, '/') > 1) &&
      !(is_here && follows_a_word))
    return 0;
  // A label, such as a sensor's topic.
  if (!is_known && !is_here && end_of_path(rest, 0) == text.size() &&
      text.find('.') == std::string_view::npos)
    return 0;
  const std::size_t length = end_of_path(rest, is_known ? known->size() : 0);
  return is_known || std::ranges::count(rest.substr(0, length), '/') > 1 ? length : 0;
}

std::string PathHider::stand_in(const std::string& path) {
  if (!directory_.empty() && (path + "/").starts_with(directory_ + "/"))
    return "." + path.substr(directory_.size());
  // The last name of a known folder may be the user's own.
  const std::size_t cut = std::ranges::count(known_, path) > 0 ? path.size() : path.rfind('/');
  const std::size_t number =
      numbers_.try_emplace(path.substr(0, cut), numbers_.size() + 1).first->second;
  return "…" + (number > 1 ? std::to_string(number) : "") + path.substr(cut);
}

}  // namespace chronofleet::detail
