#include "search/bayes_opt/acquisition.hpp"

#include <algorithm>
#include <cmath>

#include "search/bayes_opt/tuning.hpp"
#include "search/normal_tail.hpp"
#include "search/points.hpp"

namespace chronofleet::detail {
namespace {

Point uniform_in(const TrustRegion& region, Random& random) {
  const Box& box = region.box();
  Vector x = box.low;
  for (Index i = 0; i < x.size(); ++i) x(i) += random.uniform() * (box.high(i) - box.low(i));
  return region.from_frame(x);
}

// Moves a few coordinates or many, by a little or a lot.
Point perturbed(const Domain& domain, const Point& from, const TrustRegion& region,
                Random& random) {
  const Box& box = region.box();
  Point point = as_point(region.into_frame(from));
  const double reach = std::pow(bo_tuning.min_perturbation, random.uniform());
  const double share = random.uniform();
  const std::size_t certain = random.below(point.size());
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (i != certain && random.uniform() > share) continue;
    const double width = box.high(static_cast<Index>(i)) - box.low(static_cast<Index>(i));
    if (domain.axes()[i].ordered()) {
      const double up = random.uniform();
      point[i] += reach * width * (up - random.uniform());
    } else if (i == certain || random.uniform() < reach) {
      point[i] = box.low(static_cast<Index>(i)) + width * random.uniform();
    }
  }
  return region.from_frame(box.clamp(as_vector(point)));
}

// The point itself, and those that differ from it by one discrete move.
std::vector<Point> with_neighbours(const Domain& domain, const Point& point, const Box& box,
                                   Random& random) {
  std::vector<Point> points{point};
  for (std::size_t i = 0; i < point.size(); ++i) {
    const Axis& axis = domain.axes()[i];
    if (box.low(static_cast<Index>(i)) == box.high(static_cast<Index>(i))) continue;
    const auto add = [&](double x) {
      if (x != point[i]) points.emplace_back(point)[i] = x;
    };
    if (!axis.ordered()) {
      const std::int64_t count = std::min(axis.count(), bo_tuning.max_categories);
      for (std::int64_t k = 0; k < count; ++k)
        add(axis.snap((static_cast<double>(k) + random.uniform()) / static_cast<double>(count)));
    } else if (axis.discrete()) {
      add(axis.neighbour(point[i], -1));
      add(axis.neighbour(point[i], 1));
    }
  }
  return points;
}

}  // namespace

void Acquisition::add_improvement(GaussianProcess model, double best, double exploration) {
  terms_.push_back({std::move(model), best, exploration});
}

void Acquisition::add_constraint(GaussianProcess model, double power) {
  terms_.push_back({std::move(model), std::nullopt, power});
}

Eigen::Vector3d Acquisition::Term::at(const GaussianProcess::Prediction& prediction) const {
  const double deviation = prediction.deviation * (best ? weight : 1);
  const double z = (best.value_or(0) - prediction.mean) / deviation;
  const NormalTail tail(z);
  if (!best) {
    const double slope = -tail.hazard / deviation;
    return weight * Eigen::Vector3d(tail.log_cdf, slope, slope * z);
  }
  const double gain = deviation * tail.mean_improvement;
  const double noise = model.noise();
  const double total = std::hypot(prediction.deviation, noise);
  const double information = prediction.deviation / total * prediction.deviation / (total + noise);
  return {tail.log_cdf + std::log(gain) + bo_tuning.noise_power * std::log(information), -1 / gain,
          weight * tail.hazard / gain + bo_tuning.noise_power * noise * (total + noise) /
                                            (total * total * prediction.deviation)};
}

std::vector<Acquisition::Candidate> Acquisition::ranked(std::vector<Point> points) const {
  if (points.empty()) return {};
  const Matrix rows = as_rows(points);
  std::vector<Candidate> candidates;
  candidates.reserve(points.size());
  for (Point& point : points) candidates.push_back({std::move(point), 0});
  for (const Term& term : terms_) {
    for (std::size_t i = 0; const auto& prediction : term.model.predict(rows))
      candidates[i++].score += term.at(prediction)(0);
  }
  if (ehvi_) {
    for (std::size_t i = 0; const double score : ehvi_->at(rows)) candidates[i++].score += score;
  }
  std::erase_if(candidates, [](const Candidate& candidate) { return std::isnan(candidate.score); });
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  return candidates;
}

