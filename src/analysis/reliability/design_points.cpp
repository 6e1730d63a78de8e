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

// A run is made at each centre.
std::optional<double> margin_at_centre(const DesignPointSearch& search, const ScoredRuns& runs) {
  const auto there = std::ranges::find_if(runs.all, [&search](const ScoredRun& run) {
    return (run.scores - search.centre).norm() < 1e-9;
  });
  return there != runs.all.end() ? there->margin(search.limit, runs.limits) : std::nullopt;
}

// Where failure needs several things at once, the plain iteration swings from one face to another.
// Kelley's (1960) cutting planes keep the earlier faces, as long as the runs bear them out. False
// if the new tangent stands alone.
bool step_to_corner(DesignPointSearch& search, const Tangent& tangent) {
  const auto& tuning = reliability_tuning;
  std::erase_if(search.faces, [&](const Tangent& face) {
    return face.normal.dot(tangent.normal) > tuning.same_direction ||
           face.margin_at(search.centre) + tuning.plane_slack * face.slope <
               tangent.margin_at(search.centre);
  });
  search.faces.push_back(tangent);
  const Vector corner = nearest_corner(search.faces);
  if (search.faces.size() == 1 || corner.norm() > tuning.furthest) {
    search.faces = {tangent};
    return false;
  }
  search.centre = corner;
  search.step = {};
  return true;
}

// True if it has just moved to a corner, and that lies on the boundary.
bool is_on_corner_faces(const DesignPointSearch& search, const ScoredRuns& runs) {
  const std::optional<double> margin = search.faces.size() > 1 && search.step.size() == 0
                                           ? margin_at_centre(search, runs)
                                           : std::nullopt;
  return margin &&
         std::abs(*margin) <= reliability_tuning.tolerance * search.centre.norm() *
                                  std::ranges::min(search.faces, {}, &Tangent::slope).slope;
}

// A steep kink can pass for a boundary, far from any failure.
bool brackets_boundary(const DesignPointSearch& search, const ScoredRuns& runs) {
  std::vector<std::pair<double, bool>> nearest;
  for (const ScoredRun& run : runs.all) {
    if (const auto margin = run.margin(search.limit, runs.limits))
      nearest.emplace_back((run.scores - search.centre).squaredNorm(), *margin > 0);
  }
  std::ranges::sort(nearest);
  nearest.resize(std::min(nearest.size(), 3 * search.size));
  const auto failed = std::ranges::count(nearest, true, &std::pair<double, bool>::second);
  return failed > 0 && failed < std::ssize(nearest);
}

void advance(DesignPointSearch& search, const ScoredRuns& runs, double nearest) {
  const auto& tuning = reliability_tuning;
  const std::optional<Tangent> tangent =
      fit_tangent(runs, search.limit, search.centre, search.signs_only);
  const bool is_sharp =
      tangent && tangent->index > 0 && !search.signs_only && tangent->turn <= tuning.clear_gradient;
  const bool last = ++search.iterations >= tuning.most_iterations;
  if (is_on_corner_faces(search, runs)) {
    // The runs about the tip straddle its faces. If they see only one, the others lie further in.
    if (last || !tangent || tangent->turn > tuning.clear_gradient / 10) {
      search.state = SearchState::converged;
    } else {
      search.centre += tuning.least_damping * (tangent->design_point() - search.centre);
      search.step = Vector::Zero(search.centre.size());
    }
    return;
  }
  if (!is_sharp) search.faces.clear();
  const bool brackets = brackets_boundary(search, runs);
  const SearchState given_up =
      search.centre.isZero(0) || !brackets ? SearchState::lost : SearchState::stuck;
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
  } else if (brackets && std::abs(tangent->index) <= reach && error <= tuning.usable_error &&
             step.norm() <= tuning.tolerance * distance + 1.5 * error &&
             (tangent->turn <= tuning.clear_gradient || search.spread == 1)) {
    search.centre += search.damping * step;
    search.state = SearchState::converged;
    search.faces.clear();
  } else if (is_sharp && step_to_corner(search, *tangent)) {
    if (last) search.state = given_up;
  } else {
    const bool stalls =
        search.iterations > 5 && search.step.size() > 0 && step.norm() > search.step.norm();
    if (tangent->turn > tuning.clear_gradient || error > tuning.usable_error || stalls)
      widen(search, false);
    take_step(search, step);
    if (last) search.state = given_up;
  }
}

