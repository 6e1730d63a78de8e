#include "analysis/reliability/regions.hpp"

#include <cmath>

#include "analysis/reliability/tuning.hpp"
#include "numerics/resampling.hpp"

namespace chronofleet::detail {

namespace {

// Later runs may give a noisy limit a surer tangent.
Tangent refitted(const ScoredRuns& runs, std::size_t limit, const Vector& point, double sign,
                 int refits) {
  Tangent tangent{sign * point.normalized(), sign * point.norm()};
  for (int i = 0; i < refits; ++i) {
    const auto better = fit_tangent(runs, limit, tangent.design_point());
    if (!better || better->turn > reliability_tuning.no_gradient / 2 ||
        (refits == 1 && better->turn < reliability_tuning.clear_gradient / 3 && !point.isZero(0)))
      break;
    if ((better->design_point() - point).norm() < std::max(1.0, point.norm())) tangent = *better;
  }
  return tangent;
}

struct Suspect {
  FailureRegion region;
  // Its search converged on sharp tangents, and perhaps at a corner.
  bool is_sharp = false;
  bool at_corner = false;
};

std::vector<Suspect> suspects_of(const ScoredRuns& runs, const DesignPointSearches& searches,
                                 const FailureEstimate& estimate) {
  std::vector<Suspect> found;
  for (const DesignPointSearch& search : searches) {
    if (!search.found()) continue;
    const bool at_corner = search.faces.size() > 1;
    found.push_back(
        {{search.limit, refitted(runs, search.limit, search.centre, search.sign, at_corner ? 0 : 1),
          0},
         search.state == DesignPointSearch::State::converged &&
             (at_corner || search.spread == reliability_tuning.first_spread),
         at_corner});
  }
  if (!found.empty()) return found;
  Index nearest = 0;
  estimate.failures.scores.colwise().squaredNorm().minCoeff(&nearest);
  const ScoredRun& run = runs.all[estimate.numbers[static_cast<std::size_t>(nearest)]];
  const auto worst = std::ranges::max_element(run.margins) - run.margins.begin();
  const std::size_t limit = run.misses() ? static_cast<std::size_t>(worst) : runs.limits;
  return {{{limit, refitted(runs, limit, run.scores, 1, 3), 0}}};
}

// A column for each region: the failures' shares in the chance, or 0 for those of another region.
Matrix assign_failures(const ScoredRuns& runs, const std::vector<Suspect>& regions,
                       const FailureEstimate& estimate) {
  const Vector& weights = estimate.failures.weights;
  Matrix shares = Matrix::Zero(weights.size(), std::ssize(regions));
  for (Index i = 0; const std::size_t number : estimate.numbers) {
    const ScoredRun& run = runs.all[number];
    const auto claim = [&](const Suspect& suspect) {
      const auto& [limit, tangent, share] = suspect.region;
      const double depth = tangent.normal.dot(run.scores) - tangent.index;
      return std::tuple(run.margin(limit, runs.limits).value_or(0) > 0,
                        suspect.is_sharp && depth > 0, depth);
    };
    const auto nearest = std::ranges::max_element(regions, {}, claim);
    shares(i, nearest - regions.begin()) =
        std::get<0>(claim(*nearest)) ? weights[i] / weights.sum() : 0;
    ++i;
  }
  return shares;
}

// In noise or at a corner, a search may end some way from the design point. The failures that are
// nearest to the origin crowd about it, unless they lie all round.
Vector borne_out(const Vector& point, const Matrix& scores, const Vector& shares) {
  const auto& tuning = reliability_tuning;
  std::vector<Index> order;
  for (Index i = 0; i < shares.size(); ++i) {
    if (shares[i] > 0) order.push_back(i);
  }
  std::ranges::sort(order, {}, [&scores](Index i) { return scores.col(i).squaredNorm(); });
  Vector weights = Vector::Zero(shares.size());
  for (double left = tuning.nearest_share * shares.sum(); const Index i : order) {
    if (left > 0) weights[i] = shares[i];
    left -= shares[i];
  }
  weights /= weights.sum();
  const auto distances = [&scores](const Vector& from) {
    return Vector((scores.colwise() - from).colwise().squaredNorm());
  };
  // A failure is about a unit off in each direction that does not matter.
  const auto size = static_cast<double>(point.size());
  Vector centre = scores * weights;
  const double scatter = distances(centre).dot(weights);
  if (scatter > size) {
    const bool is_beside =
        (shares.array() > 0).select(distances(point), HUGE_VAL).minCoeff() < 2 * size - 1.75;
    const Vector nearest = scores.col(order.front());
    return is_beside && point.norm() < nearest.norm() + tuning.widest_gap / 2 ? point : nearest;
  }
  const double noise = 2 * scatter / effective_sample_size(weights);
  return (centre - point).squaredNorm() > tuning.widest_gap * tuning.widest_gap + noise ? centre
                                                                                        : point;
}

}  // namespace

std::vector<FailureRegion> failure_regions(const ScoredRuns& runs,
                                           const DesignPointSearches& searches,
                                           const FailureEstimate& estimate) {
  if (estimate.numbers.empty()) return {};
  std::vector<Suspect> found = suspects_of(runs, searches, estimate);
  const Matrix shares = assign_failures(runs, found, estimate);
  for (Index k = 0; auto& [region, is_sharp, at_corner] : found) {
    const Vector own = shares.col(k++);
    region.share = own.sum();
    if ((is_sharp && !at_corner) || region.share == 0 || region.tangent.index <= 0) continue;
    const Vector point = borne_out(region.tangent.design_point(), estimate.failures.scores, own);
    region.tangent = {point.normalized(), point.norm()};
  }
  std::erase_if(
      found, [](const Suspect& own) { return own.region.share < reliability_tuning.least_region; });
  std::ranges::stable_sort(found, {}, [](const Suspect& own) { return own.region.tangent.index; });
  std::vector<FailureRegion> regions;
  for (const auto& [region, is_sharp, at_corner] : found) {
    const auto same = std::ranges::find_if(regions, [&region](const FailureRegion& nearer) {
      return nearer.limit == region.limit &&
             nearer.tangent.normal.dot(region.tangent.normal) > reliability_tuning.same_direction;
    });
    if ((is_sharp && !at_corner) || same == regions.end()) {
      regions.push_back(region);
    } else {
      same->share += region.share;
    }
  }
  std::ranges::stable_sort(regions, std::greater(), &FailureRegion::share);
  return regions;
}

}  // namespace chronofleet::detail
