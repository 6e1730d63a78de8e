#include "workflows/common/failure_chance.hpp"

#include <cmath>

#include "core/status.hpp"

namespace chronofleet::detail {

void tell_run(ReliabilityAnalysis& analysis, std::size_t run, const Goal& goal,
              const TrialRecord& trial) {
  using State = ScoredRun::State;
  if (trial.status != Status::complete)
    return analysis.ended(run, is_failure(trial.status) ? State::crashed : State::rejected, {});
  analysis.ended(run, State::complete, goal.margins(goal.scope(trial.params, trial.outputs)));
}

std::vector<std::size_t> runs_at_design_points(const ReliabilityAnalysis& analysis) {
  constexpr std::size_t most = 4;
  const std::vector<ScoredRun>& runs = analysis.runs().all;
  std::vector<std::size_t> found;
  for (const FailureRegion& region : analysis.regions()) {
    const auto nearest = std::ranges::min_element(runs, {}, [&region](const ScoredRun& run) {
      return run.state == ScoredRun::State::complete
                 ? (run.scores - region.tangent.design_point()).norm()
                 : HUGE_VAL;
    });
    const auto number = static_cast<std::size_t>(nearest - runs.begin());
    if (nearest->state == ScoredRun::State::complete && found.size() < most &&
        std::ranges::count(found, number) == 0)
      found.push_back(number);
  }
  return found;
}

double chance_at_finer_step(const ReliabilityAnalysis& analysis, std::int64_t first,
                            const Goal& goal, const RefinedTrials& trials) {
  std::vector<ScoredRun> moves;
  for (const RefinedTrial& trial : trials) {
    moves.push_back(
        analysis.runs().all.at(static_cast<std::size_t>(trial.recorded.number - first)));
    moves.back().margins = margin_changes(goal, trial);
  }
  const auto fails = [&moves](ScoredRun run) {
    const ScoredRun& nearest = *std::ranges::min_element(moves, {}, [&run](const ScoredRun& other) {
      return (other.scores - run.scores).squaredNorm();
    });
    std::ranges::transform(run.margins, nearest.margins, run.margins.begin(), std::plus());
    return run.fails();
  };
  return analysis.estimate(fails).chance.value;
}

}  // namespace chronofleet::detail
