#include "workflows/robust/chance.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/surrogates/matrices.hpp"

namespace chronofleet::detail {

namespace {

// As if no two limits were missed together. Infinite if none scatters.
double guessed_index(const std::vector<MarginLaw>& limits) {
  double least = HUGE_VAL;
  double chance = 0;
  for (const MarginLaw& law : limits) {
    if (law.slope == 0) continue;
    least = std::min(least, law.index());
    chance += normal_cdf(-law.index());
  }
  return chance < 1e-18 ? least : std::min(least, -normal_quantile(std::min(chance, 0.5)));
}

}  // namespace

std::vector<MarginLaw> ChanceConstraint::laws_of(const Ensemble& searched) const {
  std::vector<Index> complete;
  for (Index i = 0; const Ensemble::Member& member : searched.members) {
    if (!member.objectives.empty()) complete.push_back(i);
    ++i;
  }
  const Matrix scores = scores_(Eigen::placeholders::all, complete);
  std::vector<MarginLaw> laws(searched.margins().size());
  for (std::size_t limit = 0; limit < laws.size(); ++limit) {
    laws[limit] = MarginLaw::fit(
        scores, Vector::NullaryExpr(scores.cols(), [&](Index i) {
          return searched.members[static_cast<std::size_t>(complete[static_cast<std::size_t>(i)])]
              .margins[limit];
        }));
  }
  return laws;
}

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
  const double guessed = guessed_index(laws_of(searched));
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
  const std::vector<MarginLaw> limits = laws_of(searched);
  const double required = required_index(point);
  std::vector<double> all;
  all.reserve(limits.size() + 1);
  for (const MarginLaw& law : limits) all.push_back(law.at(required));
  all.push_back(std::clamp(required - guessed_index(limits), -far, far));
  const auto own = lessons_.find(design);
  if (own == lessons_.end()) return all;
  if (!own->second.confirmed) all.back() = std::max(all.back(), 1e-3);
  for (double& margin : all) margin = own->second.confirmed ? std::min(margin, 0.0) : margin;
  return all;
}

}  // namespace chronofleet::detail
