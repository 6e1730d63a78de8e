#include "search/least_squares/jumps.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "search/least_squares/tuning.hpp"

namespace chronofleet::detail {
namespace {

bool alike(const Domain& domain, const Point& a, const Point& b) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (std::abs(a[i] - b[i]) > (domain.axes()[i].discrete() ? 0 : gn_tuning.same_start))
      return false;
  }
  return true;
}

std::optional<Proposal> jump(const History& history, const std::set<std::size_t>& begun,
                             Point point, std::size_t axis, double to) {
  if (std::exchange(point[axis], to) == to) return std::nullopt;
  point = history.region().completed(point);
  const auto near = [&](std::size_t start) {
    return alike(history.domain(), point, history[start].point);
  };
  if (!history.admits(point) || std::ranges::any_of(begun, near)) return std::nullopt;
  return Proposal{point, {{"descent", history.samples().size()}, {"kind", "jump"}}};
}

}  // namespace

std::optional<Proposal> jump_to_other_value(const History& history,
                                            const std::set<std::size_t>& begun) {
  if (!history.best()) return std::nullopt;
  const Point& best = history[*history.best()].point;
  for (std::size_t i = 0; i < best.size(); ++i) {
    const Axis& axis = history.domain().axes()[i];
    std::vector<double> alternatives;
    if (axis.discrete() && axis.ordered())
      alternatives = {axis.neighbour(best[i], -1), axis.neighbour(best[i], 1)};
    for (std::int64_t k = 0; !axis.ordered() && k < axis.count(); ++k)
      alternatives.push_back(axis.coordinate(axis.level(k)));
    for (const double alternative : alternatives) {
      if (auto proposal = jump(history, begun, best, i, alternative)) return proposal;
    }
  }
  return std::nullopt;
}

std::optional<Proposal> jump_across_a_turn(const History& history,
                                           const std::set<std::size_t>& begun) {
  if (!history.best()) return std::nullopt;
  const Point& best = history[*history.best()].point;
  for (std::size_t i = 0; i < best.size(); ++i) {
    const Axis& axis = history.domain().axes()[i];
    if (axis.kind() != Distribution::Kind::uniform || (best[i] != 0 && best[i] != 1)) continue;
    for (const double turn : {2 * std::numbers::pi, 360.0}) {
      if (std::abs(axis.slope(best[i]) / turn - 1) < gn_tuning.turn_tolerance)
        return jump(history, begun, best, i, 1 - best[i]);
    }
  }
  return std::nullopt;
}

}  // namespace chronofleet::detail
