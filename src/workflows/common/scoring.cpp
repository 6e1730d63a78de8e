#include "workflows/common/scoring.hpp"

#include <cmath>

#include "core/interruption.hpp"

namespace chronofleet::detail {

Scoring::Scoring(const Recordings& recordings, Rule rule, const Domain& domain)
    : rule_(rule),
      domain_(domain),
      whole_(recordings, {}, rule, domain),
      plain_(std::make_shared<const Misfit>(whole_)),
      misfit_(plain_) {}

double Scoring::own_objective(const std::vector<const Screening*>& screenings,
                              const Point& at) const {
  Treatments treatments;
  std::vector<double> squares;
  for (const Screening* screening : screenings) {
    treatments.push_back(screening->treatments);
    std::ranges::copy(screening->comparison.losses, std::back_inserter(squares));
  }
  const double of_data = treatments == plain_->treatments()
                             ? plain_->objective_of_squares(squares)
                             : Misfit(whole_.recordings(), std::move(treatments), rule_, domain_)
                                   .objective_of_squares(squares);
  return of_data + as_vector(whole_.prior_residuals(at)).squaredNorm() / 2;
}

Misfit::Residuals Scoring::add(std::int64_t point, Point at, std::vector<Member> members) {
  std::vector<const Screening*> screenings;
  Treatments treatments;
  std::vector<double> charged;
  for (const auto& [outputs, screening] : members) {
    screenings.push_back(&screening);
    treatments.push_back(screening.treatments);
    charged.insert(charged.end(), screening.charged_squares.begin(),
                   screening.charged_squares.end());
  }
  Scored& scored = points_[point];
  scored.own_objective = own_objective(screenings, at);
  scored.at = std::move(at);
  for (const Screening* screening : screenings) {
    scored.own_shifts.push_back(screening->comparison.shift);
    scored.rival_shifts.push_back(screening->rival_shift.value_or(screening->comparison.shift));
  }
  if (const double objective = whole_.objective_of_squares(charged);
      !pilot_ || std::pair(objective, point) < std::pair(pilot_objective_, *pilot_)) {
    pilot_ = point;
    pilot_objective_ = objective;
    if (treatments != plain_->treatments()) {
      misfit_ = plain_ =
          std::make_shared<const Misfit>(whole_.recordings(), treatments, rule_, domain_);
      ++epoch_;
    }
  }
  Comparisons comparisons;
  for (std::size_t r = 0; auto& [outputs, screening] : members) {
    const std::vector<Treatment>& current = misfit_->treatments()[r];
    // A shift is sought again, as `score_again` does, or its last digits would depend on the order.
    comparisons.push_back(current == screening.treatments && !whole_.recordings()[r]->fits_shift()
                              ? std::move(screening.comparison)
                              : detail::compare(*whole_.recordings()[r], current, outputs,
                                                screening.comparison.shift));
    ++r;
  }
  return record(scored, std::move(comparisons));
}

Misfit::Residuals Scoring::record(Scored& scored, Comparisons comparisons) const {
  Misfit::Residuals residuals = misfit_->residuals(comparisons, scored.at);
  std::vector<double> squares;
  for (Comparison& comparison : comparisons) {
    for (const Vector& misses : comparison.misses) squares.push_back(misses.squaredNorm());
    comparison = {comparison.shift, std::move(comparison.offsets)};
  }
  scored.variances = misfit_->variances(squares);
  scored.comparisons = std::move(comparisons);
  scored.epoch = epoch_;
  return std::isfinite(misfit_->objective(residuals)) ? residuals : Misfit::Residuals();
}

Comparisons Scoring::compare(const Misfit& misfit, std::int64_t point, const ReadOutputs& read,
                             Shifts shifts) const {
  const Scored& scored = points_.at(point);
  const Recordings& recordings = misfit.recordings();
  Comparisons comparisons;
  for (std::size_t r = 0; r < recordings.size(); ++r) {
    check_interruption();
    comparisons.push_back(
        detail::compare(*recordings[r], misfit.treatments()[r],
                        read(point * std::ssize(recordings) + std::ssize(comparisons)),
                        (shifts == Shifts::best ? scored.own_shifts : scored.rival_shifts)[r]));
  }
  return comparisons;
}

void Scoring::score_again(const ReadOutputs& read, const Visit& visit) {
  if (caught_up_at_ == epoch_) return;
  for (auto& [point, scored] : points_) {
    if (scored.epoch != epoch_) visit(point, record(scored, compare(*misfit_, point, read)));
  }
  caught_up_at_ = epoch_;
}

void Scoring::weigh(Treatments treatments) {
  if (treatments == misfit_->treatments()) return;
  misfit_ =
      std::make_shared<const Misfit>(whole_.recordings(), std::move(treatments), rule_, domain_);
  ++epoch_;
}

}  // namespace chronofleet::detail
