#include "search/bayes_opt/gp_search.hpp"

#include <algorithm>
#include <cmath>

#include "search/bayes_opt/local_step.hpp"
#include "search/bayes_opt/tuning.hpp"
#include "search/initial_design.hpp"
#include "search/points.hpp"
#include "search/rank_key.hpp"

namespace chronofleet::detail {
namespace {

// True if the best point has moved less than this in the latest local steps. Its value could not
// tell: down a narrow valley the gains soon look like nothing, long before its end.
bool has_settled(const History& history, const Numbers& usable, double distance) {
  std::size_t since = history.samples().size();
  for (std::size_t left = 3 + history.domain().dimensions(); since > 0 && left > 0;) {
    const Sample& sample = history[--since];
    if (sample.note.contains("local") && sample.state != Sample::State::pending) --left;
  }
  const auto earlier = std::ranges::find_if(usable, [&](std::size_t n) { return n < since; });
  return earlier != usable.end() && history[*earlier].meets_limits() &&
         squared_distance(history.domain(), history[*earlier].point,
                          history[usable.front()].point) < distance * distance;
}

// The best sample in another basin: no better one is close by, and steps from it have not yet
// failed to find one.
std::optional<std::size_t> find_other_basin(const History& history, const Numbers& usable) {
  const auto& samples = history.samples();
  std::vector<int> tries(samples.size());
  for (const Sample& sample : samples) {
    if (sample.note.find("rival") != nullptr)
      ++tries.at(static_cast<std::size_t>(sample.note.at("from").integer()));
  }
  for (auto rival = usable.begin() + 1; rival != usable.end(); ++rival) {
    const Sample& sample = samples[*rival];
    const auto close = [&](std::size_t other) {
      for (std::size_t i = 0; i < sample.point.size(); ++i) {
        const double gap = std::abs(sample.point[i] - samples[other].point[i]);
        if (gap > (history.domain().axes()[i].ordered() ? bo_tuning.basin_radius : 0)) return false;
      }
      return true;
    };
    if (sample.meets_limits() && tries[*rival] < bo_tuning.basin_tries &&
        std::none_of(usable.begin(), rival, close))
      return *rival;
  }
  return std::nullopt;
}

class GpSearch final : public AdaptiveSearcher {
 public:
  using AdaptiveSearcher::AdaptiveSearcher;

  std::optional<Proposal> ask(const History& history, Random& random) override {
    const auto& samples = history.samples();
    const std::size_t n = history.domain().dimensions();
    Numbers finished = best_first(rank_keys(history));
    std::ranges::stable_partition(finished,
                                  [&](std::size_t number) { return samples[number].usable(); });
    const Numbers usable = history.usable(finished);
    const std::size_t initial_size =
        std::min(std::max(4 + 7 * n / 10, std::min(budget_ / 12, 10 * n)), budget_ / 3);
    if (n == 0 || samples.size() < initial_size || usable.empty() || finished.size() < 4)
      return initial_design_.ask(history, random);

    // A long study can afford to follow a valley that it only crawls along.
    const double haste = std::min(
        bo_tuning.usual_trials * static_cast<double>(n) / static_cast<double>(budget_), 1.0);
    const double patience = 1 - haste * haste;
    const bool settled = has_settled(history, usable, bo_tuning.settled_distance * haste * haste);
    const auto take = [&](std::optional<GpStep> step, std::size_t from) {
      if (step)
        step->frame_memory = std::lerp(bo_tuning.frame_memory, bo_tuning.patient_memory, patience);
      auto proposal = step ? take_step(history, *step, random) : std::nullopt;
      if (proposal) proposal->note.set("from", from);
      return proposal;
    };
    const std::size_t best = usable.front();
    if (auto proposal = take(step_near_best(history, finished, settled, patience, random), best))
      return proposal;
    if (const auto rival = settled && random.uniform() < bo_tuning.basin_share
                               ? find_other_basin(history, usable)
                               : std::nullopt) {
      std::optional<GpStep> step = local_step(history, finished, *rival, "rival", 1);
      if (step) step->region.fix_categories(history.domain(), samples[*rival].point);
      if (auto proposal = take(step, *rival)) return proposal;
    }
    // A model of all the space overlooks narrow valleys, which a space-filling point may hit.
    if (random.uniform() < bo_tuning.space_filling_share)
      return initial_design_.ask(history, random);
    const GpStep global{
        "global",
        history.points(std::span(usable).first(std::min(usable.size(), bo_tuning.incumbents))),
        TrustRegion(history.domain(), samples[best].point, HUGE_VAL),
        settled ? bo_tuning.settled_exploration : 1.0,
        farthest_point_subset(history, finished, bo_tuning.max_finished)};
    auto proposal = take(global, best);
    return proposal ? proposal : initial_design_.ask(history, random);
  }

 private:
  // Empty if this step is to look elsewhere.
  [[nodiscard]] std::optional<GpStep> step_near_best(const History& history,
                                                     const Numbers& finished, bool settled,
                                                     double patience, Random& random) const {
    const double spent =
        static_cast<double>(history.samples().size()) / static_cast<double>(budget_);
    const double closes_at = settled ? bo_tuning.settled_closing : bo_tuning.closing;
    if (spent > closes_at && spent < 1 && history.best()) {
      const double share = std::pow(bo_tuning.closing_radius, random.uniform());
      return local_step(history, finished, finished.front(), "local", share);
    }
    const double odds =
        settled ? std::lerp(bo_tuning.settled_local_share, bo_tuning.patient_local_share, patience)
        : spent < bo_tuning.opening ? bo_tuning.opening_local_share
                                    : bo_tuning.local_share;
    return random.uniform() < odds ? local_step(history, finished, finished.front(), "local", 1)
                                   : std::nullopt;
  }
};

}  // namespace

std::unique_ptr<Searcher> gp_search(const SearchSetup& setup) {
  return std::make_unique<GpSearch>(setup);
}

}  // namespace chronofleet::detail
