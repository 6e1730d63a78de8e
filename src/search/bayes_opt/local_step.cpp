#include "search/bayes_opt/local_step.hpp"

#include <algorithm>
#include <cmath>

#include "search/bayes_opt/tuning.hpp"
#include "search/points.hpp"

namespace chronofleet::detail {
namespace {

struct Neighbour {
  /// In the frame, squared, and for each ordered axis.
  double distance;
  std::size_t rank;

  auto operator<=>(const Neighbour&) const = default;
};

// The radius takes in the runners-up. They trail behind a descent, close in on a minimum, and stay
// spread out where the objective is rough.
double radius_among(std::vector<Neighbour> near, std::size_t own_rank, std::size_t count) {
  std::erase_if(near, [&](const Neighbour& one) { return one.rank <= own_rank; });
  if (near.empty()) return bo_tuning.max_radius;
  std::ranges::sort(near, {}, &Neighbour::rank);
  near.resize(std::min(near.size(), count));
  double sum = 0;
  for (const Neighbour& one : near) sum += one.distance;
  return std::min(bo_tuning.radius_ratio * std::sqrt(sum / static_cast<double>(near.size())),
                  bo_tuning.max_radius);
}

}  // namespace

std::optional<GpStep> local_step(const History& history, const Numbers& finished, std::size_t from,
                                 const std::string& kind, double share) {
  const Domain& domain = history.domain();
  const Point& centre = history[from].point;
  const auto ordered =
      static_cast<std::size_t>(std::ranges::count_if(domain.axes(), &Axis::ordered));
  const TurnedFrame frame{as_vector(centre),
                          ordered > 0 && domain.dimensions() <= bo_tuning.max_turned_axes
                              ? stored_map(domain, last_fits(history, kind))
                              : Matrix()};
  const Matrix places = frame.into(as_rows(history.points(finished)));
  const auto own_rank =
      static_cast<std::size_t>(std::ranges::find(finished, from) - finished.begin());
  const auto place_of = [&](std::size_t rank) {
    return as_point(places.row(static_cast<Index>(rank)));
  };
  const Point middle = place_of(own_rank);
  std::vector<Neighbour> near;
  near.reserve(finished.size());
  for (std::size_t rank = 0; rank < finished.size(); ++rank) {
    near.push_back({squared_distance(domain, place_of(rank), middle) /
                        static_cast<double>(std::max<std::size_t>(ordered, 1)),
                    rank});
  }
  std::ranges::sort(near);
  const std::size_t most = std::min(local_model_size(domain), bo_tuning.max_finished);
  near.resize(std::min(near.size(), most));

  const double radius = share * radius_among(near, own_rank, ordered + 2);
  if (radius < bo_tuning.min_radius) return std::nullopt;
  // Far samples would set the scale of the values, and the model could not resolve the near ones.
  while (2 * near.size() > most &&
         near.back().distance > std::pow(bo_tuning.model_reach * radius, 2))
    near.pop_back();
  GpStep step{kind,
              {centre},
              TrustRegion(domain, centre, radius, frame.map),
              bo_tuning.local_exploration,
              {}};
  for (const Neighbour& one : near) step.modelled.push_back(finished[one.rank]);
  return step;
}

}  // namespace chronofleet::detail
