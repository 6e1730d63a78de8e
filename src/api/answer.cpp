#include "api/answer.hpp"

#include <chronofleet/report.hpp>
#include <chronofleet/text.hpp>
#include <fstream>
#include <sstream>

#include "api/registry.hpp"
#include "core/json.hpp"
#include "exec/installation.hpp"
#include "report/format.hpp"
#include "report/text.hpp"
#include "study/ledger.hpp"
#include "study/plan/study_table.hpp"
#include "study/report/report_file.hpp"
#include "study/study_folder.hpp"
#include "study/workflow_kind.hpp"

namespace chronofleet {
namespace detail {
namespace {

namespace fs = std::filesystem;

Answer answer_of(const Result& result, const Study* study) {
  if (result.summary.contains("outline")) return {};
  const std::vector<std::string> names = option_names().names();
  const auto found = std::ranges::find(names, result.summary.at("workflow").text());
  return registry()[static_cast<std::size_t>(found - names.begin())]->answer(result.summary, study);
}

std::optional<Study> study_of(const Result& result) {
  try {
    const StoreReader store(result.dir, result.begun);
    if (!result.question.empty()) return stored_plan(result.dir, result.question).study;
    return parse_study(parse_json(store.meta("study").value_or("")).table());
  } catch (const InputError&) {
    return std::nullopt;  // A result may outlive its folder.
  }
}

Folder open_study(const fs::path& dir) {
  (void)StoreReader(dir);  // For its message, if there is no study.
  return Folder(dir);
}

Page current_page(const Folder& folder) {
  const fs::path& pinned = folder.pinned();
  Result result = load(pinned);
  const StoreReader store(pinned);
  const Plan plan = stored_plan(store, result.dir, registry());
  std::optional<Ledger> ledger;
  const auto workflow = [&]() -> const Workflow& {
    ledger.emplace(plan, store);
    // So that the summary is of the trials that the figures show.
    if (result.summary.at("stop_reason") == "running")
      result.summary =
          ledger->summarise(store, "running", result.summary.at("wall_seconds").number());
    return *ledger->workflow;
  };
  Figures figures = plan.kind().figures({plan, pinned, result.summary, workflow});
  ledger.reset();
  return gather_page(plan, std::move(result), folder, std::move(figures));
}

}  // namespace

bool is_usable(const Result& result) {
  const Value& reason = result.summary.at("stop_reason");
  return reason != "machine" && reason != "moved" && reason != "model_changed" &&
         answer_of(result, nullptr).usable;
}

std::string point_to_report(const Result& result) {
  const fs::path file = result.dir / report_file;
  return is_report(file) ? "For figures, open " + short_path(file) + "\n" : "";
}

std::string read_answer(const fs::path& dir) {
  const Plan plan = stored_plan(dir);
  const StoreReader store(dir);
  const std::string name = plan.kind().answer_file();
  if (name.empty()) return {};
  if (const std::ifstream file(dir / name); file && store.meta("summary"))
    return (std::ostringstream() << file.rdbuf()).str();
  return Ledger(plan, store).workflow->file_contents(store);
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
    write_html(current_page(open_study(dir)), helper_file("report"), html);
  }
  return std::move(html).str();
}

}  // namespace detail

std::string describe(const Result& result) {
  const std::optional<Study> study = detail::study_of(result);
  return detail::describe_summary(result.summary,
                                  detail::answer_of(result, study ? &*study : nullptr).text);
}

std::filesystem::path write_report(const std::filesystem::path& dir) {
  const detail::Folder folder = detail::open_study(dir);
  return detail::save_report(detail::current_page(folder), folder);
}

}  // namespace chronofleet
