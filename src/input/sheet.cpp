#include "input/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chronofleet/error.hpp>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "core/limits.hpp"
#include "core/names.hpp"
#include "input/sheet_layout.hpp"
#include "input/text_file.hpp"

namespace chronofleet::detail {
namespace sheet_parts {
namespace {

// Removes Excel's "sep=;" line from the start of `text`, and returns what it names.
std::optional<char> take_sep_line(std::string_view& text) {
  const std::size_t start = text.starts_with('"') ? 1 : 0;
  const std::string_view line = text.substr(0, text.find('\n'));
  if (line.size() < start + 5 || lower_case(line.substr(start, 4)) != "sep=") return std::nullopt;
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line.substr(start + 4).starts_with("\\t") ? '\t' : line[start + 4];
}

bool same_text(const Row& a, const Row& b) {
  const auto equal = [](const Field& x, const Field& y) { return x.text == y.text; };
  return a.width == b.width &&
         std::equal(a.fields.data(), a.fields.data() + a.width, b.fields.data(), equal);
}

bool is_total(const Row& row) {
  constexpr std::array<std::string_view, 5> labels{"total", "total:", "totals", "grand total",
                                                   "sum"};
  const Field& lead = row.fields[row.first];
  return lead.kind == Kind::word && std::ranges::count(labels, lower_case(lead.text)) > 0 &&
         row.count(Kind::number) > 0;
}

// 0, 1, 2, ... or 1, 2, 3, ..., which say nothing that the order of the rows does not.
bool counts_rows(const std::vector<Cell>& cells) {
  const std::size_t start = cells.front().text == "1" ? 1 : 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].text != std::to_string(start + i)) return false;
  }
  return true;
}

// What the cells of a column, or of a whole file, show about its numbers.
struct Evidence {
  std::size_t numbers = 0;
  std::size_t words = 0;
  bool point = false;
  bool comma = false;
  /// Rows with a number such as "1,234", whose value depends on the decimal mark.
  std::vector<std::size_t> undecided;
  std::vector<std::size_t> missing_marks;

  [[nodiscard]] bool numeric() const { return numbers >= words; }
};

class Builder {
 public:
  Builder(std::string file, std::string_view text) {
    sheet_.file = std::move(file);
    const std::optional<char> delimiter = take_sep_line(text);
    const std::size_t line = delimiter ? 2 : 1;
    if (delimiter && (static_cast<unsigned char>(*delimiter) > '~' || *delimiter == '"')) {
      refuse(1,
             "this cannot be the delimiter. Separate the cells with commas, semicolons or tabs.");
    }
    layout_ = find_layout(text, line, delimiter);
    RowReader reader(text, layout_.delimiter, line);
    read_header(reader);
    read_rows(reader, static_cast<std::size_t>(std::ranges::count(text, '\n')));
    settle_numbers();
    settle_names();
  }

  [[nodiscard]] Sheet take() { return std::move(sheet_); }

 private:
  [[noreturn]] void refuse(std::size_t line, std::string_view message) const {
    throw InputError(fmt::format("{}:{}: {}", sheet_.file, line, message));
  }

  bool next(RowReader& reader, Row& row) const {
    if (!reader.next(row)) return false;
    if (row.unclosed) {
      refuse(row.line,
             "a quote is not closed. End the cell with a quote, and double any quote inside it.");
    }
    return true;
  }

  void read_header(RowReader& reader) {
    Row row;
    if (!next(reader, row)) refuse(1, "the file is empty. Write a header and a row below it.");
    if (!layout_.header) {
      while (row.remark() && next(reader, row)) {
      }
      refuse(row.line,
             "there is no header. Put a row of column names above the data; a name cannot be a "
             "number.");
    }
    while (row.line < layout_.header->line && next(reader, row)) {
    }
    sheet_.header_line = layout_.header->line;
    for (const Field& field : layout_.header->fields) {
      auto [name, unit] = split_heading(field.text);
      if (name.empty()) name = std::exchange(unit, "");
      if (name.starts_with("Unnamed: ")) name.clear();  // An index that pandas saved twice.
      sheet_.columns.push_back({std::move(name), std::move(unit), {}});
    }
    evidence_.resize(sheet_.columns.size());
  }

