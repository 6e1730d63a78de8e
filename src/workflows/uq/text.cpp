#include "workflows/uq/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/names.hpp"
#include "report/format.hpp"

namespace chronofleet::detail {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string figure(const Value& value, int digits = 4) {
  return value.is_number() ? fmt::format("{:.{}g}", value.number(), digits) : "?";
}

// Enough to tell the interval's ends apart.
int digits_for(const Value& value, const List& ends) {
  if (!value.is_number() || !ends[0].is_number() || !ends[1].is_number()) return 4;
  const double ratio = std::abs(value.number()) / (ends[1].number() - ends[0].number());
  return std::isfinite(ratio) ? static_cast<int>(std::clamp(std::log10(ratio) + 3, 4.0, 12.0)) : 4;
}

std::string statistics(const Table& stats) {
  Rows rows;
  for (const auto& [name, entry] : stats) {
    const Table& output = entry.table();
    const Table& quantiles = output.at("quantiles").table();
    if (rows.empty()) {
      rows.push_back({"output", "mean", "95% interval", "std"});
      for (const std::string& probability : quantiles.names())
        rows[0].push_back(fmt::format("{:g}%", 100 * std::stod(probability)));
    }
    const List& ends = output.at("mean_ci").list();
    const int digits = digits_for(output.at("mean"), ends);
    rows.push_back({name, figure(output.at("mean"), digits),
                    fmt::format("{} to {}", figure(ends[0], digits), figure(ends[1], digits)),
                    figure(output.at("std"))});
    for (const auto& quantile : quantiles) rows.back().push_back(figure(quantile.value));
  }
  return rows.empty() ? "" : "\n" + aligned(rows);
}

std::string chances(const Table& summary) {
  if (summary.at("all_limits").is_null()) return "";
  Table limits = summary.at("limits").table();
  if (limits.size() > 1) limits.set("all together", summary.at("all_limits"));
  Rows rows{{"limit", "chance", "95% interval"}};
  for (const auto& [text, entry] : limits) {
    const List& ends = entry.table().at("chance_ci").list();
    const double chance = entry.table().at("chance").number();
    const std::string low = percent(ends[0].number());
    const std::string high = percent(ends[1].number());
    // That every run went one way does not make the other impossible.
    rows.push_back({text,
                    chance == 1   ? "over " + low
                    : chance == 0 ? "under " + high
                                  : percent(chance),
                    fmt::format("{} to {}", low, high)});
  }
  return "\n" + aligned(rows);
}

std::string levels(const Table& fidelity) {
  const List& runs = fidelity.at("runs").list();
  std::vector<std::string> parts;
  parts.reserve(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i)
    parts.push_back(
        fmt::format("{} at {}", runs[i].integer(), brief(fidelity.at("levels").list()[i])));
  return fmt::format("Runs by {}: {}. They cost {}.\n", fidelity.at("parameter").text(),
                     join_words(parts), brief(fidelity.at("cost")));
}

}  // namespace

std::string describe_uq(const Table& summary) {
  if (!summary.contains("stats")) return "";
  std::string notes;
  if (const Value* fidelity = summary.find("fidelity")) notes = levels(fidelity->table());
  if (const Table& bands = summary.at("bands").table(); !bands.empty())
    notes += fmt::format("The summary has bands for {:.300}.\n", join_words(bands.names()));
  return statistics(summary.at("stats").table()) + chances(summary) +
         (notes.empty() ? "" : "\n" + notes);
}

}  // namespace chronofleet::detail
