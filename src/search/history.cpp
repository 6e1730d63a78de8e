#include "search/history.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/hash.hpp"
#include "core/limits.hpp"

namespace chronofleet::detail {
namespace {

std::uint64_t hash_of(const Point& point) {
  return hash_bytes({reinterpret_cast<const char*>(point.data()), point.size() * sizeof(double)});
}

Point lattice_point(const Domain& domain, std::uint64_t index) {
  Point point;
  for (const Axis& axis : domain.axes()) {
    const auto count = static_cast<std::uint64_t>(axis.count());
    point.push_back(axis.coordinate(axis.level(static_cast<std::int64_t>(index % count))));
    index /= count;
  }
  return point;
}

}  // namespace

std::optional<double> Sample::report_at(double step) const {
  const auto found = std::ranges::lower_bound(curve, step, {}, &std::pair<double, double>::first);
  return found == curve.end() ? std::nullopt : std::optional(found->second);
}

void Visited::insert(const Point& point) { hashes_.insert(hash_of(point)); }

bool Visited::contains(const Point& point) const { return hashes_.contains(hash_of(point)); }

void History::add(Point point, Table note) {
  visited_.insert(point);
  samples_.push_back({std::move(point), std::move(note)});
}

void History::report(std::size_t number, double step, double value) {
  auto& curve = samples_.at(number).curve;
  while (!curve.empty() && curve.back().first >= step) curve.pop_back();
  curve.emplace_back(step, std::isnan(value) ? HUGE_VAL : value);
}

void History::set_margins(std::size_t number, std::vector<double> margins) {
  samples_.at(number).margins = std::move(margins);
}

void History::complete(std::size_t number, double objective, std::vector<double> residuals) {
  Sample& sample = samples_.at(number);
  sample.state = Sample::State::usable;
  sample.objective = objective;
  sample.residuals = std::move(residuals);
  if (!sample.meets_limits()) return;
  if (!best_ || std::pair(objective, number) < std::pair(samples_[*best_].objective, *best_))
    best_ = number;
}

void History::complete_with_several(std::size_t number, std::vector<double> objectives) {
  Sample& sample = samples_.at(number);
  sample.state = Sample::State::usable;
  sample.objectives = std::move(objectives);
  const auto beats_it = [&](std::size_t other) {
    return dominates(samples_[other].objectives, sample.objectives);
  };
  if (!sample.meets_limits() || std::ranges::any_of(front_, beats_it)) return;
  std::erase_if(front_, [&](std::size_t other) {
    return dominates(sample.objectives, samples_[other].objectives);
  });
  front_.insert(std::ranges::lower_bound(front_, number), number);
}

void History::find_best() {
  best_.reset();
  front_.clear();
  for (std::size_t number = 0; const Sample& sample : samples_) {
    if (sample.usable() && !sample.objectives.empty()) {
      complete_with_several(number, sample.objectives);
    } else if (sample.usable() && sample.meets_limits() &&
               (!best_ || sample.objective < samples_[*best_].objective)) {
      best_ = number;
    }
    ++number;
  }
}

void History::fail(std::size_t number) { samples_.at(number).state = Sample::State::failed; }

void History::prune(std::size_t number) {
  Sample& sample = samples_.at(number);
  sample.state = Sample::State::pruned;
  if (!sample.curve.empty()) sample.objective = sample.curve.back().second;
}

History History::from(std::size_t first) const {
  History rest(domain_);
  for (const Sample& sample : std::span(samples_).subspan(first)) {
    const std::size_t number = rest.samples_.size();
    rest.visited_.insert(sample.point);
    rest.samples_.push_back(sample);
    if (!sample.usable()) continue;
    sample.objectives.empty() ? rest.complete(number, sample.objective, sample.residuals)
                              : rest.complete_with_several(number, sample.objectives);
  }
  return rest;
}

Numbers History::in_state(Sample::State state, std::span<const std::size_t> numbers) const {
  Numbers found(numbers.begin(), numbers.end());
  std::erase_if(found, [&](std::size_t number) { return samples_[number].state != state; });
  return found;
}

std::vector<Point> History::points(std::span<const std::size_t> numbers) const {
  std::vector<Point> found;
  for (const std::size_t number : numbers) found.push_back(samples_[number].point);
  return found;
}

bool History::admits(const Point& point) const {
  // A continuous coordinate comes back from its stored value a little changed.
  const Config config = domain_.config(point);
  return domain_.violated(config) == nullptr && !visited_.contains(domain_.point(config));
}

bool dominates(const std::vector<double>& a, const std::vector<double>& b) {
  return std::ranges::equal(a, b, std::less_equal()) && a != b;
}

std::optional<Point> draw_point(const Domain& domain, Random& random,
                                const std::function<bool(const Point&)>& accept) {
  const auto draw_plainly = [&](int draws) -> std::optional<Point> {
    for (; draws > 0; --draws) {
      if (Point point = domain.draw(random); accept(point)) return point;
    }
    return std::nullopt;
  };
  if (auto found = draw_plainly(100)) return found;
  if (!domain.constraints().empty()) {
    // An equality of integers may have few solutions, so a walk offers many points. It costs as
    // much as scanning some thousands.
    const FeasibleRegion region(domain);
    for (int walks = static_cast<int>(std::min(domain.size() / 10'000, 500.0)); walks > 0;
         --walks) {
      if (auto found = region.draw(random, 100, accept)) return found;
    }
  }
  if (domain.size() > most_scanned_points) return draw_plainly(200'000);
  const auto size = static_cast<std::uint64_t>(domain.size());
  const std::uint64_t start = random.below(size);
  for (std::uint64_t i = 0; i < size; ++i) {
    if (Point point = lattice_point(domain, (start + i) % size); accept(point)) return point;
  }
  return std::nullopt;
}

std::optional<Point> draw_point(const History& history, Random& random) {
  return draw_point(history.domain(), random,
                    [&history](const Point& point) { return history.admits(point); });
}

}  // namespace chronofleet::detail
