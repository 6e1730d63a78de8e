#include "analysis/reliability/design_points.hpp"

#include <cmath>

#include "analysis/reliability/tuning.hpp"
#include "analysis/surrogates/matrices.hpp"

namespace chronofleet::detail {

namespace {

using SearchState = DesignPointSearch::State;

// A search in many dimensions is dear.
std::ptrdiff_t searches_at_once(Index dimensions) { return dimensions <= 10 ? 4 : 2; }

// For a clearer gradient. False if no more can be done.
bool widen(DesignPointSearch& search, bool fully) {
  if (search.spread < 1) {
    search.spread = fully ? 1 : std::min(search.spread * reliability_tuning.widening, 1.0);
    return true;
  }
  if (search.size >= std::max<std::size_t>(2 * runs_for_tangent(search.centre.size()), 32))
    return false;
  search.size *= 2;
  return true;
}

// Irons and Tuck's (1969) relaxation, since the plain iteration swings about a convex region.
void take_step(DesignPointSearch& search, const Vector& step) {
  if (search.iterations > 2 && search.step.size() > 0 && step != search.step) {
    const Vector change = step - search.step;
    search.damping = std::clamp(-search.damping * search.step.dot(change) / change.squaredNorm(),
                                reliability_tuning.least_damping, 1.0);
  }
  search.centre += search.damping * step;
  search.step = step;
}

void advance(DesignPointSearch& search, const ScoredRuns& runs, double nearest) {
  const auto& tuning = reliability_tuning;
  const std::optional<Tangent> tangent = fit_tangent(runs, search.limit, search.centre);
  const SearchState given_up = search.centre.isZero(0) ? SearchState::lost : SearchState::stuck;
  const bool last = ++search.iterations >= tuning.most_iterations;
  if (!tangent || tangent->turn > tuning.no_gradient) {
    if (last || (!tangent && search.spread == 1) || !widen(search, true)) search.state = given_up;
    return;
  }
  const double reach = std::min(search.centre.norm() + tuning.longest_step, tuning.furthest);
  const Vector step = std::clamp(tangent->index, -reach, reach) * tangent->normal - search.centre;
  const double distance = std::max(std::abs(tangent->index), 1.0);
  const double error = std::hypot(tangent->turn * distance, tangent->shift);
  search.sign = tangent->index < 0 ? -1 : 1;
  // A limit that is far off where we stand at the nearest failure's distance can be left.
  const double too_far = std::min(std::max(nearest, 1.0) + tuning.negligible, tuning.furthest);
  if (std::abs(tangent->index) > too_far && !search.step.isZero(0) &&
      search.centre.norm() > 0.99 * too_far && step.dot(search.centre) > -0.5 * too_far) {
    search.state = SearchState::lost;
  } else if (std::abs(tangent->index) <= reach && error <= tuning.usable_error &&
             step.norm() <= tuning.tolerance * distance + 1.5 * error &&
             (tangent->turn <= tuning.clear_gradient || search.spread == 1)) {
    search.centre += search.damping * step;
    search.state = SearchState::converged;
  } else {
    const bool stalls =
        search.iterations > 5 && search.step.size() > 0 && step.norm() > search.step.norm();
    if (tangent->turn > tuning.clear_gradient || error > tuning.usable_error || stalls)
      widen(search, false);
    take_step(search, step);
    if (last) search.state = SearchState::stuck;
  }
}

bool is_alike(const Vector& a, const Vector& b) {
  return a.dot(b) > reliability_tuning.same_direction * a.norm() * b.norm();
}

}  // namespace

DesignPointSearch DesignPointSearch::from(std::size_t limit, const Vector& start) {
  return {.limit = limit,
          .start = start,
          .centre = start,
          .spread = reliability_tuning.first_spread,
          .size = runs_for_tangent(start.size())};
}

DesignPointSearch DesignPointSearch::read(const Table& table) {
  return {static_cast<std::size_t>(table.at("limit").integer()),
          read_vector(table.at("start")),
          static_cast<State>(table.at("state").integer()),
          read_vector(table.at("centre")),
          table.at("spread").number(),
          static_cast<std::size_t>(table.at("size").integer()),
          static_cast<int>(table.at("iterations").integer()),
          read_vector(table.at("step")),
          table.at("damping").number(),
          table.at("sign").number()};
}

Table DesignPointSearch::to_table() const {
  return {{"limit", limit},
          {"start", write_vector(start)},
          {"state", static_cast<int>(state)},
          {"centre", write_vector(centre)},
          {"spread", spread},
          {"size", size},
          {"iterations", iterations},
          {"step", write_vector(step)},
          {"damping", damping},
          {"sign", sign}};
}

double nearest_index(const DesignPointSearches& searches) {
  double least = HUGE_VAL;
  for (const DesignPointSearch& search : searches) {
    if (search.state == SearchState::converged) least = std::min(least, search.index());
  }
  return least;
}

void advance_searches(DesignPointSearches& searches, const ScoredRuns& runs) {
  for (DesignPointSearch& search : searches) {
    if (search.state != SearchState::active) continue;
    advance(search, runs, nearest_index(searches));
    const auto is_there = [&search](const DesignPointSearch& other) {
      const bool leads =
          other.state == SearchState::converged ||
          (&other < &search && (other.found() || other.state == SearchState::active));
      return &other != &search && leads && other.limit == search.limit &&
             (other.centre - search.centre).norm() < 0.25 * std::max(other.centre.norm(), 1.0);
    };
    if (std::ranges::any_of(searches, is_there)) search.state = SearchState::repeated;
  }
}

std::vector<std::size_t> unexplained_failures(const DesignPointSearches& searches,
                                              const ScoredRuns& runs) {
  std::vector<std::size_t> numbers;
  for (std::size_t i = 0; const ScoredRun& run : runs.all) {
    const auto explains = [&run](const DesignPointSearch& search) {
      return search.found() && search.depth(run.scores) > -reliability_tuning.plane_slack;
    };
    if (run.fails() && std::ranges::none_of(searches, explains)) numbers.push_back(i);
    ++i;
  }
  std::ranges::stable_sort(numbers, {}, [&runs](std::size_t i) {
    return std::pair(!runs.all[i].misses(), runs.all[i].scores.squaredNorm());
  });
  return numbers;
}

bool searches_repeat(const DesignPointSearches& searches) {
  const auto fruitless = std::ranges::count_if(searches, [](const DesignPointSearch& search) {
    return !search.start.isZero(0) && search.state != SearchState::converged;
  });
  const auto fruitful =
      std::ranges::count(searches, SearchState::converged, &DesignPointSearch::state);
  return !searches.empty() &&
         fruitless >= std::max(searches_at_once(searches[0].start.size()), fruitful);
}

bool start_searches(DesignPointSearches& searches, const ScoredRuns& runs) {
  if (searches_repeat(searches) ||
      searches.size() >= runs.limits + reliability_tuning.most_searches)
    return false;
  const std::ptrdiff_t before = std::ssize(searches);
  for (const std::size_t number : unexplained_failures(searches, runs)) {
    const ScoredRun& run = runs.all[number];
    const auto tried = [&run](const DesignPointSearch& search) {
      return is_alike(search.start, run.scores);
    };
    if (std::ranges::any_of(searches, tried)) continue;
    const auto missed = std::ranges::find_if(run.margins, [](double margin) { return margin > 0; });
    const auto limit = static_cast<std::size_t>(missed - run.margins.begin());
    searches.push_back(DesignPointSearch::from(run.misses() ? limit : runs.limits, run.scores));
    if (2 * (std::ssize(searches) - before) >= searches_at_once(run.scores.size())) break;
  }
  return std::ssize(searches) > before;
}

}  // namespace chronofleet::detail