bool is_alike(const Vector& a, const Vector& b) {
  return a.dot(b) > reliability_tuning.same_direction * a.norm() * b.norm();
}

bool is_explained(const DesignPointSearches& searches, const Vector& scores) {
  return std::ranges::any_of(searches, [&scores](const DesignPointSearch& search) {
    return search.found() && search.depth(scores) > -reliability_tuning.plane_slack;
  });
}

// Beyond a jump, a margin's slope says nothing of where the jump is. Such a search is dear, so one
// that finds nothing new is the last.
bool retry_by_signs(DesignPointSearches& searches) {
  const auto wasted = [](const DesignPointSearch& own) { return own.signs_only && !own.found(); };
  if (std::ranges::any_of(searches, wasted)) return false;
  for (const DesignPointSearch& search : searches) {
    const auto retries = [&search](const DesignPointSearch& own) {
      return own.signs_only && own.start == search.start;
    };
    if (search.found() || search.start.isZero(0) ||
        search.start.size() > reliability_tuning.most_for_signs ||
        is_explained(searches, search.start) || std::ranges::any_of(searches, retries))
      continue;
    DesignPointSearch again = DesignPointSearch::from(search.limit, search.start);
    again.signs_only = true;
    again.spread = 1;
    again.size *= 2;
    searches.push_back(std::move(again));
    return true;
  }
  return false;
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
  std::vector<Tangent> faces;
  for (const Value& face : table.contains("faces") ? table.at("faces").list() : List()) {
    const List& parts = face.list();
    faces.push_back({.normal = read_vector(parts.at(0)),
                     .index = parts.at(1).number(),
                     .slope = parts.at(2).number()});
  }
  return {static_cast<std::size_t>(table.at("limit").integer()),
          read_vector(table.at("start")),
          static_cast<State>(table.at("state").integer()),
          read_vector(table.at("centre")),
          table.at("spread").number(),
          static_cast<std::size_t>(table.at("size").integer()),
          static_cast<int>(table.at("iterations").integer()),
          read_vector(table.at("step")),
          table.at("damping").number(),
          table.at("sign").number(),
          table.at("signs_only").boolean(),
          std::move(faces)};
}

Table DesignPointSearch::to_table() const {
  List planes;
  for (const Tangent& face : faces)
    planes.emplace_back(List{write_vector(face.normal), face.index, face.slope});
  return {{"limit", limit},
          {"start", write_vector(start)},
          {"state", static_cast<int>(state)},
          {"centre", write_vector(centre)},
          {"spread", spread},
          {"size", size},
          {"iterations", iterations},
          {"step", write_vector(step)},
          {"damping", damping},
          {"sign", sign},
          {"signs_only", signs_only},
          {"faces", std::move(planes)}};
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
    if (run.fails() && !is_explained(searches, run.scores)) numbers.push_back(i);
    ++i;
  }
  std::ranges::stable_sort(numbers, {}, [&runs](std::size_t i) {
    return std::pair(!runs.all[i].misses(), runs.all[i].scores.squaredNorm());
  });
  return numbers;
}

bool searches_discover(const DesignPointSearches& searches) {
  int balance = 0;
  for (const DesignPointSearch& search : searches)
    balance += search.start.isZero(0) ? 0 : search.found() ? 1 : -1;
  return balance > 0;
}

void start_searches(DesignPointSearches& searches, const ScoredRuns& runs) {
  if (searches.empty() || searches.size() >= runs.limits + reliability_tuning.most_searches) return;
  if (retry_by_signs(searches)) return;
  const auto fruitless = std::ranges::count_if(searches, [](const DesignPointSearch& search) {
    return !search.start.isZero(0) && search.state != SearchState::converged;
  });
  const auto fruitful =
      std::ranges::count(searches, SearchState::converged, &DesignPointSearch::state);
  if (fruitless >= std::max(searches_at_once(searches[0].start.size()), fruitful)) return;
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
}

}  // namespace chronofleet::detail
