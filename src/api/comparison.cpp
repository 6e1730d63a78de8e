#include <fmt/format.h>

#include <algorithm>
#include <chronofleet/result.hpp>
#include <cmath>

#include "api/catalogue.hpp"
#include "api/registry.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "report/format.hpp"
#include "study/plan/study_table.hpp"
#include "study/workflow_kind.hpp"

namespace chronofleet::detail {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

struct Compared {
  explicit Compared(const std::filesystem::path& dir) : result(load(dir)), settings(facts_of(dir)) {
    const Plan plan = stored_plan(dir);
    quantities = plan.kind().quantities(result.summary);
    const std::string workflow = workflow_name(plan.study);
    settings.set("workflow", workflow);
    const Table study = to_table(plan.study);
    for (const char* key : {"seed", "constraints", "units"}) {
      if (study.contains(key)) settings.set(key, to_json(study.at(key)));
    }
    for (const std::string& table : {std::string("model"), workflow, std::string("run")}) {
      if (!study.at(table).is_table()) continue;
      for (const auto& [key, value] : study.at(table).table()) {
        if (key != "command" && key != "uncertain")
          settings.set(table == workflow ? key : table + "." + key, to_json(value));
      }
    }
    add_hashes(plan);
    settings.set("complete trials", to_json(result.summary.at("counts").table().at("complete")));
    settings.set("state", result.summary.at("stop_reason").text());
  }

  // Of what is known by its contents.
  void add_hashes(const Plan& plan) {
    const std::vector<Run> runs = StoreReader(result.dir).runs();
    for (const Table& parts :
         {plan.versions.files, runs.empty() ? Table() : runs.back().fingerprint}) {
      for (const auto& [name, hash] : parts)
        settings.set("model: " + name, hash.text().substr(0, 8));
    }
    for (const auto& [key, sheet] : plan.sheets) {
      std::uint64_t hash = 0;
      for (const Column& column : sheet.columns) {
        hash = hash_bytes(column.name + column.unit, hash);
        for (const Cell& cell : column.cells)
          hash = hash_bytes(cell.number ? to_json(*cell.number) : cell.text, hash);
      }
      settings.set("contents of " + key.substr(key.find('.') + 1), to_hex(hash).substr(0, 8));
    }
  }

  // What its objective measures.
  [[nodiscard]] std::string goal() const {
    std::string text;
    for (const char* key : {"workflow", "objective", "objectives", "metric"})
      text += (settings.contains(key) ? settings.at(key) : "") + '\n';
    return text;
  }

  Result result;
  Named<std::string> settings;
  Named<Quantity> quantities;
};

template <class T>
std::vector<std::string> names_in(const std::vector<Compared>& studies,
                                  Named<T> Compared::* member) {
  Named<bool> names;
  for (const Compared& study : studies) {
    for (const auto& entry : study.*member) names.set(entry.name, true);
  }
  return names.names();
}

TextRows differing_settings(const std::vector<Compared>& studies) {
  TextRows rows;
  for (const std::string& name : names_in(studies, &Compared::settings)) {
    std::vector<std::string> row;
    row.reserve(studies.size() + 1);
    for (const Compared& study : studies)
      row.push_back(study.settings.contains(name) ? study.settings.at(name) : "-");
    if (std::ranges::count(row, row.front()) == std::ssize(row)) continue;
    row.insert(row.begin(), name);
    for (std::string& cell : row) cell = one_line(cell, 70);
    rows.push_back(std::move(row));
  }
  return rows;
}

// From its value to the end of its interval on one side. Empty if it has none.
std::optional<double> reach(const Quantity& quantity, bool upward) {
  if (!quantity.value.is_number() || !quantity.interval.is_list()) return std::nullopt;
  const Value& end = quantity.interval.list().at(upward ? 1 : 0);
  return end.is_number() ? std::abs(end.number() - quantity.value.number()) : HUGE_VAL;
}

std::string describe_quantity(const Quantity& quantity) {
  if (quantity.value.is_null()) return "-";
  const auto below = reach(quantity, false);
  if (!below) return one_line(brief(quantity.value), 70);
  const Value error = std::min(*below, *reach(quantity, true)) / 2;
  const List& ends = quantity.interval.list();
  return fmt::format("{} [{}, {}]", brief(quantity.value, error), brief(ends[0], error),
                     brief(ends[1], error));
}

// The interval of a difference, from each side's own (Zou and Donner, 2008).
std::string describe_difference(const Quantity& first, const Quantity& other) {
  if (first.value.is_null() || other.value.is_null()) return "-";
  if (first.value == other.value) return "the same";
  if (!first.value.is_number() || !other.value.is_number()) return "differs";
  const double change = other.value.number() - first.value.number();
  const auto ours = reach(first, change > 0);
  const auto theirs = reach(other, change < 0);
  if (!ours || !theirs) return fmt::format("{:+.3g}, with no known error", change);
  const double margin = std::hypot(*ours, *theirs);
  return fmt::format("{:+.3g}, {} the error of {:.2g}", change,
                     std::abs(change) > margin ? "beyond" : "within", margin);
}

TextRows compared_answers(const std::vector<Compared>& studies) {
  TextRows rows;
  for (const std::string& name : names_in(studies, &Compared::quantities)) {
    std::vector<Quantity> all;
    all.reserve(studies.size());
    for (const Compared& study : studies)
      all.push_back(study.quantities.contains(name) ? study.quantities.at(name) : Quantity());
    if (std::ranges::all_of(all, &Value::is_null, &Quantity::value)) continue;
    std::vector<std::string>& row = rows.emplace_back(1, one_line(name, 70));
    for (const Quantity& quantity : all) row.push_back(describe_quantity(quantity));
    for (std::size_t i = 1; i < all.size(); ++i) {
      const bool is_like =
          name.find("objective") == std::string::npos || studies[0].goal() == studies[i].goal();
      row.push_back(is_like ? describe_difference(all[0], all[i]) : "another objective");
    }
  }
  return rows;
}

}  // namespace

std::string compare_studies(const std::vector<std::filesystem::path>& dirs) {
  const std::vector<Compared> studies(dirs.begin(), dirs.end());
  std::vector<std::string> headings{""};
  for (const Compared& study : studies) headings.push_back(short_path(study.result.dir));
  const auto headed = [&headings](const char* title, TextRows rows) {
    rows.insert(rows.begin(), headings);
    return title + aligned(rows);
  };
  const TextRows settings = differing_settings(studies);
  std::string text = settings.empty() ? "Nothing that they record differs.\n"
                                      : headed("What differs:\n", settings);
  for (std::size_t i = 1; i < studies.size(); ++i)
    headings.push_back("change in " + headings[i + 1]);
  const TextRows answers = compared_answers(studies);
  text += answers.empty() ? "\nThey have no answers to compare.\n"
                          : headed("\nThe answers, with 95% intervals:\n", answers);
  for (const Compared& study : studies) {
    for (const Value& warning : study.result.summary.at("warnings").list())
      text += fmt::format("Warning of {}: {}\n", short_path(study.result.dir), warning.text());
  }
  return text;
}

}  // namespace chronofleet::detail
