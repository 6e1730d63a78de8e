#include "data/workbook.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <chronofleet/error.hpp>
#include <cmath>
#include <map>
#include <pugixml.hpp>

#include "core/limits.hpp"
#include "core/names.hpp"

namespace chronofleet::detail {

enum class Shown : std::uint8_t { number, percentage, moment, labelled };

namespace {

using Node = pugi::xml_node;

// Some programs give every element a prefix.
std::string_view local_name(const char* name) {
  const std::string_view whole = name;
  return whole.substr(whole.find(':') + 1);
}

Node child(Node parent, std::string_view name) {
  return parent.find_child([name](Node node) { return local_name(node.name()) == name; });
}

// A text may come in runs of different fonts.
std::string rich_text(Node holder) {
  std::string text = child(holder, "t").child_value();
  for (const Node run : holder) {
    if (local_name(run.name()) == "r") text += child(run, "t").child_value();
  }
  return text;
}

Shown shown_by(int id, std::string_view code) {
  if (code.empty()) {
    const bool moment = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 45 && id <= 58);
    return moment ? Shown::moment : id == 9 || id == 10 ? Shown::percentage : Shown::number;
  }
  for (std::size_t i = 0; i < code.size(); ++i) {
    const char c = code[i];
    const bool elapsed = c == '[' && code.find_first_not_of("hms", i + 1) == code.find(']', i);
    if (c == '%') return Shown::percentage;
    if (elapsed || sheet_parts::has_any({&c, 1}, "dmyhsDMYHS")) return Shown::moment;
    const auto is_letter = [](char one) {
      return std::isalpha(static_cast<unsigned char>(one)) != 0;
    };
    const std::string_view literal =
        c == '"' ? code.substr(i, code.find('"', i + 1) - i) : code.substr(i, c == '\\' ? 2 : 0);
    if (std::ranges::any_of(literal, is_letter)) return Shown::labelled;
    if (c == '"' || c == '[') i = std::min(code.find(c == '"' ? '"' : ']', i + 1), code.size());
    if (c == '\\' || c == '_' || c == '*') ++i;
  }
  return Shown::number;
}

// "AB12" is in column 27, from 0.
std::size_t column_of(std::string_view reference) {
  std::size_t column = 0;
  for (const char c : reference.substr(0, 3)) {
    if (c < 'A' || c > 'Z') break;
    column = 26 * column + static_cast<std::size_t>(c - 'A' + 1);
  }
  return column - 1;
}

}  // namespace

