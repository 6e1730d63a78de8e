#include "data/csv/sheet_layout.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "core/names.hpp"

namespace chronofleet::detail::sheet_parts {
namespace {

// The likelier to be meant, the earlier: commas also occur in numbers.
constexpr std::string_view punctuation = "\t;|,";

using Rows = std::span<const Row>;

std::vector<Row> first_rows(const RowSource& next) {
  constexpr std::size_t most_rows = 500;
  std::vector<Row> rows;
  for (Row row; rows.size() < most_rows && next(row);) {
    // Of a long block of comments, only the end can be the header.
    const bool long_block =
        rows.size() >= most_rows / 2 && row.hashed() && std::ranges::all_of(rows, &Row::remark);
    if (long_block) rows.erase(rows.begin(), rows.end() - 2);
    rows.push_back(row);
  }
  return rows;
}

bool is_comment(const Row& row) {
  return row.remark() || (row.hashed() && row.count(Kind::number) == 0);
}

bool could_be_header(const Row& row) {
  return row.count(Kind::number) == 0 && row.count(Kind::word) > 0;
}

std::string first_name(const Row& row) { return split_heading(row.fields[row.first].text).name; }

bool is_sentence(std::string_view text) {
  return std::ranges::count(text, ' ') >= 2 || text.find(": ") != std::string_view::npos ||
         text.ends_with(':');
}

// The commonest width, leaving out rows of one cell, which are often titles and notes.
std::size_t usual_width(Rows rows) {
  std::map<std::size_t, std::size_t> counts;
  std::size_t usual = 1;
  for (const Row& row : rows) {
    if (is_comment(row) || row.width < 2) continue;
    const std::size_t count = ++counts[row.width];
    if (count >= counts[usual]) usual = row.width;
  }
  return usual;
}

void tally(Layout& layout, const Row& row, int sign) {
  if (is_comment(row)) return;
  layout.balance.resize(std::max(layout.balance.size(), row.width));
  // Units and notes must not outvote the numbers of a short table.
  const bool note = row.lone() && has_any(row.raw, " ");
  const int word = row.count(Kind::number) > 0 ? 3 : note ? 0 : 1;
  for (std::size_t j = 0; j < row.width; ++j) {
    if (row.fields[j].kind == Kind::number) layout.balance[j] += 3 * sign;
    if (row.fields[j].kind == Kind::word) layout.balance[j] -= word * sign;
  }
}

bool repeats_a_name(const Row& row) {
  std::set<std::string_view> names;
  return std::ranges::any_of(row.fields, [&names](const Field& field) {
    return field.kind == Kind::word && !names.insert(field.text).second;
  });
}

// Whether the rows above `row` are titles. A row of words may be data, so one sign is too few.
// `parted` says that a gap or a line of one cell lies just above it.
bool displaces(const Layout& layout, const Row& row, std::size_t width, bool parted,
               bool only_sentences) {
  const Row& above = *layout.header;
  const bool spaces = layout.delimiter == any_spaces;
  const bool misfit = spaces ? above.width != width && row.width == width
                             : above.width < width && row.width >= width;
  if (above.lone() && above.width < width && row.width > above.width) return true;
  if (!misfit && (row.width < width || (!row.after_gap && layout.is_units(row)))) return false;
  const std::size_t named = layout.in_numeric(row, Kind::word);
  const bool wordy = spaces || has_any(first_name(above), " :");
  if (misfit) return named > 0 || row.after_gap || wordy;
  const bool title =
      spaces || (width == 1 && wordy) || layout.is_prose(above, row) || repeats_a_name(above);
  if (row.after_gap && only_sentences && title) return true;
  const bool no_labels = named + (row.width - width) >= row.count(Kind::word);
  return named > 0 && (parted ? no_labels || wordy || title : no_labels && title);
}

// Whether the last comment that fits the table is its header, as numpy.savetxt writes it.
bool comment_is_header(const Layout& layout, const Row& comment, std::size_t width) {
  if (!layout.header) return true;
  const Row& plain = *layout.header;
  if (plain.line < comment.line)
    return (plain.width < width && plain.lone()) || layout.is_prose(plain, comment);
  if (std::ranges::any_of(layout.balance, [](int balance) { return balance > 0; })) {
    return layout.in_numeric(plain, Kind::word) == 0;
  }
  return width > 1 && plain.line == comment.line + 1 && !has_any(comment.raw, " ");
}

Layout find_header(Rows rows, char delimiter) {
  Layout layout{.delimiter = delimiter, .header = {}, .balance = {}};
  for (const Row& row : rows) tally(layout, row, 1);
  const std::size_t width = usual_width(rows);
  std::optional<Row> comment;
  bool only_sentences = true;
  bool after_lone = false;
  for (const Row& row : rows) {
    if (is_comment(row)) {
      // In "#,name,mass" the '#' names a column.
      const bool named = !is_spaces(delimiter) && row.fields[0].text == "#" && row.width == width;
      Row bare = named ? row : row.unhashed(delimiter);
      if (bare.width != width || !could_be_header(bare)) continue;
      const bool gloss = comment && (layout.is_units(bare) || layout.is_prose(bare, *comment));
      if (!gloss) comment = std::move(bare);
      continue;
    }
    tally(layout, row, -1);
    const bool parted = std::exchange(after_lone, width > 1 && row.lone()) || row.after_gap;
    if (could_be_header(row)) {
      if (!layout.header || displaces(layout, row, width, parted, only_sentences))
        layout.header = row;
    } else if (row.width >= width && !row.hashed() && row.count(Kind::number) > 0) {
      // A setting such as "Rate:,100" may stand above the header. Data may not.
      const bool headed = layout.header && layout.header->width >= width;
      const bool prose = is_sentence(first_name(row)) || row.width > width;
      const bool setting = row.fields[row.first].kind == Kind::word &&
                           (layout.numeric(row.first) || (prose && !headed));
      if (!setting) break;
    }
    only_sentences =
        only_sentences && is_sentence(delimiter == any_spaces ? row.raw : first_name(row));
  }

  const auto tally_below = [&](std::size_t line) {
    layout.balance.clear();
    for (const Row& row : rows) {
      if (row.line > line) tally(layout, row, 1);
    }
  };
  tally_below(layout.header ? layout.header->line : 0);
  if (comment && comment_is_header(layout, *comment, width)) {
    layout.header = comment;
    tally_below(comment->line);
  }
  if (layout.header) layout.balance.resize(layout.header->fields.size());
  return layout;
}

Layout with_header(Rows rows, char delimiter, HeaderPlace place) {
  if (place == HeaderPlace::unknown || rows.empty()) return find_header(rows, delimiter);
  Layout layout{.delimiter = delimiter, .header = {}, .balance = {}};
  std::size_t below = 1;
  if (place == HeaderPlace::first) {
    const Row& first = rows.front();
    layout.header =
        first.hashed() && first.fields[0].text != "#" ? first.unhashed(delimiter) : first;
    // A line of data, were it taken for the header, would be lost without a word.
    if (layout.header->width == 0 ||
        (layout.header->count(Kind::word) == 0 && has_any(first.raw, ".")))
      layout.header.reset();
  } else {
    const std::size_t width = usual_width(rows);
    const auto data = std::ranges::find_if(rows, [width](const Row& row) {
      return !row.hashed() && row.width >= width && row.count(Kind::number) > 0;
    });
    if (data == rows.end()) return layout;
    below = layout.titles = static_cast<std::size_t>(data - rows.begin());
    layout.header =
        Row{.line = data->line - 1, .fields = std::vector<Field>(width), .width = width};
  }
  for (const Row& row : rows.subspan(below)) tally(layout, row, 1);
  if (layout.header) layout.balance.resize(layout.header->fields.size());
  return layout;
}

// Without a header, only the numbers show the delimiter.
std::size_t count_clean_rows(const Layout& layout, Rows rows) {
  if (!layout.header || layout.header->width < 2) return 0;
  return static_cast<std::size_t>(std::ranges::count_if(rows, [&layout](const Row& row) {
    return row.width == layout.header->width && row.count(Kind::number) > 0;
  }));
}

bool fits_under(const Row& header, const Row& row, char delimiter) {
  if (is_spaces(delimiter) || row.width > header.width) return row.width == header.width;
  // Tabs that only line cells up leave some under blank names.
  for (std::size_t j = 1; j < row.width; ++j) {
    if (header.fields[j].text.empty() && !row.fields[j].text.empty()) return false;
  }
  return true;
}

// How well the delimiter explains the rows as a table of several columns. 0 if not at all.
std::size_t score(const Layout& layout, Rows rows) {
  if (!layout.header || layout.header->width < 2) return 0;
  const Row& header = *layout.header;
  const bool spaces = is_spaces(layout.delimiter);
  if (spaces && has_any(header.raw, layout.delimiter == any_spaces ? punctuation : ";|,")) return 0;

  const std::string_view likelier =
      punctuation.substr(0, spaces ? 0 : punctuation.find(layout.delimiter));
  std::size_t total = 0;
  std::size_t below = 0;
  std::size_t with_numbers = 0;
  for (const Row& row : rows) {
    if (row.line == header.line || row.remark()) continue;
    const bool fits = fits_under(header, row, layout.delimiter);
    if (row.line < header.line) continue;
    ++below;
    if (row.width > 1) {
      const bool number = row.count(Kind::number) > 0;
      with_numbers += number && (fits || row.count(Kind::word) == 0);
      total += 1U + fits + (fits && number);
    } else if (total == 0 && !layout.is_units(row) &&
               (layout.in_numeric(row, Kind::word) > 0 || has_any(row.raw, likelier))) {
      return 0;  // This is the header, uncut, and what seemed one is a title.
    }
  }
  const bool numbers = 2 * with_numbers >= below || (with_numbers > 0 && layout.numeric(0));
  // Labels have spaces too, so only numbers show that single spaces part cells.
  return layout.delimiter == any_spaces && !numbers ? 0 : total;
}

}  // namespace

std::size_t Layout::in_numeric(const Row& row, Kind kind, std::size_t from) const {
  std::size_t count = 0;
  for (std::size_t j = from; j < row.width; ++j) count += numeric(j) && row.fields[j].kind == kind;
  return count;
}

bool Layout::is_prose(const Row& row, const Row& other) const {
  const auto spaced = [this](const Row& each) {
    return has_any({&delimiter, 1}, ",;") &&
           each.raw.find(std::string{delimiter, ' '}) != std::string_view::npos;
  };
  return (spaced(row) && !spaced(other)) ||
         (has_any(first_name(row), ":") && !has_any(first_name(other), ":"));
}

bool Layout::is_units(const Row& row) const {
  std::size_t known = 0;
  std::size_t unknown = 0;
  std::size_t letters = 0;
  for (std::size_t j = 0; j < row.width; ++j) {
    const Field& field = row.fields[j];
    // "1" is the unit of a ratio.
    if (field.kind == Kind::number && field.text != "1") return false;
    if (field.kind != Kind::word) continue;
    if (numeric(j)) {
      ++(is_unit(field.text) ? known : unknown);
      letters += is_capital(field.text);
    } else if (const std::string name = lower_case(split_heading(field.text).name);
               !name.empty() && name != "unit" && name != "units" && name != "text") {
      return false;  // A label, so this is a case.
    }
  }
  // "L," is more likely a size than litres.
  const std::size_t filled = known + unknown + in_numeric(row, Kind::missing_mark);
  if (known == 1 && letters > 0 &&
      std::cmp_less(filled, std::ranges::count_if(balance, [](int b) { return b > 0; })))
    return false;
  const auto is_dash = [](const Field& field) {
    return field.kind == Kind::blank || field.text == "-";
  };
  if (known > 0) return known >= unknown;
  return in_numeric(row, Kind::missing_mark) > 0 && std::ranges::all_of(row.fields, is_dash);
}

Role Layout::role(const Row& row, bool set_off) const {
  const Field& lead = row.fields[row.first];
  if (lead.kind != Kind::word) return Role::data;
  const bool labelled = !numeric(row.first);
  const bool several = !header->lone();
  const bool numbers = in_numeric(row, Kind::number, row.first + 1) > 0;
  const bool words = in_numeric(row, Kind::word, row.first + 1) > 0;

  if (row.remark()) {
    const bool fits = several && row.width == header->width && (numbers || !words);
    return labelled && fits && !is_spaces(delimiter) ? Role::unclear : Role::comment;
  }
  if (row.hashed()) {
    if (numbers) return Role::data;
    const bool prose = words || (several && row.lone() && has_any(lead.text, " "));
    // A spreadsheet's "#DIV/0!" is a value that went wrong.
    const bool failed = lead.text.ends_with('!') && !has_any(lead.text, " ");
    return failed || (labelled && !prose) ? Role::data : Role::comment;
  }

  const bool split_prose = delimiter == any_spaces && row.count(Kind::word) > 1 &&
                           (row.width != header->width || (words && !labelled));
  if (numbers && !split_prose) return Role::data;
  const bool cells = !row.lone() && row.width <= header->width && !is_spaces(delimiter);
  if (!labelled && cells && !is_prose(row, *header)) return Role::data;
  const std::string_view text = delimiter == any_spaces ? row.raw : lead.text;
  const bool misfit = split_prose || (several && row.lone());
  if (!labelled) {
    // What starts with a digit is more likely a mistyped number.
    const bool mistyped = has_any(text.substr(0, 2), "0123456789");
    return !mistyped && (set_off || misfit || has_any(text, " ")) ? Role::note : Role::data;
  }
  const bool punctuated = has_any(text, ":") || row.raw.ends_with('.');
  const int signs = set_off + (misfit || words) + punctuated;
  return is_sentence(text) && signs >= 2 ? Role::note : Role::data;
}

Layout find_layout(const RowSource& rows, HeaderPlace place) {
  return with_header(first_rows(rows), '\t', place);
}

Layout find_layout(std::string_view text, std::size_t line, std::optional<char> delimiter,
                   HeaderPlace place) {
  const auto cut_at = [&](char c) {
    RowReader reader(text, c, line);
    return first_rows([&reader](Row& row) { return reader.next(row); });
  };
  const auto with = [&](char c) { return with_header(cut_at(c), c, place); };
  if (delimiter) return with(*delimiter);

  Layout best;
  std::size_t best_score = 0;
  for (const char candidate : std::string(punctuation) + wide_spaces + any_spaces) {
    const std::vector<Row> rows = cut_at(candidate);
    Layout layout = with_header(rows, candidate, place);
    const std::size_t points =
        place == HeaderPlace::none ? count_clean_rows(layout, rows) : score(layout, rows);
    if (points > best_score) {
      best = std::move(layout);
      best_score = points;
    }
  }
  if (best_score > 0) return best;

  // One column, unless its would-be name shows that the rows are short or lack a header.
  best = with(no_delimiter);
  if (!best.header || best.header->raw == '"' + best.header->fields[0].text + '"') return best;
  const std::string name = first_name(*best.header);
  for (const char candidate : punctuation) {
    if (has_any(name, {&candidate, 1})) return with(candidate);
  }
  const bool quoted_names = best.header->raw.find(R"(" ")") != std::string_view::npos;
  return quoted_names || read_number(name.substr(0, name.find(' '))).point ? with(any_spaces)
                                                                           : best;
}

}  // namespace chronofleet::detail::sheet_parts
