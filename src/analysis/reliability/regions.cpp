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

// A column for each region: the failures' shares in the chance, or 0 for those of another region.
Matrix assign_failures(const ScoredRuns& runs, const std::vector<FailureRegion>& regions,
                       const FailureEstimate& estimate) {
  const Vector& weights = estimate.failures.weights;
  Matrix shares = Matrix::Zero(weights.size(), std::ssize(regions));
  for (Index i = 0; const std::size_t number : estimate.numbers) {
    const ScoredRun& run = runs.all[number];
    const auto depth = [&](const FailureRegion& region) {
      return std::pair(run.margin(region.limit, runs.limits).value_or(0) > 0,
                       region.tangent.normal.dot(run.scores) - region.tangent.index);
    };
    const auto nearest = std::ranges::max_element(regions, {}, depth);
    shares(i, nearest - regions.begin()) = depth(*nearest).first ? weights[i] / weights.sum() : 0;
    ++i;
  }
  return shares;
}

// In noise, a search may end on one face of a corner, far from any failure. The failures of a small
// chance crowd about their design point, unless they surround the origin, so they show where it is.
std::optional<Tangent> corrected(const Tangent& tangent, const FailureEstimate& estimate,
                                 const Vector& shares) {
  const Matrix& scores = estimate.failures.scores;
  const Vector mean = scores * shares / shares.sum();
  const double index = -normal_quantile(std::min(shares.sum() * estimate.chance.value, 0.5));
  const double noise = 2 * static_cast<double>(mean.size()) / effective_sample_size(shares);
  const double gap = reliability_tuning.widest_gap + 1 / index;
  if (mean.norm() < index - reliability_tuning.widest_gap ||
      (mean - tangent.design_point()).squaredNorm() <= gap * gap + noise)
    return std::nullopt;
  const Vector normal = mean.normalized();
  return Tangent{normal,
                 (shares.array() > 0).select(scores.transpose() * normal, HUGE_VAL).minCoeff()};
}

}  // namespace

std::vector<FailureRegion> failure_regions(const ScoredRuns& runs,
                                           const DesignPointSearches& searches,
                                           const FailureEstimate& estimate) {
  if (estimate.numbers.empty()) return {};
  std::vector<FailureRegion> found;
  std::vector<bool> exact;
  for (const DesignPointSearch& search : searches) {
    if (!search.found()) continue;
    const int refits = search.faces.size() > 1 ? 0 : 1;
    found.push_back(
        {search.limit, refitted(runs, search.limit, search.centre, search.sign, refits), 0});
    exact.push_back(search.state == DesignPointSearch::State::converged &&
                    search.spread == reliability_tuning.first_spread);
  }
  if (found.empty()) {
    Index nearest = 0;
    estimate.failures.scores.colwise().squaredNorm().minCoeff(&nearest);
    const ScoredRun& run = runs.all[estimate.numbers[static_cast<std::size_t>(nearest)]];
    const auto worst = std::ranges::max_element(run.margins) - run.margins.begin();
    const std::size_t limit = run.misses() ? static_cast<std::size_t>(worst) : runs.limits;
    found.push_back({limit, refitted(runs, limit, run.scores, 1, 3), 0});
    exact.push_back(false);
  }
  const Matrix shares = assign_failures(runs, found, estimate);
  std::vector<FailureRegion> regions;
  for (std::size_t k = 0; k < found.size(); ++k) {
    FailureRegion& region = found[k];
    const Vector own = shares.col(static_cast<Index>(k));
    region.share = own.sum();
    if (region.share < reliability_tuning.least_region) continue;
    if (!exact[k])
      region.tangent = corrected(region.tangent, estimate, own).value_or(region.tangent);
    const auto same = std::ranges::find_if(regions, [&region](const FailureRegion& other) {
      return other.limit == region.limit &&
             other.tangent.normal.dot(region.tangent.normal) > reliability_tuning.same_direction;
    });
    if (exact[k] || same == regions.end()) {
      regions.push_back(region);
    } else {
      same->share += region.share;
    }
  }
  std::ranges::stable_sort(regions, std::greater(), &FailureRegion::share);
  return regions;
}

}  // namespace chronofleet::detail
