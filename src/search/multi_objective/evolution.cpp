#include "search/multi_objective/evolution.hpp"

#include <algorithm>
#include <cmath>

#include "search/initial_design.hpp"
#include "search/multi_objective/gp_front_search.hpp"
#include "search/multi_objective/scalarisation.hpp"
#include "search/multi_objective/tuning.hpp"

namespace chronofleet::detail {
namespace {

// Those that may be parents, the fittest for this step first.
std::vector<RankKey> parents_of(const History& history, Random& random) {
  const auto& samples = history.samples();
  const auto& front = history.front();
  // While none meets the limits, the nearest to that must not be forgotten.
  const std::size_t first =
      front.empty() ? 0 : samples.size() - std::min(samples.size(), front_tuning.recent_parents);
  Numbers numbers(front.begin(), std::ranges::lower_bound(front, first));
  for (std::size_t number = first; number < samples.size(); ++number) {
    if (samples[number].usable()) numbers.push_back(number);
  }
  std::vector<RankKey> parents = rank_keys(history, numbers);
  if (!front.empty()) scalarise(history, choose_scalarisation(history, random), parents);
  const auto kept = std::min<std::ptrdiff_t>(std::ssize(parents), 2 * front_tuning.recent_parents);
  std::ranges::partial_sort(parents, parents.begin() + kept);
  parents.erase(parents.begin() + kept, parents.end());
  return parents;
}

// Simulated binary crossover (Deb and Agrawal, 1995), which suits parameters that act apart.
void simulated_binary_crossover(const Domain& domain, Point& child, const Point& mate,
                                Random& random) {
  for (std::size_t i = 0; i < child.size(); ++i) {
    if (random.uniform() < 0.5) continue;
    const double power =
        random.uniform() < 0.5 ? front_tuning.crossover_power : -front_tuning.crossover_power;
    const double spread = std::pow(random.uniform(), power);
    child[i] =
        domain.axes()[i].ordered() ? mate[i] + (spread - 1) * (mate[i] - child[i]) / 2 : mate[i];
  }
}

// A differential step (Storn and Price, 1997), which follows oblique valleys and the edges of
// limits.
void differential_mutation(const Domain& domain, Point& child, const Point& to, const Point& from,
                           Random& random) {
  const double share =
      front_tuning.min_differential + front_tuning.differential_range * random.uniform();
  for (std::size_t i = 0; i < child.size(); ++i) {
    if (domain.axes()[i].ordered()) child[i] += share * (to[i] - from[i]);
  }
}

// One coordinate, by a little or a lot.
void mutate(const Domain& domain, Point& child, Random& random) {
  const std::size_t i = random.below(child.size());
  const Axis& axis = domain.axes()[i];
  const double scale = std::pow(front_tuning.min_mutation, random.uniform());
  const double step = scale * random.normal() / (axis.bounded() ? 1.5 : 4);
  if (!axis.ordered()) {
    child[i] = random.uniform();
  } else if (axis.discrete() && axis.snap(child[i] + step) == axis.snap(child[i])) {
    child[i] = axis.neighbour(axis.snap(child[i]), step < 0 ? -1 : 1);
  } else {
    child[i] += step;
  }
}

class Evolution final : public AdaptiveSearcher {
 public:
  explicit Evolution(const SearchSetup& setup) : AdaptiveSearcher(setup) {
    if (setup.domain.axes().size() <= front_tuning.max_warm_start_axes)
      warm_start_ = gp_front_search({setup.domain, setup.seed, front_tuning.warm_start_trials});
  }

  std::optional<Proposal> ask(const History& history, Random& random) override {
    const Domain& domain = history.domain();
    if (warm_start_ && std::ssize(history.samples()) < front_tuning.warm_start_trials)
      return warm_start_->ask(history, random);
    if (history.samples().size() <
        std::clamp<std::size_t>(budget_ / 20, 8, front_tuning.recent_parents))
      return initial_design_.ask(history, random);
    const std::vector<RankKey> parents = parents_of(history, random);
    // Each doubling of the rank is as likely, so steps come in every size.
    const auto pick = [&]() -> const Point& {
      const double rank = std::pow(static_cast<double>(parents.size() + 1), random.uniform()) - 1;
      return history[parents[std::min(static_cast<std::size_t>(rank), parents.size() - 1)].number]
          .point;
    };
    for (int tries = 0; parents.size() >= 4 && tries < 200; ++tries) {
      Point child = tries < 20 ? history[parents.front().number].point : pick();
      const double move = random.uniform();
      if (move < front_tuning.crossover_below) {
        simulated_binary_crossover(domain, child, pick(), random);
      } else if (move < front_tuning.differential_below) {
        const Point& to = pick();
        differential_mutation(domain, child, to, pick(), random);
      } else {
        mutate(domain, child, random);
      }
      while (random.uniform() < front_tuning.extra_mutation) mutate(domain, child, random);
      child = history.region().nearest(child);
      if (history.admits(child)) return Proposal{std::move(child)};
    }
    return initial_design_.ask(history, random);
  }

 private:
  std::unique_ptr<Searcher> warm_start_;
};

}  // namespace

std::unique_ptr<Searcher> evolution_search(const SearchSetup& setup) {
  return std::make_unique<Evolution>(setup);
}

}  // namespace chronofleet::detail
