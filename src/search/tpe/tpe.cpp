#include "search/tpe/tpe.hpp"

#include <algorithm>
#include <cmath>

#include "search/initial_design.hpp"
#include "search/multi_objective/scalarisation.hpp"
#include "search/rank_key.hpp"
#include "search/tpe/parzen.hpp"
#include "search/tpe/tuning.hpp"

namespace chronofleet::detail {
namespace {

using Tier = RankKey::Tier;

bool informative(const RankKey& entry) { return entry.tier < Tier::failed; }

Matrix points_of(const History& history, std::span<const RankKey> group) {
  Matrix points(std::ssize(group), static_cast<Index>(history.domain().dimensions()));
  for (Index i = 0; const RankKey& entry : group)
    points.row(i++) = as_vector(history[entry.number].point);
  return points;
}

// Until enough trials have run to their end, those that got far enough compete at one step.
void rank_by_reports(const History& history, std::size_t enough, std::vector<RankKey>& all) {
  const auto& samples = history.samples();
  const auto counts = [](const Sample& sample) {
    return !sample.curve.empty() && sample.state != Sample::State::failed && sample.meets_limits();
  };
  std::vector<double> steps;
  for (const Sample& sample : samples) {
    if (counts(sample)) steps.push_back(sample.curve.back().first);
  }
  const auto ended = std::ranges::count(all, Tier::within_limits, &RankKey::tier);
  if (std::cmp_greater_equal(ended, enough) || steps.size() < enough) return;
  std::ranges::sort(steps, std::greater());
  for (RankKey& entry : all) {
    const Sample& sample = samples[entry.number];
    const auto report = counts(sample) ? sample.report_at(steps[enough - 1]) : std::nullopt;
    if (report) entry = {Tier::within_limits, 0, clamp_finite(*report), entry.number};
  }
}

class Tpe final : public AdaptiveSearcher {
 public:
  Tpe(const SearchSetup& setup, bool by_reports)
      : AdaptiveSearcher(setup), domain_(setup.domain), by_reports_(by_reports) {}

  std::optional<Proposal> ask(const History& history, Random& random) override {
    std::vector<RankKey> all = rank_keys(history);
    if (by_reports_) rank_by_reports(history, domain_.dimensions() + 3, all);
    const auto known = static_cast<double>(std::ranges::count_if(all, informative));
    if (all.size() < std::clamp<std::size_t>(budget_ / tpe_tuning.budget_per_initial,
                                             tpe_tuning.min_initial, tpe_tuning.max_initial) ||
        known < 3 || (by_reports_ && random.uniform() < tpe_tuning.random_share)) {
      return initial_design_.ask(history, random);
    }

    if (!history.front().empty()) rank_by_dominance(history, random, all);

    // Failed and pending samples are among the rest, which steers the search away from them.
    const auto count = static_cast<Index>(
        std::min({std::ceil(tpe_tuning.good_share * known) + 1, tpe_tuning.max_good, known}));
    std::ranges::partial_sort(all, all.begin() + count);
    const auto best = std::span(all).first(static_cast<std::size_t>(count));
    const auto rest = std::span(all).subspan(best.size());
    const Matrix centres = points_of(history, best);
    Vector weights = Eigen::ArrayXd::LinSpaced(count, 1, 1 / static_cast<double>(count)).cube();
    weights *= static_cast<double>(count) / weights.sum();
    const Vector widths = bandwidths(centres, weights, known);
    const Parzen good(domain_, centres, weights, widths);
    const Parzen bad(domain_, points_of(history, rest), Vector::Ones(std::ssize(rest)), widths);

    std::optional<Point> choice;
    double highest = -HUGE_VAL;
    for (int draws = 0, scored = 0; draws < tpe_tuning.max_draws && scored < tpe_tuning.candidates;
         ++draws) {
      Point point = good.draw(random);
      // Moving every draw would crowd the edges of a region that is easy to hit.
      if (draws > 4 * (scored + 1)) point = history.region().nearest(point);
      if (!domain_.feasible(point)) continue;
      const double ratio = good.log_density(point) - bad.log_density(point);
      if (ratio > highest && history.admits(point)) {
        highest = ratio;
        choice = std::move(point);
      }
      scored += choice ? 1 : 0;
    }
    return choice ? Proposal{std::move(*choice)} : initial_design_.ask(history, random);
  }

 private:
  // As wide as the good points are spread, but with a floor that sinks only slowly, since a few
  // points close together say little.
  [[nodiscard]] Vector bandwidths(const Matrix& centres, const Vector& weights,
                                  double known) const {
    const Vector shares = weights / weights.sum();
    const double floor = tpe_tuning.bandwidth_floor / std::sqrt(known);
    Vector widths(centres.cols());
    for (Index j = 0; const Axis& axis : domain_.axes()) {
      const Vector offsets = centres.col(j).array() - shares.dot(centres.col(j));
      double width =
          std::max(tpe_tuning.bandwidth_factor * std::sqrt(shares.dot(offsets.cwiseAbs2())),
                   floor * (axis.bounded() ? 1 : 0.5));
      if (!axis.ordered()) {
        width = std::min(tpe_tuning.max_category_noise, 2 / std::sqrt(known));
      } else if (axis.discrete()) {
        const double x = centres(0, j);
        width = std::max(
            width, tpe_tuning.discrete_bandwidth * (axis.neighbour(x, 1) - axis.neighbour(x, -1)));
      }
      widths(j++) = width;
    }
    return widths;
  }

  const Domain& domain_;
  bool by_reports_;
};

}  // namespace

std::unique_ptr<Searcher> tpe_search(const SearchSetup& setup) {
  return std::make_unique<Tpe>(setup, false);
}

std::unique_ptr<Searcher> bohb_search(const SearchSetup& setup) {
  return std::make_unique<Tpe>(setup, true);
}

}  // namespace chronofleet::detail