class Worksheet::Parts {
 public:
  Parts(const std::filesystem::path& path, const std::string& name)
      : file_(path), archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
    const pugi::xml_document book = load("xl/workbook.xml");
    counts_from_1904_ =
        child(book.document_element(), "workbookPr").attribute("date1904").as_bool();
    std::map<std::string, std::string> sheet_parts;
    const pugi::xml_document relations = load("xl/_rels/workbook.xml.rels");
    for (const Node relation : relations.document_element()) {
      const std::string target = relation.attribute("Target").value();
      const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
      const std::string_view type = relation.attribute("Type").value();
      if (type.ends_with("/worksheet")) sheet_parts[relation.attribute("Id").value()] = part;
      if (type.ends_with("/styles")) read_styles(load(part).document_element());
      if (!type.ends_with("/sharedStrings")) continue;
      for (const pugi::xml_document texts = load(part); const Node text : texts.document_element())
        texts_.push_back(rich_text(text));
    }
    std::vector<std::string> names;
    for (const Node sheet : child(book.document_element(), "sheets")) {
      const auto is_id = [](pugi::xml_attribute one) { return local_name(one.name()) == "id"; };
      const auto part = sheet_parts.find(sheet.find_attribute(is_id).value());
      if (part == sheet_parts.end()) continue;
      names.emplace_back(sheet.attribute("name").value());
      if (!name.empty() && names.back() != name) continue;
      pugi::xml_document own = load(part->second);
      const auto has_value = [](Node node) { return node.type() == pugi::node_pcdata; };
      if (name.empty() && child(own.document_element(), "sheetData").find_node(has_value).empty()) {
        names.pop_back();
      } else {
        sheet_ = std::move(own);
      }
    }
    if (name.empty() && names.size() > 1) {
      refuse(fmt::format(R"(it has the sheets {}. Name one, as in {{ file = ..., sheet = "{}" }}.)",
                         join_words(names), names.front()));
    }
    if (!name.empty() && sheet_.document_element().empty())
      refuse(fmt::format("there is no sheet '{}'. {}", name, suggest(name, names)));
  }

  [[nodiscard]] Node data() const { return child(sheet_.document_element(), "sheetData"); }

  void read_row(Node cells, sheet_parts::Row& row) const {
    row.fields.clear();
    row.first = row.width = 0;
    for (std::size_t next = 0; const Node cell : cells) {
      const pugi::xml_attribute reference = cell.attribute("r");
      const std::size_t column = reference.empty() ? next : column_of(reference.value());
      if (column < next || column > 2 * most_names) refuse_damage();
      next = column + 1;
      sheet_parts::Field field = sheet_parts::field_of(value_of(cell, row.line));
      if (field.kind == sheet_parts::Kind::blank) continue;
      row.fields.resize(column);
      row.fields.push_back(std::move(field));
      if (row.width == 0) row.first = column;
      row.width = next;
    }
  }

 private:
  [[noreturn]] void refuse(std::string_view message) const {
    throw InputError(fmt::format("{}: {}", file_, message));
  }
  [[noreturn]] void refuse_damage() const {
    refuse("this is no xlsx workbook, or a damaged one. Save it as xlsx or CSV.");
  }

  [[nodiscard]] pugi::xml_document load(const std::string& part) const {
    constexpr std::size_t most_megabytes = 512;
    zip_stat_t entry;
    if (!archive_ || zip_stat(archive_.get(), part.c_str(), ZIP_FL_NOCASE, &entry) != 0)
      refuse_damage();
    if (entry.size > most_megabytes << 20U)
      refuse("the workbook is too large. Keep only the rows and columns you need.");
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> stream(
        zip_fopen_index(archive_.get(), entry.index, 0), zip_fclose);
    // Only a read beyond the end checks the part's CRC.
    std::string xml(entry.size + 1, '\0');
    pugi::xml_document document;
    if (!stream ||
        std::cmp_not_equal(zip_fread(stream.get(), xml.data(), xml.size()), entry.size) ||
        zip_fread(stream.get(), &xml.back(), 1) != 0 ||
        !document.load_buffer(xml.data(), entry.size,
                              pugi::parse_default | pugi::parse_ws_pcdata_single))
      refuse_damage();
    return document;
  }

  void read_styles(Node styles) {
    std::map<int, std::string> codes;
    for (const Node format : child(styles, "numFmts"))
      codes[format.attribute("numFmtId").as_int()] = format.attribute("formatCode").value();
    for (const Node style : child(styles, "cellXfs")) {
      const int id = style.attribute("numFmtId").as_int();
      styles_.push_back(shown_by(id, codes[id]));
    }
  }

  [[nodiscard]] Value value_of(Node cell, std::size_t line) const {
    const std::string_view type = cell.attribute("t").value();
    if (type == "inlineStr") return rich_text(child(cell, "is"));
    const std::string text = child(cell, "v").child_value();
    if (text.empty() && type != "str" && !child(cell, "f").empty()) {
      throw InputError(fmt::format(
          "{}:{}: a formula has no value yet. Open the workbook in a spreadsheet program, and save "
          "it.",
          file_, line));
    }
    if (type == "b") return text == "0" ? "FALSE" : "TRUE";
    if (text.empty() || (!type.empty() && type != "n" && type != "s")) return text;
    const std::optional<double> number = sheet_parts::read_number(text).point;
    if (!number || (type == "s" && !(*number >= 0 && *number < static_cast<double>(texts_.size()))))
      refuse_damage();
    if (type == "s") return texts_[static_cast<std::size_t>(*number)];
    const std::size_t style = cell.attribute("s").as_uint();
    const Shown shown = style < styles_.size() ? styles_[style] : Shown::number;
    if (shown == Shown::percentage) return fmt::format("{:.15g}%", 100 * *number);
    if (shown == Shown::labelled) return text + " with a label in its format";
    if (shown == Shown::number || std::abs(*number) > 1e6) return *number;
    const double days_since_1970 = *number - (counts_from_1904_ ? 24107 : 25569);
    const std::chrono::milliseconds since(std::llround(days_since_1970 * 864e5));
    const std::chrono::sys_time<std::chrono::milliseconds> moment(since);
    return *number < 1 ? fmt::format("{:%T}", moment) : fmt::format("{:%F %T}", moment);
  }

  std::string file_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_;
  bool counts_from_1904_ = false;
  std::vector<std::string> texts_;
  std::vector<Shown> styles_;
  pugi::xml_document sheet_;
};

Worksheet::Worksheet(const std::filesystem::path& path, const std::string& name)
    : parts_(std::make_unique<Parts>(path, name)) {}

Worksheet::~Worksheet() = default;

std::size_t Worksheet::size() const {
  const Node data = parts_->data();
  return static_cast<std::size_t>(std::distance(data.begin(), data.end()));
}

sheet_parts::RowSource Worksheet::rows(std::size_t first) const {
  return [this, first, next = parts_->data().first_child(),
          line = std::size_t{0}](sheet_parts::Row& row) mutable {
    for (const std::size_t last = line; !next.empty();) {
      const Node cells = std::exchange(next, next.next_sibling());
      line = row.line = cells.attribute("r").as_ullong(line + 1);
      if (line < first) continue;
      parts_->read_row(cells, row);
      row.after_gap = last > 0 && line > last + 1;
      if (row.width > 0) return true;
    }
    return false;
  };
}

}  // namespace chronofleet::detail
