#include "search/importance_sampling/round.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/sobol.hpp"
#include "search/importance_sampling/tuning.hpp"

namespace chronofleet::detail {
namespace {

bool in_support(const Domain& domain, const Point& point) {
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (domain.axes()[i].bounded() && !(point[i] > 0 && point[i] < 1)) return false;
  }
  return domain.feasible(point);
}

}  // namespace

Round::Round(const Domain& domain, std::optional<Mixture> mixture, std::size_t size,
             std::uint64_t seed)
    : domain_(&domain), mixture_(std::move(mixture)), seed_(seed), size_(size) {
  acceptance_ = draw(std::max(size, importance_tuning.acceptance_draws));
  size_ = std::min(size, points_.size());
  points_.resize(size_);
}

Round::Round(const Domain& domain, const Table& note, std::uint64_t seed)
    : follows_ridges(note.contains("ridges")),
      domain_(&domain),
      seed_(seed),
      size_(static_cast<std::size_t>(note.at("size").integer())),
      acceptance_(note.at("kept").number()) {
  if (const Value* mixture = note.find("mixture")) mixture_.emplace(mixture->list());
}

Table Round::note() const {
  Table note{{"size", size_}, {"kept", acceptance_}};
  if (mixture_) note.set("mixture", mixture_->to_list());
  if (follows_ridges) note.set("ridges", true);
  return note;
}

double Round::draw(std::size_t count) {
  Sobol sobol(domain_->dimensions() + 1, seed_);
  Random random(seed_, 0);
  points_.clear();
  std::int64_t draws = 0;
  while (points_.size() < count &&
         draws < importance_tuning.max_rejections + 100 * std::ssize(points_)) {
    const Point unit = sobol.point(draws++);
    Point point = mixture_ ? mixture_->draw(unit, random)
                           : domain_->quantiles({unit.begin(), unit.end() - 1});
    if (in_support(*domain_, point)) points_.push_back(std::move(point));
  }
  return static_cast<double>(points_.size()) / static_cast<double>(draws);
}

const Point& Round::point(std::size_t index) {
  if (points_.empty()) draw(size_);
  return points_.at(index);
}

double Round::log_density(const Point& point) const {
  return (mixture_ ? mixture_->log_density(point) : log_prior(*domain_, point)) -
         std::log(acceptance_);
}

}  // namespace chronofleet::detail
