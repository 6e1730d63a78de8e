#include "workflows/robust/designs.hpp"

#include <cmath>

namespace chronofleet::detail {

RobustDesigns::RobustDesigns(History& history, std::vector<double> signs,
                             std::optional<ChanceConstraint> chance)
    : history_(history), signs_(std::move(signs)), chance_(std::move(chance)) {}

std::vector<double> RobustDesigns::costs(std::size_t design) const {
  std::vector<double> own = all_[design].searched.metrics;
  std::ranges::transform(own, signs_, own.begin(), std::multiplies());
  return own;
}

// Failing more often than another design is like breaking a limit. Failing as often is not, or
// one condition that no design survives would leave nothing to optimise.
void RobustDesigns::set_margins(std::size_t design) {
  const Ensemble& ensemble = all_[design].searched;
  std::vector<double> margins =
      chance_ ? chance_->margins(design, history_[design].point, ensemble) : ensemble.margins();
  margins.push_back(static_cast<double>(ensemble.failed() - *fewest_failed_) - 0.5);
  history_.set_margins(design, std::move(margins));
}

void RobustDesigns::set_all_margins() {
  for (std::size_t design = 0; design < all_.size(); ++design) {
    if (history_[design].usable()) set_margins(design);
  }
  history_.find_best();
}

void RobustDesigns::rank(std::size_t design) {
  ++ended_;
  const Ensemble& ensemble = all_[design].searched;
  if (ensemble.metrics.empty()) return history_.fail(design);
  if (!fewest_failed_ || ensemble.failed() < *fewest_failed_) {
    fewest_failed_ = ensemble.failed();
    set_all_margins();
  }
  set_margins(design);
  if (signs_.size() > 1) return history_.complete_with_several(design, costs(design));
  history_.complete(design, costs(design).front());
}

void RobustDesigns::judge(std::size_t design, bool last_try) {
  RobustDesign& own = all_[design];
  if (!history_[design].usable()) return;  // Its runs were of an earlier model.
  own.confirmed = chance_->confirms(*own.analysis);
  chance_->learn(design, history_[design].point, own.searched, *own.analysis,
                 last_try && winners().empty());
  set_all_margins();
}

Numbers RobustDesigns::leaders() const {
  return history_.best() ? Numbers{*history_.best()} : history_.front();
}

Numbers RobustDesigns::winners() const {
  if (!chance_) return leaders();
  Numbers confirmed;
  for (std::size_t design = 0; design < all_.size(); ++design) {
    if (all_[design].confirmed) confirmed.push_back(design);
  }
  Numbers best;
  std::ranges::copy_if(confirmed, std::back_inserter(best), [&](std::size_t design) {
    return std::ranges::none_of(confirmed, [&](std::size_t other) {
      return dominates(costs(other), costs(design)) ||
             (other < design && costs(other) == costs(design));
    });
  });
  return best;
}

std::optional<std::size_t> RobustDesigns::next_to_check() const {
  const Numbers leading = leaders();
  Numbers open = leading;
  std::erase_if(open, [this](std::size_t design) { return !all_[design].checks.empty(); });
  const bool any_checked =
      std::ranges::any_of(all_, [](const RobustDesign& own) { return !own.checks.empty(); });
  if (chance_ && leading.empty() && !any_checked) {
    for (std::size_t design = 0; design < all_.size(); ++design) {
      if (history_[design].usable()) open.push_back(design);
    }
    const auto shortfall = [this](std::size_t design) {
      return history_[design].margins.end()[-2];
    };
    return open.empty() ? std::nullopt : std::optional(std::ranges::min(open, {}, shortfall));
  }
  if (open.empty()) return std::nullopt;
  // The furthest along the front from those that have been checked, or else the middle one.
  const auto place = [&](std::size_t design) {
    return std::ranges::count_if(leading,
                                 [&](std::size_t other) { return costs(other) < costs(design); });
  };
  return std::ranges::max(open, {}, [&](std::size_t design) {
    std::ptrdiff_t gap =
        2 * std::ssize(leading) - std::abs(2 * place(design) - std::ssize(leading));
    for (const std::size_t other : leading) {
      if (!all_[other].checks.empty()) gap = std::min(gap, std::abs(place(other) - place(design)));
    }
    return gap;
  });
}

}  // namespace chronofleet::detail
