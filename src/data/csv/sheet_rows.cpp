#include "data/csv/sheet_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/limits.hpp"

namespace chronofleet::detail::sheet_parts {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool is_remark(std::string_view line) {
  return has_any(line.substr(0, 1), "#%") &&
         (line.size() == 1 || line[1] == ' ' || line[1] == line[0]);
}

// Such as "-----", or Markdown's "|---|---|" and code fences.
bool is_ruled(std::string_view raw) {
  if (raw.starts_with("```")) return true;
  return raw.find_first_not_of("-=+:|,; \t") == npos &&
         (raw.find("---") != npos || raw.find("===") != npos);
}

// `text` starts with the opening quote.
std::size_t closing_quote(std::string_view text) {
  std::size_t at = text.find('"', 1);
  while (at != npos && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

}  // namespace

Field make_field(std::string_view text, bool quoted) {
  Field field;
  text = trim(text);
  if (text.empty()) return field;
  if (quoted) {
    for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) field.text += text[i];
  } else {
    field.text = text;
  }
  field.readings = read_number(text);
  if (field.readings.point || field.readings.comma) {
    field.kind = Kind::number;
  } else {
    field.kind = is_missing_mark(text) ? Kind::missing_mark : Kind::word;
  }
  return field;
}

Field field_of(const Value& cell) {
  if (!cell.is_number()) return make_field(cell.text(), false);
  const double x = cell.number();
  if (!std::isfinite(x)) return make_field(std::isnan(x) ? "NaN" : fmt::to_string(x), false);
  return {fmt::to_string(x), {x, x}, Kind::number};
}

std::size_t Row::count(Kind kind) const {
  return static_cast<std::size_t>(std::ranges::count(fields, kind, &Field::kind));
}

bool Row::hashed() const {
  // In "%,MPa" and "%<tab>MPa" the sign is a unit.
  return raw.starts_with('#') || (raw.starts_with('%') && !has_any(raw.substr(1, 1), ",;|\t"));
}

bool Row::remark() const { return is_remark(raw); }

Row Row::unhashed(char delimiter) const {
  const std::string_view rest =
      trim(raw.substr(std::min(raw.find_first_not_of(raw.front()), raw.size())));
  Row row;
  RowReader(rest, delimiter, line).next(row);
  return row;
}

// The length of the unquoted field that starts `text`.
std::size_t RowReader::field_end(std::string_view text) const {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\n') return i;
    if (!is_spaces(delimiter_)) {
      if (c == delimiter_) return i;
    } else if (c == '\t') {
      return i;
    } else if (c == ' ') {
      const std::string_view next = text.substr(i + 1, 1);
      // "force (N)" is one field, but "(s) (N)" and "- (N)" are two.
      const bool unit = i > 0 && has_any(next, "([") && !has_any(text.substr(0, 1), "([-");
      if (has_any(next, " \t") || (delimiter_ == any_spaces && !unit)) return i;
    }
  }
  return text.size();
}

void RowReader::read_row(Row& row) {
  row.line = line_;
  row.fields.clear();
  row.first = row.width = 0;
  row.unclosed = false;

  // A quote in a comment must not swallow the lines below.
  const std::string_view line = rest_.substr(0, rest_.find('\n'));
  const bool remark = is_remark(trim(line));
  const std::string_view all = remark ? line : rest_;
  std::string_view text = all;
  while (true) {
    while (text.starts_with(' ') || (delimiter_ != '\t' && text.starts_with('\t'))) {
      text.remove_prefix(1);
    }
    std::size_t end = 0;
    bool quoted = false;
    std::string_view inside;
    if (text.starts_with('"')) {
      const std::size_t close = closing_quote(text);
      inside = text.substr(1, close - 1);
      if (close != npos) {
        const std::string_view after = text.substr(close + 1);
        end = close + 1 + field_end(after);
        quoted = trim(after.substr(0, end - close - 1)).empty();
      }
      // Quotes that close within the line, as in `"big" wheel`, are part of the text.
      if (!quoted && !remark && (close == npos || has_any(inside, "\n"))) row.unclosed = true;
    }
    if (!quoted) end = field_end(text);
    Field field = make_field(quoted ? inside : text.substr(0, end), quoted);
    // One field beyond the limit stands for them all.
    if (row.fields.size() <= most_names) row.fields.emplace_back();
    if (field.kind != Kind::blank) row.fields.back() = std::move(field);
    // In a single column, programs write "" to tell a missing value from a blank line.
    if (delimiter_ == no_delimiter && line == "\"\"") row.fields.back().kind = Kind::missing_mark;
    if (row.fields.back().kind != Kind::blank) {
      if (row.width == 0) row.first = row.fields.size() - 1;
      row.width = row.fields.size();
    }
    text.remove_prefix(end);
    if (text.empty() || text.front() == '\n' || row.unclosed) break;
    text.remove_prefix(1);
  }
  const std::string_view raw = all.substr(0, all.size() - text.size());
  row.raw = trim(raw);
  line_ += 1 + static_cast<std::size_t>(std::ranges::count(raw, '\n'));
  rest_.remove_prefix(row.unclosed ? rest_.size() : std::min(raw.size() + 1, rest_.size()));
  if (is_spaces(delimiter_)) row.fields.resize(row.width);
}

bool RowReader::next(Row& row) {
  for (row.after_gap = false; !rest_.empty(); row.after_gap = true) {
    read_row(row);
    if (row.width > 0 && !is_ruled(row.raw)) return true;
  }
  return false;
}

}  // namespace chronofleet::detail::sheet_parts
