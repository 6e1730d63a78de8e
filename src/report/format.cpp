#include "report/format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/json.hpp"

namespace chronofleet::detail {

std::string duration(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", 1000 * seconds);
  if (seconds < 60) return fmt::format("{:.1f} s", seconds);
  const auto whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

std::string short_path(const std::filesystem::path& path) {
  std::error_code gone;
  const std::filesystem::path relative =
      path.lexically_relative(std::filesystem::current_path(gone));
  std::string text = relative.empty() || *relative.begin() == ".." ? path : relative;
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c > 127 ||
           std::string_view("/._-+").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, plain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

std::string brief(const Value& value) {
  if (value.is_number() && !value.is_integer()) return fmt::format("{:.6g}", value.number());
  if (!value.is_list() || value.list().size() <= 4) return to_json(value);
  const List& list = value.list();
  return fmt::format("[{}, {}, ..., {}] ({} values)", brief(list[0]), brief(list[1]),
                     brief(list.back()), list.size());
}

std::string brief(const Value& value, const Value& error) {
  if (!value.is_number() || value.is_integer() || !error.is_number() || !(error.number() > 0))
    return brief(value);
  const auto exponent = [](double x) { return static_cast<int>(std::floor(std::log10(x))); };
  constexpr int most_digits = 15;
  const int first = exponent(std::max(std::abs(value.number()), error.number()));
  const int last = std::max(exponent(error.number()) - 1, first + 1 - most_digits);
  // Or it would be printed as -0.00.
  const double number =
      std::abs(value.number()) < std::pow(10.0, std::min(last, 0)) / 2 ? 0 : value.number();
  if (first < -4 || last > 3) return fmt::format("{:.{}e}", number, first - last);
  return fmt::format("{:.{}f}", number, std::max(-last, 0));
}

std::string percent(double chance) {
  if (!(chance > 0.99 && chance < 1)) return fmt::format("{:.4g}%", 100 * chance);
  return fmt::format("{:.{}f}%", 100 * chance,
                     static_cast<int>(-std::floor(std::log10(1 - chance))) - 1);
}

std::string aligned(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += fmt::format("  {:{}}", row[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace chronofleet::detail
