// Any bytes are a sound table, or are refused by an error that names the file. Those that start
// with '<' are the cells of a workbook, which its checksums would otherwise keep from our code.

#include <zip.h>

#include <algorithm>
#include <chronofleet/error.hpp>
#include <cmath>
#include <set>

#include "core/json.hpp"
#include "data/measured_table.hpp"
#include "data/sheet.hpp"
#include "harness.hpp"
#include "input/text_file.hpp"

namespace chronofleet::detail::fuzz {
namespace {

// The store holds JSON, which would change text that is not UTF-8.
bool can_be_stored(const std::string& text) { return parse_json(to_json(text)).text() == text; }

void check(const Sheet& sheet, const DataFile& options = {}) {
  require(!sheet.columns.empty() && !sheet.lines.empty(), "the table is empty");
  require(std::ranges::is_sorted(sheet.lines) && sheet.header_line < sheet.lines.front(),
          "the lines are out of order");
  std::set<std::string> names;
  for (const Column& column : sheet.columns) {
    require(!column.name.empty() && (names.insert(column.name).second || !options.columns.empty()),
            "a name is not its own");
    require(can_be_stored(column.name) && can_be_stored(column.unit), "a heading is not UTF-8");
    require(column.cells.size() == sheet.lines.size(), "a column is short");
    for (const Cell& cell : column.cells) {
      require(!cell.number || (std::isfinite(*cell.number) && !cell.missing), "a bad number");
      require(can_be_stored(cell.text), "a cell is not UTF-8");
    }
  }
}

void check_match(const Sheet& sheet, const DataFile& options = {}) {
  const Outputs outputs{{"time", std::vector{0.0, 1.0}}, {"force", std::vector{1.0, 2.0}}};
  try {
    const MeasuredSheet matched = match_columns(sheet, options, returned_by(outputs));
    require(matched.outputs.size() == matched.view.columns.size(), "a column is not accounted for");
    check_spare_columns(matched, outputs);
    const Table units{{"force", "N"}};
    const MeasuredTable table = measure(sheet, matched, &units);
    for (const auto& column : table.columns)
      require(column.value.size() == table.lines.size(), "a measured column is short");
  } catch (const InputError& error) {
    require(std::string(error.what()).find(sheet.file) != std::string::npos, error.what());
  }
}

bool same(const Sheet& a, const Sheet& b) {
  const auto same_cell = [](const Cell& x, const Cell& y) {
    return x.text == y.text && x.number == y.number && x.missing == y.missing;
  };
  return a.lines == b.lines &&
         std::ranges::equal(a.columns, b.columns, [&](const Column& x, const Column& y) {
           return x.name == y.name && std::ranges::equal(x.cells, y.cells, same_cell);
         });
}

std::string as_windows_saves_it(const std::string& text) {
  std::string saved = "\uFEFF";
  for (const char c : text) saved += c == '\n' ? "\r\n" : std::string(1, c);
  return saved;
}

std::filesystem::path as_workbook(std::string_view cells) {
  const std::filesystem::path file = save("data.xlsx", "");
  const std::string sheet =
      "<worksheet><sheetData>" + std::string(cells) + "</sheetData></worksheet>";
  zip_t* archive = zip_open(file.c_str(), ZIP_TRUNCATE, nullptr);
  const auto add = [archive](const char* name, std::string_view xml) {
    zip_file_add(archive, name, zip_source_buffer(archive, xml.data(), xml.size(), 0), 0);
  };
  add("xl/workbook.xml", R"(<workbook><sheets><sheet name="A" r:id="1"/></sheets></workbook>)");
  add("xl/_rels/workbook.xml.rels",
      R"(<R><R Id="1" Type="/worksheet" Target="1"/><R Type="/sharedStrings" Target="2"/>)"
      R"(<R Type="/styles" Target="3"/></R>)");
  add("xl/1", sheet);
  add("xl/2", "<sst><si><t>time</t></si><si><r><t>for</t></r><r><t>ce (kN)</t></r></si></sst>");
  add("xl/3",
      R"(<s><cellXfs><xf numFmtId="0"/><xf numFmtId="9"/><xf numFmtId="22"/></cellXfs></s>)");
  zip_close(archive);
  return file;
}

void try_options(const std::filesystem::path& file, const DataFile& options) try {
  const Sheet sheet = read_sheet(file, options);
  check(sheet, options);
  check_match(sheet, options);
} catch (const InputError& error) {
  require(std::string(error.what()).starts_with(file.string() + ":"), error.what());
}

}  // namespace

void try_input(std::string_view bytes) {
  if (bytes.starts_with("MATLAB") || bytes.starts_with("PK")) return;  // For other libraries.
  const bool is_workbook = bytes.starts_with('<');
  const std::filesystem::path file = is_workbook ? as_workbook(bytes) : save("data.csv", bytes);
  try_options(file, {.header = 2, .missing = {-999, "x"}});
  try_options(file, {.header = false, .columns = {{"time", 1}, {"force", 2}}});
  if (is_workbook) return try_options(file, {});
  Sheet sheet;
  try {
    sheet = read_sheet(file);
  } catch (const InputError& error) {
    const std::string message = error.what();
    return require(message.starts_with(file.string() + ":") && can_be_stored(message), message);
  }
  check(sheet);
  check_match(sheet);
  require(same(sheet, read_sheet(save("data.csv", as_windows_saves_it(read_text_file(file))))),
          "Windows line ends change the table");
}

}  // namespace chronofleet::detail::fuzz

// The lexer of UDUNITS loses a word of a unit that it refuses.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)
extern "C" const char* __lsan_default_suppressions() { return "leak:utlex"; }
