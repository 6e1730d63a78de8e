#include "report/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chronofleet/text.hpp>
#include <fstream>

#include "core/json.hpp"

namespace chronofleet::detail {
namespace {

namespace fs = std::filesystem;

// page.html has it near its start.
constexpr std::string_view signature = R"(<meta name="generator" content="chronofleet">)";
// Before base64, for the table, the pictures and the data together. plotly.js takes 2 MB more.
constexpr std::size_t most_bytes = 5'400'000;
constexpr std::size_t most_data_bytes = 1'500'000;
constexpr std::size_t longest_text = 100'000;

std::string read_part(const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  if (!in)
    throw std::runtime_error(
        fmt::format("{} is missing. Install chronofleet again.", file.string()));
  std::string bytes(fs::file_size(file), '\0');
  in.read(bytes.data(), std::ssize(bytes));
  return bytes;
}

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text.substr(0, longest_text)) {
    if (c == '&' || c == '<' || c == '>' || c == '"') {
      html += fmt::format("&#{};", static_cast<int>(c));
    } else {
      html += c;
    }
  }
  return text.size() > longest_text ? html + "\n(cut short)" : html;
}

void write_base64(std::string_view bytes, std::ostream& out) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<char, 65536> text{};
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, text.size() / 4 * 3);
    bytes.remove_prefix(part.size());
    const auto byte = [&part](std::size_t i) -> unsigned {
      return i < part.size() ? static_cast<unsigned char>(part[i]) : 0U;
    };
    char* end = text.data();
    for (std::size_t i = 0; i < part.size(); i += 3) {
      const unsigned bits = byte(i) << 16U | byte(i + 1) << 8U | byte(i + 2);
      *end++ = digits[bits >> 18U];
      *end++ = digits[bits >> 12U & 63U];
      *end++ = i + 1 < part.size() ? digits[bits >> 6U & 63U] : '=';
      *end++ = i + 2 < part.size() ? digits[bits & 63U] : '=';
    }
    out.write(text.data(), end - text.data());
  }
}

// Lists of one length keep the same entries, so those that belong together still do.
Value thinned(const Value& value, std::size_t most, bool& cut) {
  if (value.is_table()) {
    Table table;
    for (const auto& [name, entry] : value.table()) table.set(name, thinned(entry, most, cut));
    return table;
  }
  if (!value.is_list()) return value;
  const List& all = value.list();
  const bool numbers = !all.empty() && (all[0].is_number() || all[0].is_null());
  const std::size_t count = numbers ? std::min(all.size(), most) : all.size();
  cut = cut || count < all.size();
  List list;
  for (std::size_t i = 0; i < count; ++i)
    list.push_back(thinned(all[count > 1 ? i * (all.size() - 1) / (count - 1) : 0], most, cut));
  return list;
}

// With no "<", nothing in it can end the element that holds it.
std::string inert_json(const Value& value) {
  std::string json;
  for (const char c : to_json(value)) {
    if (c == '<') {
      json += "\\u003c";
    } else {
      json += c;
    }
  }
  return json;
}

std::string data_json(const Table& data) {
  for (std::size_t most = 2000;; most /= 2) {
    bool cut = false;
    Table kept = thinned(data, most, cut).table();
    kept.set("longest_list", cut ? Value(most) : Value());
    std::string json = inert_json(kept);
    if (json.size() <= most_data_bytes || most < 100) return json;
  }
}

// The headline and the answer. Warnings and failures have places of their own.
std::string answer_of(Result result) {
  result.summary.set("warnings", List());
  result.summary.set("failures", List());
  return describe(result);
}

std::string notices_of(const Result& result) {
  std::string html;
  const auto add = [&html](const char* kind, const std::string& text) {
    html += fmt::format("<p class=\"{}\">{}</p>\n", kind, escaped(text));
  };
  const Value& reason = result.summary.at("stop_reason");
  if (reason != "finished") add("notice", next_step(result));
  for (const Value& warning : result.summary.at("warnings").list()) add("warning", warning.text());
  return html;
}

void write_pictures(const Pictures& pictures, std::ostream& out) {
  for (const Picture& picture : pictures.shown) {
    const std::string caption = fmt::format("Trial {}: {}", picture.trial, escaped(picture.name));
    out << fmt::format(R"(<figure data-trial="{}"><img alt="{}" src="data:{};base64,)",
                       picture.trial, caption, picture.type);
    write_base64(picture.bytes, out);
    out << "\"><figcaption>" << caption << "</figcaption></figure>\n";
  }
}

Table summary_for_page(Table summary) {
  // The table has the rest of each member.
  if (const Value* front = summary.find("pareto")) {
    List members;
    for (const Value& member : front->list()) members.push_back(member.table().at("trial"));
    summary.set("pareto", std::move(members));
  }
  return summary;
}

}  // namespace

void write_html(Page page, const fs::path& parts, std::ostream& out) {
  const std::string answer = answer_of(page.result);
  const std::size_t headline_end = answer.find('\n');
  const std::size_t answer_start =
      std::min(answer.find_first_not_of('\n', headline_end), answer.size());
  page.data.set("summary", summary_for_page(page.result.summary));
  page.data.set("folder", page.result.dir.string());
  page.data.set("version", version());
  page.data.set("more_pictures", page.pictures.more);
  const std::string data = data_json(page.data);

  std::size_t taken = data.size();
  for (const Picture& picture : page.pictures.shown) taken += picture.bytes.size();
  const TrialTable::Packed table =
      page.trials.pack(most_bytes - std::min(taken, most_bytes / 5 * 4));

  const fs::path plotly = parts / "plotly.min.js.gz";
  const Named<std::function<void()>> fields{
      {"title", [&] { out << escaped(page.result.dir.filename().string()); }},
      {"headline", [&] { out << escaped(answer.substr(0, headline_end)); }},
      {"answer", [&] { out << escaped(answer.substr(answer_start)); }},
      {"notices", [&] { out << notices_of(page.result); }},
      {"pictures", [&] { write_pictures(page.pictures, out); }},
      {"study", [&] { out << escaped(page.study_text); }},
      {"data", [&] { out << data; }},
      {"layout", [&] { out << inert_json(table.layout); }},
      {"cells", [&] { write_base64(table.bytes, out); }},
      {"plotly", [&] { write_base64(fs::exists(plotly) ? read_part(plotly) : "", out); }}};

  // Only our own template is searched for {{field}} and {{file}}, never what is put into it.
  const std::string html = read_part(parts / "page.html");
  std::size_t at = 0;
  for (std::size_t open = 0; (open = html.find("{{", at)) != std::string::npos;) {
    out << std::string_view(html).substr(at, open - at);
    const std::string name = html.substr(open + 2, html.find("}}", open) - open - 2);
    at = open + name.size() + 4;
    if (const auto* write = fields.find(name)) {
      (*write)();
    } else {
      out << read_part(parts / name);
    }
  }
  out << std::string_view(html).substr(at);
}

bool is_report(const fs::path& file) {
  std::string start(256, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find(signature) != std::string::npos;
}

}  // namespace chronofleet::detail
