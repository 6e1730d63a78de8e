#include "data/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chronofleet/error.hpp>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <unordered_map>
#include <utility>

#include "core/limits.hpp"
#include "core/names.hpp"
#include "data/csv/sheet_layout.hpp"
#include "data/csv/sheet_numbers.hpp"
#include "data/mat_file.hpp"
#include "data/workbook.hpp"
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

// "s,N" can only be units, while "L,A", "-,-" and "s,1" could be a case.
bool surely_units(const Row& row) {
  return row.count(Kind::number) == 0 && std::ranges::any_of(row.fields, [](const Field& field) {
           return field.kind == Kind::word && !is_capital(field.text);
         });
}

class Builder {
 public:
  Builder(std::string file, const DataFile& options) : options_(options) {
    sheet_.file = std::move(file);
  }

  Sheet from_text(std::string_view text) {
    const std::optional<char> delimiter = take_sep_line(text);
    std::size_t line = delimiter ? 2 : 1;
    if (delimiter && (static_cast<unsigned char>(*delimiter) > '~' || *delimiter == '"')) {
      refuse(1,
             "this cannot be the delimiter. Separate the cells with commas, semicolons or tabs.");
    }
    // What stands above a header that the user has named may be anything, an open quote too.
    for (; line < first_line() && !text.empty(); ++line) {
      note_units(text.substr(0, text.find('\n')));
      text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    }
    layout_ = find_layout(text, line, delimiter, header_place());
    RowReader reader(text, layout_.delimiter, line);
    return read([&reader](Row& row) { return reader.next(row); },
                static_cast<std::size_t>(std::ranges::count(text, '\n')));
  }

  Sheet from_workbook(const Worksheet& worksheet) {
    const RowSource above = worksheet.rows(1);
    for (Row row; above(row) && row.line < first_line();) note_units(row);
    layout_ = find_layout(worksheet.rows(first_line()), header_place());
    return read(worksheet.rows(first_line()), worksheet.size());
  }

  Sheet from_columns(const Table& columns, std::size_t first_row) {
    layout_.delimiter = ',';
    Row& header = layout_.header.emplace(Row{.line = 1, .width = columns.size()});
    for (const std::string& heading : columns.names()) header.fields.push_back(field_of(heading));
    name_columns();
    capacity_ = columns.empty() ? 0 : columns.begin()->value.list().size();
    if (capacity_ == 0) refuse(1, "there are no rows. Add at least one.");
    for (std::size_t i = 0; i < capacity_; ++i) {
      Row row{.line = first_row + i, .width = columns.size()};
      for (const auto& column : columns) row.fields.push_back(field_of(column.value.list().at(i)));
      add_row(row);
    }
    return finish();
  }

 private:
  [[nodiscard]] std::size_t first_line() const {
    return options_.header.is_integer() ? static_cast<std::size_t>(options_.header.integer()) : 1;
  }
  [[nodiscard]] HeaderPlace header_place() const {
    if (options_.header.is_null()) return HeaderPlace::unknown;
    return options_.header.is_integer() ? HeaderPlace::first : HeaderPlace::none;
  }

  Sheet read(const RowSource& rows, std::size_t count) {
    read_header(rows);
    read_rows(rows, count);
    return finish();
  }

  Sheet finish() {
    settle_numbers(sheet_, evidence_, layout_.delimiter);
    settle_names();
    for (Column& column : sheet_.columns) {
      for (Cell& cell : column.cells) {
        const auto is_it = [&cell](const Value& code) {
          return code.is_text() ? code.text() == cell.text : code.number() == cell.number;
        };
        if (std::ranges::any_of(options_.missing, is_it)) cell = {"", std::nullopt, true};
      }
    }
    return std::move(sheet_);
  }

  [[noreturn]] void refuse(std::size_t line, std::string_view message) const {
    throw InputError(fmt::format("{}:{}: {}", sheet_.file, line, message));
  }

  bool next(const RowSource& rows, Row& row) const {
    if (!rows(row)) return false;
    if (row.unclosed) {
      refuse(row.line,
             "a quote is not closed. End the cell with a quote, and double any quote inside it.");
    }
    if (row.width > most_names && !row.remark()) refuse_width(row);
    return true;
  }

  [[noreturn]] void refuse_width(const Row& row) const {
    refuse(row.line, fmt::format("there are too many columns; the limit is {}. Keep only those you "
                                 "need, and write each series down a column.",
                                 most_names));
  }

  void note_units(std::string_view line) { add_unit_note(line, sheet_.unit_notes); }
  void note_units(const Row& row) {
    std::string line;
    for (const Field& field : row.fields) line += field.text + " ";
    note_units(line);
  }

  // Keeps a line that fits the table, so that a reader who knows what to expect can judge it.
  void set_aside(const Row& row) {
    constexpr std::size_t most_asides = 40;
    const Row& header = *layout_.header;
    const Row bare = row.hashed() ? row.unhashed(layout_.delimiter) : row;
    // A spreadsheet pads a row whose last cells are empty, but it pads notes too.
    const bool padded = row.line > header.line && !row.after_gap && !row.hashed() &&
                        bare.width < header.width && bare.fields.size() >= header.width;
    if (bare.width != header.width && !padded) return;
    std::vector<Aside>& asides = sheet_.asides;
    if (asides.size() >= most_asides) {
      if (asides.front().line >= header.line) return;
      asides.erase(asides.begin());
    }
    Aside& aside = asides.emplace_back(Aside{
        row.line, row.hashed() || (row.line < header.line && layout_.is_prose(row, header)), {}});
    for (const Field& field : bare.fields) aside.cells.push_back(field.text);
  }