  void read_rows(RowReader& reader, std::size_t lines) {
    // Capped, so that a file of blank lines does not claim memory for every column.
    capacity_ = std::min(lines, (std::size_t{1} << 24U) / sheet_.columns.size());
    std::optional<Row> units;
    std::vector<Row> notes;
    bool set_off = false;
    bool after_header = false;
    bool total = false;
    for (Row row; next(reader, row);) {
      set_off = set_off || row.after_gap;
      std::optional<Row> unhashed;
      if (row.hashed()) unhashed = row.unhashed(layout_.delimiter);
      const Row& bare = unhashed ? *unhashed : row;
      if (sheet_.lines.empty() && notes.empty() && !units && layout_.is_units(bare)) {
        add_units(bare);
        units = bare;
        continue;
      }
      // Files joined end to end repeat their headings.
      if (same_text(bare, *layout_.header) || same_text(row, *layout_.header)) {
        notes.clear();
        after_header = true;
        continue;
      }
      if (std::exchange(after_header, false) && units && same_text(bare, *units)) continue;
      switch (layout_.role(row, set_off)) {
        case Role::comment:
          break;
        case Role::unclear:
          refuse(row.line,
                 "this line may be a comment, or a row whose label starts with '#'. Delete the "
                 "line, or put the label in quotes.");
        case Role::note:
          notes.push_back(row);
          break;
        case Role::data:
          for (Row& note : notes) add_row(note);
          notes.clear();
          total = is_total(row);
          add_row(row);
          set_off = false;
      }
    }
    if (total && sheet_.lines.size() > 1) {
      refuse(sheet_.lines.back(),
             "the last row looks like a total. Delete it, or give it another label if it is data.");
    }
    if (sheet_.lines.empty()) {
      refuse(sheet_.header_line, "there are no rows below the header. Add at least one.");
    }
  }

  void check_width(const Row& row) const {
    const std::size_t width = sheet_.columns.size();
    // Spaces leave no trace of which cell a short row lacks.
    if (row.width == width || (row.width < width && !is_spaces(layout_.delimiter))) return;
    refuse(row.line,
           fmt::format("the row has {}, but the header on line {} has {}. {}",
                       counted(static_cast<std::int64_t>(row.width), "cell"), sheet_.header_line,
                       width,
                       row.width > width
                           ? "Name every column, and put quotes round cells that hold a delimiter."
                           : "Write NaN for a missing number, or separate the cells with commas."));
  }

  void add_units(const Row& row) {
    // A comment that does not line up is only a comment.
    if (is_spaces(layout_.delimiter) && row.width != sheet_.columns.size()) return;
    check_width(row);
    for (std::size_t j = 0; j < row.width; ++j) {
      if (!layout_.numeric(j) || row.fields[j].kind != Kind::word) continue;
      const Heading heading = split_heading(row.fields[j].text);
      std::string& unit = sheet_.columns[j].unit;
      if (unit.empty()) unit = heading.name.empty() ? heading.unit : row.fields[j].text;
    }
  }

