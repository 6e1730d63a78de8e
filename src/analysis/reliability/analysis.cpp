#include "analysis/reliability/analysis.hpp"

#include <cmath>
#include <span>

#include "analysis/reliability/tuning.hpp"
#include "analysis/statistics/tuning.hpp"
#include "analysis/surrogates/matrices.hpp"
#include "numerics/sobol.hpp"

namespace chronofleet::detail {

namespace {

bool is_active(const DesignPointSearch& search) {
  return search.state == DesignPointSearch::State::active;
}

// The active searches, but only one of those that want the same runs.
DesignPointSearches distinct_searches(const DesignPointSearches& searches) {
  DesignPointSearches distinct;
  for (const DesignPointSearch& search : searches) {
    const auto same = [&search](const DesignPointSearch& other) {
      return other.centre == search.centre && other.spread == search.spread &&
             other.size == search.size;
    };
    if (is_active(search) && std::ranges::none_of(distinct, same)) distinct.push_back(search);
  }
  return distinct;
}

// A randomly turned set of orthogonal steps, again and again: the best design for a gradient.
std::vector<Vector> orthogonal_steps(Index dimensions, std::size_t count, Random& random) {
  std::vector<Vector> steps;
  while (steps.size() < count) {
    Vector step = Vector::NullaryExpr(dimensions, [&random] { return random.normal(); });
    for (const Vector& other :
         std::span(steps).last(steps.size() % static_cast<std::size_t>(dimensions)))
      step -= other.dot(step) / other.squaredNorm() * other;
    // Lengths differ, or curvature would pass for a constant.
    steps.emplace_back(std::sqrt(static_cast<double>(dimensions)) * (0.7 + 0.5 * random.uniform()) *
                       step.normalized());
  }
  return steps;
}

const Vector* nearest_failure(const ScoredRuns& runs) {
  const Vector* nearest = nullptr;
  for (const ScoredRun& run : runs.all) {
    if (run.fails() && (nearest == nullptr || run.scores.norm() < nearest->norm()))
      nearest = &run.scores;
  }
  return nearest;
}

}  // namespace

Table ReliabilityAnalysis::note_for(const Vector& scores) {
  return {{"scores", write_vector(scores)}};
}

bool ReliabilityAnalysis::between_rounds() const {
  return rounds_.empty() || runs_.all.size() >= rounds_.back().first + rounds_.back().size;
}

bool ReliabilityAnalysis::has_scouted() const {
  return std::ranges::any_of(rounds_, [](const Round& round) { return round.scouts > 0; });
}

std::optional<ReliabilityAnalysis::Request> ReliabilityAnalysis::ask() {
  const bool opens = between_rounds();
  if (runs_.all.size() >= setup_.budget || (opens && (running_ > 0 || finished())))
    return std::nullopt;
  const std::optional<Round> planned = opens ? std::optional(plan()) : std::nullopt;
  const Round& round = opens ? *planned : rounds_.back();
  if (opens || !points_ || points_->first != round.first)
    points_.emplace(round.first, points_of(round));
  const Vector& scores = points_->second.at(runs_.all.size() - round.first);
  Request request{scores, note_for(scores),
                  round.density      ? "sample"
                  : round.scouts > 0 ? "scout"
                                     : "search"};
  if (!opens) return request;
  List searches;
  for (const DesignPointSearch& search : round.searches) searches.emplace_back(search.to_table());
  request.note.set("round", Table{{"size", round.size},
                                  {"searches", std::move(searches)},
                                  {"density", round.density ? round.density->to_table() : Value()},
                                  {"scouts", round.scouts}});
  return request;
}

void ReliabilityAnalysis::started(const Table& note) {
  if (const Value* opened = note.find("round")) {
    const Table& stored = opened->table();
    Round& round =
        rounds_.emplace_back(Round{.first = runs_.all.size(),
                                   .size = static_cast<std::size_t>(stored.at("size").integer()),
                                   .scouts = stored.at("scouts").number()});
    for (const Value& search : stored.at("searches").list())
      round.searches.push_back(DesignPointSearch::read(search.table()));
    if (stored.at("density").is_table()) round.density.emplace(stored.at("density").table());
  }
  runs_.all.push_back({read_vector(note.at("scores"), dimensions())});
  ++running_;
}

void ReliabilityAnalysis::ended(std::size_t run, ScoredRun::State state,
                                std::vector<double> margins) {
  runs_.all.at(run).state = state;
  runs_.all[run].margins = std::move(margins);
  --running_;
  estimate_.reset();
}

ReliabilityAnalysis::Round ReliabilityAnalysis::plan() const {
  Round round{.first = runs_.all.size()};
  if (rounds_.empty()) {
    round.size = setup_.pilot > 0 ? setup_.pilot : reliability_tuning.pilot;
    round.density.emplace(std::vector<TailDensity::Gaussian>{{1, Vector::Zero(dimensions())}});
    return round;
  }
  round.searches = rounds_.back().searches;
  if (setup_.method == ReliabilityMethod::monte_carlo || !plan_locating(round))
    plan_sampling(round);
  return round;
}

bool ReliabilityAnalysis::plan_locating(Round& round) const {
  const auto& tuning = reliability_tuning;
  DesignPointSearches& searches = round.searches;
  advance_searches(searches, runs_);
  for (std::size_t limit = searches.size(); limit < setup_.limits; ++limit)
    searches.push_back(DesignPointSearch::from(limit, Vector::Zero(dimensions())));
  const double nearest = nearest_index(searches);
  const auto spent = static_cast<double>(round.first - rounds_.front().first);
  const double allowed =
      tuning.locating_share * static_cast<double>(setup_.budget - rounds_.front().first);
  const bool sampling = rounds_.size() > 1 && rounds_.back().density;
  const bool explores = setup_.method == ReliabilityMethod::automatic &&
                        estimate().chance.value < tuning.common &&
                        !(sampling && std::isfinite(nearest));
  if (explores && !has_scouted() &&
      (spent >= allowed / 2 || std::ranges::none_of(searches, is_active))) {
    round.scouts = std::isfinite(nearest) ? std::max(nearest, 2.0) : 4;
    round.size = std::min(tuning.scouts, setup_.budget / 8 + 1);
    return true;
  }
  if (explores && spent < allowed && std::ranges::none_of(searches, is_active))
    start_searches(searches, runs_);
  for (DesignPointSearch& search : searches) {
    if (spent < allowed || !is_active(search)) continue;
    search.state =
        search.centre.isZero(0) ? DesignPointSearch::State::lost : DesignPointSearch::State::stuck;
  }
  for (const DesignPointSearch& search : distinct_searches(searches)) round.size += search.size;
  return round.size > 0;
}

void ReliabilityAnalysis::plan_sampling(Round& round) const {
  const auto& tuning = reliability_tuning;
  const FailureEstimate& so_far = estimate();
  const Vector origin = Vector::Zero(dimensions());
  std::vector<TailDensity::Gaussian> gaussians{{1, origin}};
  const double nearest = nearest_index(round.searches);
  for (const DesignPointSearch& search : round.searches) {
    if (search.found() && search.index() > 0 && search.index() < nearest + tuning.negligible)
      gaussians.push_back({0.2 + std::min(normal_cdf(-search.index()) /
                                              normal_cdf(-std::min(nearest, tuning.furthest)),
                                          1.0),
                           search.centre});
  }
  // Wide ones, for failures that no design point accounts for, or to find any.
  const bool any_failed = std::ranges::any_of(runs_.all, &ScoredRun::fails);
  if (!std::isfinite(nearest) || !unexplained_failures(round.searches, runs_).empty()) {
    for (const double spread : {1.5, 2.2})
      gaussians.push_back({std::isfinite(nearest) ? 0.1 : 0.5, origin, spread});
  }
  // Its samples find a nearer failure for the next round, whatever the region's shape.
  if (const Vector* failed = nearest_failure(runs_); failed != nullptr && !std::isfinite(nearest))
    gaussians.push_back({1, *failed});
  double& plain = gaussians.front().share;
  plain = std::max({tuning.plain_share, 4 * so_far.chance.value, so_far.rejected > 0.002 ? 0.25 : 0,
                    any_failed ? 0 : 0.5});
  if (plain > 0.9 || nearest < 0.5 || (!any_failed && can_prove_by_counting()) ||
      setup_.method == ReliabilityMethod::monte_carlo)
    plain = 1;
  double sampled = 0;
  for (const Round& earlier : std::span(rounds_).subspan(1))
    sampled += earlier.density ? static_cast<double>(earlier.size) : 0;
  const double wanted =
      so_far.effective < tuning.least_to_fit
          ? (plain < 0.5 ? 0 : sampled)
          : 1.1 * sampled * (std::pow(so_far.precision / setup_.precision, 2) - 1);
  const std::size_t least = sampled > 0 && so_far.effective >= tuning.least_to_fit
                                ? tuning.least_round
                                : tuning.first_round;
  round.size = std::max(
      static_cast<std::size_t>(std::clamp(wanted, 0.0, std::min(sampled, 65536.0))) / 16 * 16,
      least);
  round.density = fit_tail_density(std::move(gaussians), so_far.failures);
}

std::vector<Vector> ReliabilityAnalysis::points_of(const Round& round) const {
  const auto& tuning = reliability_tuning;
  Random random(setup_.seed, static_cast<std::int64_t>(round.first));
  std::vector<Vector> points;
  if (round.density || round.scouts > 0) {
    Sobol sobol(setup_.stepped.size() + 1, random.bits());
    const double spread = round.scouts / tuning.scout_reach;
    const double bound = std::min(round.scouts + tuning.scout_bound, tuning.furthest);
    // Some stay closer in, for a narrow region that is nearer than the one that was found.
    const TailDensity wide({{0.25, Vector::Zero(dimensions()), std::max(spread / 2, 1.5)},
                            {0.75, Vector::Zero(dimensions()), spread}});
    // Folded back, since points that were all put on the bound would tie.
    const auto folded = [bound](double z) {
      return std::abs(z) <= bound ? z : std::copysign(bound - std::fmod(std::abs(z), 1.0), z);
    };
    while (points.size() < round.size) {
      const std::vector<double> unit = sobol.point(std::ssize(points));
      points.push_back(round.density ? round.density->draw(unit, random)
                                     : Vector(wide.draw(unit, random).unaryExpr(folded)));
    }
    return points;
  }
  for (const DesignPointSearch& search : distinct_searches(round.searches)) {
    Vector spreads(dimensions());
    for (Index i = 0; const bool stepped : setup_.stepped)
      spreads[i++] = std::max(search.spread, stepped ? tuning.stepped_spread : 0);
    points.push_back(search.centre);
    for (const Vector& step : orthogonal_steps(dimensions(), search.size - 1, random))
      points.emplace_back(search.centre + spreads.cwiseProduct(step));
  }
  return points;
}

FailureEstimate ReliabilityAnalysis::estimate(
    const std::function<bool(const ScoredRun&)>& fails) const {
  std::vector<SampledRuns> sampled;
  for (const Round& round : rounds_) {
    // Only up to the first that is still running, since slow runs may be the ones that fail.
    std::size_t count = 0;
    while (count < round.size && round.first + count < runs_.all.size() &&
           runs_.all[round.first + count].state != ScoredRun::State::pending)
      ++count;
    if (round.density && count > 0) sampled.push_back({&*round.density, round.first, count});
  }
  FailureEstimate found = estimate_failure(runs_, sampled, fails);
  found.chance.high = std::min(found.chance.high / (1 - unsearched()), 1.0);
  found.precision = (found.chance.high - found.chance.low) / 2 / found.chance.value;
  if (setup_.rows) allow_for_rows(*setup_.rows, found);
  return found;
}

const FailureEstimate& ReliabilityAnalysis::estimate() const {
  if (!estimate_) estimate_ = estimate(&ScoredRun::fails);
  return *estimate_;
}

double ReliabilityAnalysis::unsearched() const {
  const auto scouting =
      std::ranges::find_if(rounds_, [](const Round& round) { return round.scouts > 0; });
  if (scouting == rounds_.end() || !searches_discover(rounds_.back().searches)) return 0;
  const DesignPointSearches& searches = rounds_.back().searches;
  const std::size_t end = std::min(scouting->first + scouting->size, runs_.all.size());
  const ScoredRuns scouts{runs_.limits,
                          {runs_.all.begin() + static_cast<std::ptrdiff_t>(scouting->first),
                           runs_.all.begin() + static_cast<std::ptrdiff_t>(end)}};
  const auto failed = static_cast<double>(std::ranges::count_if(scouts.all, &ScoredRun::fails));
  const double share =
      static_cast<double>(unexplained_failures(searches, scouts).size()) / (failed + 0.5);
  // A curved boundary leaves a few outside every tangent.
  return share > reliability_tuning.stray_share ? share : 0;
}

bool ReliabilityAnalysis::can_prove_by_counting() const {
  const auto left = static_cast<double>(setup_.budget - runs_.all.size());
  const double high = estimate().chance.high;
  const double unseen = interval_tuning.unseen_events;
  return setup_.threshold && has_scouted() && high > *setup_.threshold &&
         unseen / (unseen / high + left) <= *setup_.threshold;
}

bool ReliabilityAnalysis::out_of_reach() const {
  // So few rows cannot show that the chance is below it.
  if (setup_.rows && setup_.threshold && *setup_.threshold * setup_.rows->effective < 3)
    return false;
  return has_scouted() && rounds_.back().density && running_ == 0 &&
         std::ranges::none_of(runs_.all, &ScoredRun::fails) && !can_prove_by_counting();
}

bool ReliabilityAnalysis::precise() const {
  const auto& tuning = reliability_tuning;
  const FailureEstimate& found = estimate();
  if (found.effective < tuning.least_to_stop) return false;
  const bool clear = setup_.threshold && (found.chance.high < *setup_.threshold ||
                                          found.chance.low > *setup_.threshold);
  return found.precision <= (clear ? tuning.rough_precision : setup_.precision);
}

bool ReliabilityAnalysis::finished() const {
  if (running_ > 0) return false;
  if (runs_.all.size() >= setup_.budget) return true;
  if (rounds_.empty() || !between_rounds() || !rounds_.back().density) return false;
  if (setup_.threshold) return precise() || out_of_reach();
  return rounds_.size() > 1 && precise();
}

std::vector<FailureRegion> ReliabilityAnalysis::regions() const {
  return failure_regions(runs_, rounds_.empty() ? DesignPointSearches() : rounds_.back().searches,
                         estimate());
}

}  // namespace chronofleet::detail
