#include "core/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <span>

namespace chronofleet::detail {
namespace {

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::optional<std::string> nearest_name(std::string_view name,
                                        const std::vector<std::string>& valid) {
  const std::string typed = lower_case(name);
  std::optional<std::string> nearest;
  std::size_t least = std::string::npos;
  for (const std::string& candidate : valid) {
    const std::string lower = lower_case(candidate);
    const std::size_t distance = edit_distance(typed, lower);
    const bool slip = distance <= (std::max(typed.size(), lower.size()) + 1) / 3 &&
                      distance < std::max(typed.size(), lower.size());
    const bool shortened = std::min(typed.size(), lower.size()) >= 4 &&
                           (lower.starts_with(typed) || typed.starts_with(lower));
    if ((slip || shortened) && distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string suggest(std::string_view name, const std::vector<std::string>& valid) {
  constexpr std::size_t most_listed = 24;
  if (valid.empty()) return "There are none to choose from.";
  const auto nearest = nearest_name(name, valid);
  const std::span listed(valid.data(), std::min(valid.size(), most_listed));
  return fmt::format("{}Valid names: {}{}.",
                     nearest ? fmt::format("Did you mean '{}'? ", *nearest) : "",
                     fmt::join(listed, ", "), valid.size() > most_listed ? ", .." : "");
}

std::string join_words(const std::vector<std::string>& words) {
  if (words.size() < 2) return words.empty() ? "" : words.front();
  return fmt::format("{} and {}", fmt::join(words.begin(), words.end() - 1, ", "), words.back());
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace chronofleet::detail
