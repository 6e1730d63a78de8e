#include "search/scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

namespace chronofleet::detail {
namespace {

// Simulated time is a sum of steps, so a report may fall just short of its rung.
constexpr double slack = 1 - 1e-9;

// The tuning constants of the rule that needs evidence.
struct PruningTuning {
  double spacing = 1.5;            // Of the steps at which a trial is judged.
  std::size_t least_finished = 6;  // Before anything is judged.
  double deviations = 3;           // Of the moves in rank, by which a trial must lag.
  double doubt = 2;                // Over the number finished: the moves that were not seen.
};
constexpr PruningTuning pruning_tuning;

std::optional<double> longest_run(std::span<const Sample> samples) {
  std::optional<double> longest;
  for (const Sample& sample : samples) {
    if (sample.usable() && !sample.curve.empty())
      longest = std::max(longest, std::optional(sample.curve.back().first));
  }
  return longest;
}

// The other trials at one step.
struct Field {
  Field(std::span<const Sample> peers, const Sample& trial, double step) {
    for (const Sample& peer : peers) {
      // A design that is known to be of no use must not set the bar for others.
      if (&peer == &trial || peer.state == Sample::State::failed || !peer.meets_limits()) continue;
      const auto report = peer.report_at(step);
      if (report) reports.push_back(*report);
      if (report && peer.usable()) finished.emplace_back(peer.objective, *report);
      if (!report && peer.state == Sample::State::pruned) ++stopped;
    }
    std::ranges::sort(reports);
    std::ranges::sort(finished);
  }

  [[nodiscard]] double ahead_of(double value) const {
    return static_cast<double>(std::ranges::lower_bound(reports, value) - reports.begin());
  }
  [[nodiscard]] double size() const { return static_cast<double>(reports.size() + stopped); }

  // The share of the field that must be ahead of a trial before it cannot be expected to win. It
  // comes from how far the finished trials moved in rank, between this step and their ends.
  [[nodiscard]] double hopeless_share() const {
    if (finished.size() < pruning_tuning.least_finished) return 1;
    std::vector<double> ranks;
    ranks.reserve(finished.size());
    for (const auto& [objective, report] : finished) ranks.push_back(ahead_of(report));
    std::vector<double> sorted = ranks;
    std::ranges::sort(sorted);
    double squares = 0;
    double last = -1;
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      last = std::max(sorted[i], last + 1);  // A tie predicts nothing.
      squares += std::pow(last - ranks[i], 2);
    }
    const auto count = static_cast<double>(finished.size());
    return pruning_tuning.deviations * std::sqrt(squares / count) / size() +
           pruning_tuning.doubt / count;
  }

  std::vector<double> reports;
  // Each one's objective, and its report.
  std::vector<std::pair<double, double>> finished;
  std::size_t stopped = 0;
};

// Hyperband gives each bracket the same simulated time, so those that stop early get more trials.
// The golden ratio spreads the brackets evenly over any run of trial numbers.
int rungs_spared(std::size_t number, int rungs, double factor) {
  const auto weight = [&](int spared) { return std::pow(factor, -spared) / (rungs - spared + 1); };
  double total = 0;
  for (int spared = 0; spared <= rungs; ++spared) total += weight(spared);
  double place = total * std::fmod(static_cast<double>(number) * std::numbers::phi, 1.0);
  int spared = 0;
  while (spared < rungs && place >= weight(spared)) place -= weight(spared++);
  return spared;
}

}  // namespace

bool Scheduler::should_stop(const History& history, std::size_t number,
                            std::size_t compare_below) const {
  const Sample& trial = history.samples().at(number);
  const auto peers =
      std::span(history.samples()).first(std::min(compare_below, history.samples().size()));
  const auto end = options_.max_step ? options_.max_step : longest_run(peers);
  if (trial.curve.empty() || !end) return false;
  const auto [step, value] = trial.curve.back();
  const double factor = options_.factor;
  const double first = options_.min_step.value_or(*end / std::pow(factor, 3));
  if (!(first > 0) || step < first * slack || step >= *end * slack) return false;

  // Only the first report after a rung is judged, and once, however many rungs it has passed.
  const auto last_rung = [&](double at, double spacing) {
    return static_cast<int>(std::log(at / (first * slack)) / std::log(spacing));
  };
  const double spacing = options_.min_step ? factor : pruning_tuning.spacing;
  const double rung_step = first * slack * std::pow(spacing, last_rung(step, spacing));
  if (trial.curve.size() > 1 && trial.curve.end()[-2].first >= rung_step) return false;
  const int rung = last_rung(step, factor);
  if (options_.kind == Scheduling::hyperband &&
      rung < rungs_spared(number, last_rung(*end * slack * slack, factor) + 1, factor)) {
    return false;
  }

  const Field field(peers, trial, rung_step);
  const double ahead = field.ahead_of(value);
  if (options_.min_step) {
    const auto rivals = static_cast<double>(field.reports.size());
    return ahead >= std::max(1.0, std::floor((rivals + 1) / factor));
  }
  return ahead > field.size() * std::max(field.hopeless_share(), std::pow(factor, -rung - 1));
}

}  // namespace chronofleet::detail
