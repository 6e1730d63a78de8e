#include "workflows/reliability/answer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/knots.hpp"
#include "core/names.hpp"
#include "report/format.hpp"

namespace chronofleet::detail {

namespace {

void summarise_regions(const ReliabilityAnalysis& analysis, const JointDistribution& joint,
                       const std::vector<std::string>& limits, Table& summary) {
  List points;
  Named<double> overall;
  double total = 0;
  for (const auto& [limit, tangent, share] : analysis.regions()) {
    Table importance;
    for (const auto& [name, own] : joint.importance(tangent.normal)) {
      importance.set(name, own);
      overall.set(name, (overall.contains(name) ? overall.at(name) : 0) + share * own);
    }
    total += share;
    points.emplace_back(Table{{"limit", limit < limits.size() ? Value(limits[limit]) : Value()},
                              {"params", joint.at_scores(tangent.design_point())},
                              {"reliability_index", tangent.index},
                              {"share", share},
                              {"importance", std::move(importance)}});
  }
  Table importance;
  for (const auto& [name, own] : overall) importance.set(name, own / total);
  summary.set("design_points", std::move(points));
  summary.set("importance", std::move(importance));
}

// A list of values says nothing of what lies beyond its ends.
void warn_of_measurements(const ReliabilityAnalysis& analysis, const UncertainInputs& inputs,
                          const Table& summary, List& warnings) {
  std::vector<std::string> names;
  const Table& importance = summary.at("importance").table();
  const auto add = [&](const std::string& name) {
    if (importance.empty() || (importance.contains(name) && importance.at(name).number() > 0.5))
      names.push_back(name);
  };
  for (const Axis& axis : inputs.domain().axes()) {
    if (axis.kind() == Distribution::Kind::empirical) add(axis.name());
  }
  std::ranges::for_each(inputs.drawn(), add);
  if (names.empty() || analysis.estimate().chance.value > 1e-3) return;
  warnings.emplace_back(fmt::format(
      "Only the listed values of {:.300} can occur here, so the chance leaves out any that are "
      "more "
      "extreme. If those could cause a failure, give a distribution that has such a tail.",
      join_words(names)));
}

std::string describe_points(const Table& summary) {
  constexpr std::size_t most_points = 4;
  constexpr std::size_t most_inputs = 12;
  List points = summary.at("design_points").list();
  if (points.empty()) return {};
  const std::size_t count = points.size();
  points.resize(std::min(count, most_points));
  const Table& importance = summary.at("importance").table();
  std::vector<std::string> names = importance.names();
  std::ranges::stable_sort(names, std::greater(),
                           [&](const std::string& name) { return importance.at(name).number(); });
  names.resize(std::min(names.size(), most_inputs));
  std::vector<std::vector<std::string>> rows{
      {"limit", "importance"}, {"share of the chance", ""}, {"index", ""}};
  for (const std::string& name : names)
    rows.push_back({name, fmt::format("{:.3f}", importance.at(name).number())});
  for (const Value& entry : points) {
    const Table& point = entry.table();
    rows[0].push_back(point.at("limit").is_text() ? point.at("limit").text() : "(a crash)");
    rows[1].push_back(fmt::format("{:.3f}", point.at("share").number()));
    rows[2].push_back(fmt::format("{:.2f}", point.at("reliability_index").number()));
    for (std::size_t i = 0; i < names.size(); ++i)
      rows[3 + i].push_back(brief(value_at(point.at("params").table(), names[i])));
  }
  return fmt::format("\nThe most likely {} to fail{}:\n{}", count > 1 ? "ways" : "way",
                     count > most_points ? fmt::format(", of {}", count) : "", aligned(rows));
}

}  // namespace

void summarise_reliability(const ReliabilityAnalysis& analysis, const UncertainInputs& inputs,
                           const ReliabilityOptions& options, Table& summary, List& warnings) {
  const std::vector<ScoredRun>& runs = analysis.runs().all;
  const FailureEstimate& found = analysis.estimate();
  const auto [value, low, high] = found.chance;
  const auto crashes = std::ranges::count(runs, ScoredRun::State::crashed, &ScoredRun::state);
  const ConfidenceInterval missed =
      crashes > 0 ? analysis.estimate(&ScoredRun::misses).chance : found.chance;
  const bool known = std::ranges::count(runs, ScoredRun::State::complete, &ScoredRun::state) > 0 &&
                     (low > 0 || high < 1);
  summary.set("failure_probability", known ? Value(value) : Value());
  summary.set(
      "failure_ci",
      known ? Value(List{std::min(low, missed.low), std::max(high, missed.high)}) : Value());
  summary.set("reliability_index",
              known && value > 0 && value < 1 ? Value(-normal_quantile(value)) : Value());
  const bool few_rows = found.precision_of_rows > options.precision;
  summary.set("converged", known && analysis.precise() && !few_rows && !inputs.unconverged());
  summary.set("crashes", Table{{"count", crashes},
                               {"counted_as", "failures"},
                               {"failure_probability_without", missed.value}});
  summarise_regions(analysis, inputs.joint(), options.limits, summary);
  if (!known) return;
  if (value > 1.05 * missed.value) {
    warnings.emplace_back(
        fmt::format("Runs with no result make up {:.0f}% of the chance of failure. If they are the "
                    "solver's fault "
                    "and not the design's, mend the model or set 'retries'.",
                    100 * (1 - missed.value / value)));
  }
  if (few_rows) {
    warnings.emplace_back(
        fmt::format("NOT CONVERGED: the chance rests on about {:.0f} of the calibration's draws, "
                    "and no more runs here can narrow its interval. Calibrate with more trials, or "
                    "give those parameters distributions.",
                    std::ceil(4 / std::pow(found.precision_of_rows, 2))));
  }
  if (found.rejected > 1e-3) {
    warnings.emplace_back(fmt::format(
        "About {:.2g}% of the parameters are rejected, so the chance is among the others.",
        100 * found.rejected));
  }
  if (analysis.unsearched() > 0) {
    warnings.emplace_back(
        "There are more regions of failure than could be searched, so the chance may be too low. "
        "Its interval allows for that roughly. Start a study with more trials.");
  }
  if (value == 0) {
    warnings.emplace_back(
        fmt::format("No sample failed, so the interval is that of plain sampling.{}",
                    analysis.out_of_reach() ? " Neither did any run of the searches, far into the "
                                              "tails, so the chance is likely much "
                                              "lower, unless failure lies in a small pocket."
                                            : " Resume with more trials."));
  } else if (!analysis.precise()) {
    warnings.emplace_back(fmt::format(
        "NOT CONVERGED: the chance rests on about {:.0f} failures, and is not yet as precise "
        "as was asked. Resume with more trials.",
        std::ceil(found.effective)));
  }
  warn_of_measurements(analysis, inputs, summary, warnings);
}

std::string describe_reliability(const Table& summary) {
  if (summary.at("failure_probability").is_null()) return {};
  const double value = summary.at("failure_probability").number();
  const double low = summary.at("failure_ci").list().at(0).number();
  const double high = summary.at("failure_ci").list().at(1).number();
  const auto figure = [](double chance) {
    return chance > 0.99 ? percent(chance) : fmt::format("{:.3g}", chance);
  };
  std::string text = fmt::format("\nChance of failure: {} (95% interval {} to {})\n",
                                 value == 0   ? "under " + figure(high)
                                 : value == 1 ? "over " + figure(low)
                                              : figure(value),
                                 figure(low), figure(high));
  if (const Value& index = summary.at("reliability_index"); index.is_number())
    text += fmt::format("Reliability index: {:.2f}\n", index.number());
  if (const Table& crashes = summary.at("crashes").table(); crashes.at("count") != 0) {
    text += fmt::format(
        "Counted as failures: {} that crashed, failed or timed out. Counted as safe, they would "
        "leave a chance of {}. The interval holds either way.\n",
        counted(crashes.at("count").integer(), "run"),
        figure(crashes.at("failure_probability_without").number()));
  }
  return text + describe_points(summary);
}

}  // namespace chronofleet::detail
