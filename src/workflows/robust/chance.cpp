#include "workflows/robust/chance.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/surrogates/matrices.hpp"
#include "numerics/rounding.hpp"

namespace chronofleet::detail {

namespace {

struct MarginScatter {
  double mean = 0;
  double deviation = 0;
};

std::vector<MarginScatter> scatter_of_margins(const Ensemble& ensemble) {
  std::vector<MarginScatter> all(ensemble.margins().size());
  for (std::size_t limit = 0; limit < all.size(); ++limit) {
    std::vector<double> margins;
    for (const Ensemble::Member& member : ensemble.members) {
      if (!member.objectives.empty()) margins.push_back(member.margins[limit]);
    }
    const Vector own = as_vector(margins);
    all[limit] = equal_but_for_rounding(own) ? MarginScatter{own.maxCoeff()}
                                             : MarginScatter{own.mean(), spread_of(own)};
  }
  return all;
}

// As if the margins were normal, and no two limits were missed together. Infinite if none scatters.
double guessed_index(const std::vector<MarginScatter>& limits) {
  double least = HUGE_VAL;
  double chance = 0;
  for (const auto& [mean, deviation] : limits) {
    if (deviation == 0) continue;
    least = std::min(least, -mean / deviation);
    chance += normal_cdf(mean / deviation);
  }
  return chance < 1e-18 ? least : std::min(least, -normal_quantile(std::min(chance, 0.5)));
}

}  // namespace

bool ChanceConstraint::confirms(const ReliabilityAnalysis& analysis) const {
  constexpr double fewest = 10;
  const FailureEstimate& found = analysis.estimate();
  return analysis.out_of_reach() ||
         (found.chance.high <= allowed_ &&
          (found.effective >= fewest || found.chance.high <= allowed_ / 3));
}

void ChanceConstraint::learn(std::size_t design, const Point& point, const Ensemble& searched,
                             const ReliabilityAnalysis& analysis, bool last_try) {
  const FailureEstimate& found = analysis.estimate();
  const double guessed = guessed_index(scatter_of_margins(searched));
  const bool tells = std::isfinite(guessed) && found.chance.value > 0 && found.chance.value < 1;
  // With nothing in reach, the design is far safer than it need be.
  const double index = tells ? -normal_quantile(found.chance.value)
                       : std::isfinite(guessed) && analysis.out_of_reach()
                           ? 2 - normal_quantile(allowed_)
                           : NAN;
  lessons_[design] = {point, guessed, index, confirms(analysis)};
  if (tells && !analysis.precise())
    safety_ = std::clamp(1.05 * found.chance.high / found.chance.value, safety_, 4.0);
  if (last_try) safety_ *= 1.25;
}

double ChanceConstraint::required_index(const Point& point) const {
  const double aim = -normal_quantile(allowed_ / safety_);
  std::vector<const Lesson*> known;
  for (const auto& entry : lessons_) {
    if (!std::isnan(entry.second.found)) known.push_back(&entry.second);
  }
  if (known.empty()) return aim;
  // A long tail gains less from a wider margin than a normal one.
  double slope = 1;
  const auto [lowest, highest] = std::ranges::minmax(known, {}, &Lesson::guessed);
  if (const double rise = highest->guessed - lowest->guessed; rise > 0.15)
    slope = std::clamp((highest->found - lowest->found) / rise, 0.3, 2.0);
  double sum = 0;
  double total = 0;
  for (const Lesson* lesson : known) {
    // Those that are near count most: in the design, and to the aim.
    const double weight = 1 / ((as_vector(lesson->point) - as_vector(point)).squaredNorm() + 0.01) /
                          (std::pow(aim - lesson->found, 2) + 0.003);
    sum += weight * (lesson->guessed + (aim - lesson->found) / slope);
    total += weight;
  }
  return sum / total;
}

std::vector<double> ChanceConstraint::margins(std::size_t design, const Point& point,
                                              const Ensemble& searched) const {
  constexpr double far = 4;
  const std::vector<MarginScatter> limits = scatter_of_margins(searched);
  const double required = required_index(point);
  std::vector<double> all;
  all.reserve(limits.size() + 1);
  for (const auto& [mean, deviation] : limits) all.push_back(mean + required * deviation);
  all.push_back(std::clamp(required - guessed_index(limits), -far, far));
  const auto own = lessons_.find(design);
  if (own == lessons_.end()) return all;
  if (!own->second.confirmed) all.back() = std::max(all.back(), 1e-3);
  for (double& margin : all) margin = own->second.confirmed ? std::min(margin, 0.0) : margin;
  return all;
}

}  // namespace chronofleet::detail
