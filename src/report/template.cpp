#include "report/template.hpp"

#include <fmt/format.h>

#include <fstream>

namespace chronofleet::detail {

namespace fs = std::filesystem;

std::string read_part(const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  if (!in)
    throw std::runtime_error(
        fmt::format("{} is missing. Install chronofleet again.", file.string()));
  std::string bytes(fs::file_size(file), '\0');
  in.read(bytes.data(), std::ssize(bytes));
  return bytes;
}

void fill_template(const fs::path& file, const Named<std::function<void()>>& fields,
                   std::ostream& out) {
  const std::string html = read_part(file);
  std::size_t at = 0;
  for (std::size_t open = 0; (open = html.find("{{", at)) != std::string::npos;) {
    out << std::string_view(html).substr(at, open - at);
    const std::string name = html.substr(open + 2, html.find("}}", open) - open - 2);
    at = open + name.size() + 4;
    if (const auto* write = fields.find(name)) {
      (*write)();
    } else {
      out << read_part(file.parent_path() / name);
    }
  }
  out << std::string_view(html).substr(at);
}

}  // namespace chronofleet::detail