  // Blank cells are filled in later, so that columns of padding cost nothing.
  void add_row(Row& row) {
    check_width(row);
    const std::size_t index = sheet_.lines.size();
    sheet_.lines.push_back(row.line);
    widest_ = std::max({widest_, row.width, layout_.header->width});
    if (sheet_.lines.size() * widest_ > most_cells) {
      refuse(row.line, fmt::format("the table has over {} million cells. Keep only the rows and "
                                   "columns you need.",
                                   most_cells / 1'000'000));
    }
    for (std::size_t j = row.first; j < row.width; ++j) {
      Field& field = row.fields[j];
      if (field.kind == Kind::blank) continue;
      const auto& [point, comma] = field.readings;
      Evidence& evidence = evidence_[j];
      evidence.numbers += field.kind == Kind::number;
      evidence.words += field.kind == Kind::word;
      evidence.point = evidence.point || (point && !comma);
      evidence.comma = evidence.comma || (comma && !point);
      if (point && comma && *point != *comma) evidence.undecided.push_back(index);
      if (field.kind == Kind::missing_mark) evidence.missing_marks.push_back(index);
      sheet_.columns[j].cells.reserve(capacity_);
      pad(sheet_.columns[j], index);
      sheet_.columns[j].cells.push_back({std::move(field.text), point ? point : comma, false});
    }
  }

  static void pad(Column& column, std::size_t size) {
    if (column.cells.size() < size) column.cells.resize(size, {"", std::nullopt, true});
  }

  void settle_numbers() {
    Evidence file;
    for (const Evidence& evidence : evidence_) {
      file.point = file.point || (evidence.numeric() && evidence.point);
      file.comma = file.comma || (evidence.numeric() && evidence.comma);
    }
    for (std::size_t j = 0; j < evidence_.size(); ++j) {
      const Evidence& own = evidence_[j];
      std::vector<Cell>& cells = sheet_.columns[j].cells;
      for (const std::size_t i : own.missing_marks) {
        // "none" is also a common label.
        const bool label =
            !own.numeric() || (own.numbers == 0 && lower_case(cells[i].text) == "none");
        cells[i].missing = !label || cells[i].text.empty();
      }
      for (const std::size_t i : own.undecided) {
        cells[i].number = decide(cells[i].text, own.point || own.comma ? own : file);
        if (cells[i].number || !own.numeric()) continue;
        const Readings readings = read_number(cells[i].text);
        refuse(sheet_.lines[i],
               fmt::format("'{}' may mean {} or {}. Write it without a thousands separator, or "
                           "with a fourth decimal.",
                           cells[i].text, *readings.point, *readings.comma));
      }
    }
  }

  [[nodiscard]] std::optional<double> decide(std::string_view text, const Evidence& seen) const {
    const Readings readings = read_number(text);
    const bool dotted = has_any(text, ".");
    if (dotted && layout_.delimiter == ',') return readings.point;
    if (seen.point != seen.comma) return seen.point ? readings.point : readings.comma;
    // Semicolons are the habit of places that write a thousand as 1.000.
    if (dotted && !seen.comma && layout_.delimiter != ';') return readings.point;
    return std::nullopt;
  }

  void settle_names() {
    std::vector<Column> kept;
    std::unordered_map<std::string, std::size_t> places;
    for (std::size_t j = 0; j < sheet_.columns.size(); ++j) {
      Column& column = sheet_.columns[j];
      if (column.name.empty() && column.cells.empty()) continue;
      pad(column, sheet_.lines.size());
      if (column.name.empty()) {
        if (kept.empty() && j + 1 < layout_.header->width && counts_rows(column.cells)) continue;
        column.name = fmt::format("column {}", j + 1);
      }
      if (const auto [place, added] = places.emplace(lower_case(column.name), j); !added) {
        refuse(sheet_.header_line,
               fmt::format("columns {} and {} are both named '{}'. Rename or delete one.",
                           place->second + 1, j + 1, column.name));
      }
      kept.push_back(std::move(column));
    }
    if (kept.empty()) refuse(sheet_.header_line, "no column has a name. Name each one.");
    sheet_.columns = std::move(kept);
  }

  Sheet sheet_;
  Layout layout_;
  std::vector<Evidence> evidence_;
  std::size_t capacity_ = 0;
  std::size_t widest_ = 0;
};

}  // namespace
}  // namespace sheet_parts

Sheet read_sheet(const std::filesystem::path& path) {
  return sheet_parts::Builder(path.string(), read_text_file(path)).take();
}

}  // namespace chronofleet::detail