  void read_header(const RowSource& reader) {
    Row row;
    if (header_place() == HeaderPlace::none && layout_.header) {
      for (std::size_t i = 0; i < layout_.titles; ++i) next(reader, row);
      return name_columns();
    }
    if (header_place() == HeaderPlace::first &&
        (!layout_.header || layout_.header->line != first_line())) {
      refuse(first_line(),
             "this line does not name the columns. Correct 'header', which counts every line from "
             "1.");
    }
    if (!next(reader, row)) refuse(1, "the file is empty. Write a header and a row below it.");
    if (!layout_.header) {
      while (row.remark() && next(reader, row)) {
      }
      refuse(row.line,
             "there is no header. Put a row of column names above the data, or give the file as "
             "{ file = ..., header = false, columns = { time = 1, force = 2 } }. If the names are "
             "numbers, give their line as 'header'.");
    }
    if (layout_.header->width > most_names) refuse_width(*layout_.header);
    do {
      set_aside(row);
      if (row.line < layout_.header->line) note_units(row);
    } while (row.line < layout_.header->line && next(reader, row));
    name_columns();
  }

  void name_columns() {
    sheet_.header_line = layout_.header->line;
    for (const Field& field : layout_.header->fields) {
      std::string_view text = field.text;
      // numpy.savetxt leaves a header "a, b" above cells with spaces between them.
      if (is_spaces(layout_.delimiter) && text.ends_with(',')) text.remove_suffix(1);
      auto [name, unit] = split_heading(text);
      if (name.empty()) name = std::exchange(unit, "");
      if (name.starts_with("Unnamed: ")) name.clear();  // An index that pandas saved twice.
      sheet_.columns.push_back({std::move(name), std::move(unit), {}, sheet_.columns.size() + 1});
    }
    evidence_.resize(sheet_.columns.size());
  }

  void read_rows(const RowSource& reader, std::size_t lines) {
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
        // In "% MPa" the sign is a unit.
        const bool percent = row.raw.starts_with('%') && bare.width < layout_.header->width;
        add_units(percent ? row : bare);
        if (!surely_units(bare)) set_aside(row);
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
          if (sheet_.lines.empty() && notes.empty()) set_aside(row);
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
    for (const Row& note : notes) set_aside(note);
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
                           ? "Name every column, row names included, and put quotes round cells "
                             "that hold a delimiter. If another line is the header, give it as "
                             "'header'."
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
      evidence_[j].add(field, index);
      sheet_.columns[j].cells.reserve(capacity_);
      pad(sheet_.columns[j], index);
      sheet_.columns[j].cells.push_back({std::move(field.text), point ? point : comma, false});
    }
  }

  static void pad(Column& column, std::size_t size) {
    if (column.cells.size() < size) column.cells.resize(size, {"", std::nullopt, true});
  }

  void settle_names() {
    std::vector<Column> kept;
    std::unordered_map<std::string, std::size_t> places;
    std::vector<std::size_t> kept_places;
    for (std::size_t j = 0; j < sheet_.columns.size(); ++j) {
      Column& column = sheet_.columns[j];
      if (column.name.empty() && column.cells.empty()) continue;
      pad(column, sheet_.lines.size());
      if (column.name.empty()) {
        if (kept.empty() && j + 1 < layout_.header->width && options_.columns.empty() &&
            counts_rows(column.cells))
          continue;
        column.name = fmt::format("column {}", j + 1);
      }
      if (const auto [place, added] = places.emplace(lower_case(column.name), j);
          !added && options_.columns.empty()) {
        refuse(sheet_.header_line,
               fmt::format("columns {} and {} are both named '{}'. Rename or delete one, or choose "
                           "by number with 'columns'.",
                           place->second + 1, j + 1, column.name));
      }
      kept.push_back(std::move(column));
      kept_places.push_back(j);
    }
    for (Aside& aside : sheet_.asides) {
      aside.cells.resize(sheet_.columns.size());
      std::vector<std::string> cells;
      cells.reserve(kept.size());
      for (const std::size_t j : kept_places) cells.push_back(std::move(aside.cells[j]));
      aside.cells = std::move(cells);
    }
    if (kept.empty()) refuse(sheet_.header_line, "no column has a name. Name each one.");
    sheet_.columns = std::move(kept);
  }

  const DataFile& options_;
  Sheet sheet_;
  Layout layout_;
  std::vector<Evidence> evidence_;
  std::size_t capacity_ = 0;
  std::size_t widest_ = 0;
};

}  // namespace
}  // namespace sheet_parts

Sheet read_sheet(const std::filesystem::path& path, const DataFile& options) {
  // A pipe can be read only once, and is text.
  std::string start(6, '\0');
  if (std::error_code unknown; std::filesystem::is_regular_file(path, unknown))
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  sheet_parts::Builder builder(path.string(), options);
  if (start.starts_with("PK\3\4")) return builder.from_workbook(Worksheet(path, options.sheet));
  if (start == "MATLAB" || (path.extension() == ".mat" && start.find('\0') != std::string::npos)) {
    if (!options.header.is_null())
      throw InputError(path.string() + ": a MAT file has no header. Remove 'header'.");
    const MatColumns found = read_mat_file(path, options);
    Sheet sheet = builder.from_columns(found.columns, 1);
    sheet.unit_notes = found.unit_notes;
    return sheet;
  }
  if (!options.sheet.empty())
    throw InputError(path.string() + ": a text file has no sheets. Remove 'sheet'.");
  return builder.from_text(read_text_file(path, options.encoding));
}

Sheet sheet_of(const Table& columns, const DataFile& options) {
  return sheet_parts::Builder(options.file, options).from_columns(columns, 2);
}

}  // namespace chronofleet::detail
