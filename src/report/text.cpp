#include "report/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chronofleet/text.hpp>
#include <cmath>
#include <span>
#include <sstream>

#include "core/json.hpp"
#include "core/names.hpp"
#include "report/causes.hpp"
#include "report/format.hpp"

namespace chronofleet {
namespace detail {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string indented(const std::string& text, std::size_t last_lines) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back("    " + line + "\n");
  return fmt::format("{}",
                     fmt::join(std::span(lines).last(std::min(last_lines, lines.size())), ""));
}

std::string headline(const Table& summary) {
  if (summary.at("trials") == 0) {
    return fmt::format("{}: no new trials, in {}\n", summary.at("workflow").text(),
                       duration(summary.at("wall_seconds").number()));
  }
  std::vector<std::string> counts;
  std::int64_t ended = 0;
  for (const auto& [status, count] : summary.at("counts").table()) {
    ended += count.integer();
    if (count.integer() > 0 || status == "complete")
      counts.push_back(fmt::format("{} {}", count.integer(), status));
  }
  if (const Value* reused = summary.find("reused"))
    counts.push_back(fmt::format("{} reused", reused->integer()));
  return fmt::format("{}: {} of {} in {} ({})\n", summary.at("workflow").text(), ended,
                     counted(summary.at("trials").integer(), "trial"),
                     duration(summary.at("wall_seconds").number()), fmt::join(counts, ", "));
}

// A long message would push its own first line out of sight.
std::string error_lines(const std::string& error) {
  constexpr std::size_t most = 30;
  const std::string end = indented(error, most);
  const std::string cause = cause_of(error, "");
  const bool cut = end != indented(error, most + 1);
  return (cut && end.find(cause) == std::string::npos ? "    " + cause + "\n    ...\n" : "") + end;
}

std::string failures(const Table& summary) {
  constexpr std::size_t most_shown = 3;
  const List& kinds = summary.at("failures").list();
  std::string text;
  for (const Value& entry : std::span(kinds).first(std::min(kinds.size(), most_shown))) {
    const Table& kind = entry.table();
    const std::int64_t count = kind.at("count").integer();
    text += fmt::format("\n{} {} ({}trial {}):\n{}", count, kind.at("status").text(),
                        count > 1 ? "first in " : "", kind.at("trial").integer(),
                        error_lines(kind.at("error").text()));
    if (!kind.at("log").text().empty())
      text += "  Its last output:\n" + indented(kind.at("log").text(), 10);
  }
  return text + (kinds.size() > most_shown ? "The export has the other causes.\n" : "");
}

}  // namespace
}  // namespace detail

std::string detail::describe_unread(const std::string& name, const Value& nearest) {
  return fmt::format(
      "The model never read the parameter '{}', so it had no effect, and no verdict that rests on "
      "it is given. {}",
      name,
      nearest.is_null()
          ? "Correct its name, or remove it."
          : fmt::format("It did ask for '{}': is that what you meant?", nearest.text()));
}

std::string detail::describe_summary(const Table& summary, const std::string& answer) {
  std::vector<std::string> notices;
  if (const Value* unread = summary.find("unread")) {
    for (const auto& [name, nearest] : unread->table())
      notices.push_back(describe_unread(name, nearest));
  }
  std::string text = fmt::format("{}{}", fmt::join(notices, "\n"), notices.empty() ? "" : "\n");
  text += headline(summary) + answer;
  for (const Value& warning : summary.at("warnings").list()) {
    if (std::ranges::count(notices, warning.text()) == 0)
      text += "Warning: " + warning.text() + "\n";
  }
  return text + failures(summary);
}

std::string next_step(const Result& result) {
  const std::string& reason = result.summary.at("stop_reason").text();
  const std::string folder = detail::short_path(result.dir);
  const Value* ray = result.summary.find("ray");
  const std::string resume =
      "chronofleet resume " + folder + (ray != nullptr ? " --ray " + ray->text() : "");
  if (reason == "finished") return "Results are in " + folder;
  if (reason == "exhausted")
    return "Stopped early: nothing is left to try. Results are in " + folder;
  if (reason == "none_found") {
    return "Stopped early: no new point was found that meets the constraints, though there may be "
           "some. Results are in " +
           folder;
  }
  if (reason == "precision")
    return "Stopped early: the answer is as precise as was asked. Results are in " + folder;
  if (reason == "running") return "Still running.";
  if (reason == "failures") {
    return fmt::format(
        "Stopped, because the first trials all failed in the same way.\n"
        "After fixing the model:  {0} --retry failed,crashed,timeout --accept-model-change\n"
        "To go on regardless:     {0}",
        resume);
  }
  if (reason == "model_changed") {
    return fmt::format(
        "Stopped, because the model was edited. No trial of the edited model is stored.\n"
        "After undoing the edit:  {0}\n"
        "To go on with it:        {0} --accept-model-change",
        resume);
  }
  if (reason == "machine") {
    return "Stopped, because the fault is not in the parameters. The trials that it spoiled will "
           "run again.\nOnce it is mended:  " +
           resume;
  }
  return fmt::format("{} To continue:  {}",
                     reason == "max_time" ? "Stopped at the time limit."
                     : reason == "moved"  ? "Stopped, because the study's folder was moved."
                     : reason == "killed" ? "The study did not stop cleanly."
                                          : "Interrupted.",
                     resume);
}

std::string describe(const TrialRecord& trial) {
  if (trial.status != Status::complete) {
    return fmt::format(
        "{}: {}\n{}", to_string(trial.status), trial.error,
        trial.log.empty() ? "" : "  Its last output:\n" + detail::indented(trial.log, 20));
  }
  detail::Rows rows;
  for (const auto& [name, output] : trial.outputs)
    rows.push_back({name, detail::brief(detail::to_value(output))});
  return rows.empty() ? "  (no outputs)\n" : detail::aligned(rows);
}

std::string describe(const std::string& name, const ModelInfo& model) {
  detail::Rows parameters{{"parameter", "default", "unit", ""}};
  for (const ParameterInfo& p : model.parameters)
    parameters.push_back({p.name, detail::brief(p.fallback), p.unit, p.description});
  detail::Rows outputs{{"output", "unit", ""}};
  for (const OutputInfo& output : model.outputs)
    outputs.push_back({output.name, output.unit, output.description});
  return fmt::format("{}: {}\n\n{}\n{}", name, model.description, detail::aligned(parameters),
                     detail::aligned(outputs));
}

std::string json(const Value& value) { return detail::to_json(value, 2); }

std::string json(const Outputs& outputs) { return detail::to_json(detail::to_table(outputs)); }

Value parse_value(const std::string& text) {
  // JSON refuses ".5" and "+1".
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  try {
    return detail::parse_json(text);
  } catch (const std::invalid_argument&) {
    return !text.empty() && *end == '\0' && std::isfinite(number) ? Value(number) : Value(text);
  }
}

std::string version() { return CHRONOFLEET_VERSION; }

}  // namespace chronofleet
