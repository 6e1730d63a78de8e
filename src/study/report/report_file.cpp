#include "study/report/report_file.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <cerrno>
#include <chronofleet/error.hpp>
#include <chronofleet/report.hpp>
#include <fstream>
#include <random>
#include <sstream>

#include "exec/installation.hpp"
#include "store/folder.hpp"
#include "study/report/page.hpp"
#include "study/study_folder.hpp"

namespace chronofleet {
namespace detail {
namespace {

namespace fs = std::filesystem;

fs::path save(Page page) {
  fs::path file = page.result.dir / report_file;
  if (fs::exists(file) && !is_report(file)) {
    throw InputError(
        fmt::format("{} is not chronofleet's, so it is left alone. Move it away.", file.string()));
  }
  // Readers take no lock, so several may write at once.
  const fs::path draft =
      page.result.dir / fmt::format(".{}.{}", report_file, std::random_device()());
  try {
    std::ofstream out(draft, std::ios::binary);
    if (out) write_html(std::move(page), helper_file("report"), out);
    out.close();
    if (!out || rename(draft.c_str(), file.c_str()) != 0) throw cannot_write(file, errno);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
  return file;
}

}  // namespace

void write_last_report(const Result& result, Table figures) {
  // What a long run freed is in small pieces, which the report's columns could not reuse.
  if (result.summary.at("trials").integer() > 10'000) malloc_trim(0);
  save(gather_page(result, std::move(figures)));
}

void remove_report(const fs::path& dir) {
  if (is_report(dir / report_file)) unlink((dir / report_file).c_str());
}

std::string report_html(const fs::path& dir) {
  std::ostringstream html;
  std::error_code no_report;
  std::error_code no_summary;
  const bool fresh = fs::last_write_time(dir / report_file, no_report) >=
                     fs::last_write_time(dir / summary_file, no_summary);
  if (fresh && !no_report && !no_summary && is_report(dir / report_file)) {
    html << std::ifstream(dir / report_file, std::ios::binary).rdbuf();
  } else {
    write_html(gather_page(dir), helper_file("report"), html);
  }
  return std::move(html).str();
}

}  // namespace detail

std::filesystem::path write_report(const std::filesystem::path& dir) {
  return detail::save(detail::gather_page(dir));
}

}  // namespace chronofleet