bool Acquisition::allows(const Domain& domain, const Point& point) const {
  return domain.feasible(point) && (!allowed_ || allowed_(point));
}

// Whole numbers are treated as continuous on the way, and rounded at the end.
Point Acquisition::local_ascent(const History& history, const Point& start,
                                const TrustRegion& region) const {
  const Domain& domain = history.domain();
  const Box& box = region.box();
  const auto cost = [&](const Vector& place, Vector& gradient) {
    const Point free = region.from_frame(place);
    const Point met = domain.constraints().empty() ? free : history.region().project(free);
    const Vector x = as_vector(met);
    double sum = 0;
    gradient.setZero();
    if (ehvi_) {
      sum = -ehvi_->at(x, gradient);
      gradient = -gradient;
    }
    for (const Term& term : terms_) {
      const auto prediction = term.model.predict_with_gradients(x);
      const Eigen::Vector3d score = term.at(prediction);
      sum -= score(0);
      gradient -= score(1) * prediction.mean_gradient + score(2) * prediction.deviation_gradient;
    }
    if (met != free) {
      // What the projection leaves of a short step, so that the ascent slides along a constraint.
      const double step = bo_tuning.sliding_step / std::max(gradient.norm(), 1e-100);
      gradient =
          (x - as_vector(history.region().project(as_point(as_vector(free) - step * gradient)))) /
          step;
    }
    gradient = region.gradient_in_frame(place, gradient);
    return sum;
  };
  const MinimiseOptions effort{.evaluations = bo_tuning.ascent_evaluations,
                               .step = bo_tuning.ascent_step * (box.high - box.low).norm(),
                               .tolerance = 1e-3};
  Point top = history.region().nearest(
      region.from_frame(minimise(cost, region.into_frame(start), box, effort).x));
  if (allows(domain, top)) return top;
  Point inside = start;
  for (int halvings = 0; halvings < 16; ++halvings) {
    Point middle = domain.snap(as_point((as_vector(inside) + as_vector(top)) / 2));
    (allows(domain, middle) ? inside : top) = std::move(middle);
  }
  return inside;
}

std::optional<Point> Acquisition::maximise(const History& history, const TrustRegion& region,
                                           const std::vector<Point>& incumbents,
                                           Random& random) const {
  const Domain& domain = history.domain();
  const auto admitted = [&](const Point& point) {
    return allows(domain, point) && history.admits(point);
  };
  std::optional<Candidate> best;

  // Far and near points compete only after their ascents, since near ones always start higher.
  for (const bool near : {false, true}) {
    std::vector<Point> points;
    for (std::size_t tries = 0;
         points.size() < bo_tuning.candidates && tries < 10 * bo_tuning.candidates; ++tries) {
      const Point& incumbent = incumbents[tries % 2 == 0 ? 0 : random.below(incumbents.size())];
      Point point = history.region().nearest(near ? perturbed(domain, incumbent, region, random)
                                                  : uniform_in(region, random));
      if (allows(domain, point)) points.push_back(std::move(point));
    }
    int left = bo_tuning.ascents;
    for (Candidate& candidate : ranked(std::move(points))) {
      if (!admitted(candidate.point)) continue;
      for (int round = 0; round < 4; ++round) {
        const Point top = local_ascent(history, candidate.point, region);
        auto options = with_neighbours(domain, top, region.box(), random);
        // An ascent cannot slide along the edge of a failing region or a lattice, but these can.
        for (int i = 0; i < 32 && (allowed_ || !domain.constraints().empty()); ++i)
          options.push_back(history.region().nearest(perturbed(domain, top, region, random)));
        const auto order = ranked(std::move(options));
        const auto found = std::ranges::find_if(order, admitted, &Candidate::point);
        if (found == order.end() || found->score <= candidate.score) break;
        candidate = *found;
        if (candidate.point == top) break;
      }
      if (!best || candidate.score > best->score) best = std::move(candidate);
      if (--left == 0) break;
    }
  }
  return best ? std::optional(std::move(best->point)) : std::nullopt;
}

}  // namespace chronofleet::detail
