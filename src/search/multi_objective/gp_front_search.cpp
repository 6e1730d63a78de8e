#include "search/multi_objective/gp_front_search.hpp"

#include <algorithm>
#include <cmath>

#include "search/bayes_opt/surrogates.hpp"
#include "search/initial_design.hpp"
#include "search/multi_objective/scalarisation.hpp"
#include "search/multi_objective/tuning.hpp"
#include "search/points.hpp"

namespace chronofleet::detail {
namespace {

class GpFrontSearch final : public AdaptiveSearcher {
 public:
  using AdaptiveSearcher::AdaptiveSearcher;

  std::optional<Proposal> ask(const History& history, Random& random) override {
    const auto& samples = history.samples();
    const std::size_t n = history.domain().dimensions();
    std::vector<RankKey> order = rank_keys(history);
    if (!history.front().empty()) scalarise(history, choose_scalarisation(history, random), order);
    const Numbers finished = best_first(std::move(order));
    const std::size_t initial_size =
        std::min(std::max(4 + n, std::min(budget_ / 8, 10 * n)), budget_ / 3);
    if (samples.size() < initial_size || finished.size() < 4 || !samples[finished.front()].usable())
      return initial_design_.ask(history, random);

    const Point& centre = samples[finished.front()].point;
    const std::size_t neighbours =
        std::min(local_model_size(history.domain()), front_tuning.max_finished);
    const bool local =
        random.uniform() <
        (finished.size() > neighbours ? front_tuning.local_share : front_tuning.early_local_share);
    std::vector<Point> incumbents = history.points(local ? Numbers() : history.front());
    incumbents.insert(incumbents.begin(), centre);

    TrustRegion region(
        history.domain(), centre,
        local ? front_tuning.max_radius * std::pow(front_tuning.radius_range, random.uniform())
              : HUGE_VAL);
    const double exploration = local ? front_tuning.local_exploration
                               : random.uniform() < front_tuning.bold_share
                                   ? front_tuning.bold_exploration
                                   : front_tuning.global_exploration;
    const GpStep step{local ? "local" : "global", incumbents, std::move(region), exploration,
                      local ? nearest(history, finished, centre, neighbours)
                            : farthest_point_subset(history, finished, front_tuning.max_finished)};
    auto proposal = take_step(history, step, random);
    return proposal ? proposal : initial_design_.ask(history, random);
  }
};

}  // namespace

std::unique_ptr<Searcher> gp_front_search(const SearchSetup& setup) {
  return std::make_unique<GpFrontSearch>(setup);
}

}  // namespace chronofleet::detail
