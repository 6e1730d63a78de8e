#include "numerics/feasible_region.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace chronofleet::detail {
namespace {

// The tuning constants of the feasible region. Distances are in coordinates.
struct RegionTuning {
  double difference_step = 1e-6;  // For gradients.
  double clearance = 1e-9;        // Inside an inequality, so that rounding cannot break it.
  int linearisations = 12;        // Two suffice for linear constraints.
  int sweeps = 2000;              // A chain of n ordered values needs some n² of them.
  double over_relaxation = 1.4;   // Shortens that several times.
  std::size_t steps_an_axis = 8;  // Of a walk, which then has forgotten its start.
  int shrinkings = 20;            // Of a line, before a step is given up.
};
constexpr RegionTuning region_tuning;

double within_bounds(const Axis& axis, double x) {
  return axis.bounded() ? std::clamp(x, 0.0, 1.0) : x;
}

}  // namespace

// The relations that a point is to meet, and the moves towards them. Of a constraint's
// alternatives it takes the nearest.
class FeasibleRegion::Projection {
 public:
  // A relation near the point: its difference over the length of its gradient.
  struct Plane {
    bool is_equality;
    double distance;
    std::vector<std::pair<std::size_t, double>> normal{};
    double multiplier = 0;
  };

  Projection(const FeasibleRegion& region, Point start)
      : point(std::move(start)),
        movable(point.size(), true),
        region_(region),
        axes_(region.domain_->axes()) {
    for (std::size_t i = 0; i < point.size(); ++i) point[i] = within_bounds(axes_[i], point[i]);
    const Config config = region.domain_->config(point);
    for (std::size_t c = 0; const Expression& constraint : region.domain_->constraints()) {
      numbers_.push_back(constraint.numbers(config));
      const auto distance = [&](const std::vector<Relation>& all) {
        double sum = 0;
        for (const Relation& relation : all) sum += shortfall({&relation, c});
        return sum;
      };
      for (const Relation& relation :
           *std::ranges::min_element(constraint.alternatives(), {}, distance))
        terms_.push_back({&relation, c});
      ++c;
    }
  }

  // Newton's method, of which each step is the least move that meets the planes and the bounds.
  void solve() {
    for (int round = 0; round < region_tuning.linearisations; ++round) {
      std::vector<Plane> planes;
      bool met = true;
      for (const Term& term : terms_) {
        Plane plane = plane_of(term);
        if (plane.normal.empty() || term.relation->kind == Relation::Kind::unequal) continue;
        met =
            met && (plane.is_equality ? holds(term) : plane.distance < region_tuning.clearance / 2);
        planes.push_back(std::move(plane));
      }
      if (met || !move_onto(planes)) return;
    }
  }

  // Snaps the discrete axes, and then steps one at a time while that mends the relations that
  // nothing else can. The step that undoes the most rounding goes first.
  void round_discrete_axes() {
    const Point exact = std::exchange(point, region_.domain_->snap(point));
    std::vector<std::pair<Term, double>> stiff;
    for (const Term& term : terms_) {
      const auto normal = plane_of(term).normal;
      if (std::ranges::all_of(normal, [&](auto entry) { return axes_[entry.first].discrete(); }))
        stiff.emplace_back(term, std::max(slope_of(term), 1e-300));
    }
    const auto total = [&] {
      double sum = 0;
      for (const auto& [term, slope] : stiff)
        sum += holds(term) ? 0 : std::abs(difference(term)) / slope + 1e-12;
      return sum;
    };
    double left = total();
    for (std::size_t steps = 4 * point.size(); steps > 0 && left > 0; --steps) {
      std::tuple<double, double, std::size_t, double> best(HUGE_VAL, 0, 0, 0);
      for (std::size_t i = 0; i < point.size(); ++i) {
        if (!movable[i] || !axes_[i].discrete() || !axes_[i].ordered()) continue;
        const double from = point[i];
        for (const int direction : {-1, 1}) {
          point[i] = axes_[i].neighbour(from, direction);
          const double rest = std::round(1e6 * total() / left);
          if (rest < 1e6) best = std::min(best, {rest, std::abs(point[i] - exact[i]), i, point[i]});
        }
        point[i] = from;
      }
      if (std::get<0>(best) == HUGE_VAL) break;
      point[std::get<2>(best)] = std::get<3>(best);
      left = total();
    }
    for (std::size_t i = 0; i < point.size(); ++i) movable[i] = movable[i] && !axes_[i].discrete();
  }

  [[nodiscard]] bool meets_all() {
    for (std::size_t i = 0; i < point.size(); ++i) {
      if (point[i] != within_bounds(axes_[i], point[i])) return false;
    }
    return std::ranges::all_of(terms_, [this](const Term& term) { return holds(term); });
  }

  [[nodiscard]] std::vector<Vector> normals_of_equalities() {
    std::vector<Vector> normals;
    for (const Term& term : terms_) {
      if (term.relation->kind != Relation::Kind::equal ||
          region_.domain_->constraints()[term.constraint].alternatives().size() > 1)
        continue;
      Vector& dense = normals.emplace_back(Vector::Zero(std::ssize(point)));
      for (const auto& [i, part] : plane_of(term).normal) dense[static_cast<Index>(i)] = part;
    }
    return normals;
  }

  Point point;
  std::vector<bool> movable;

 private:
  struct Term {
    const Relation* relation;
    std::size_t constraint;
  };

  std::vector<double>& numbers_of(const Term& term) {
    std::vector<double>& numbers = numbers_[term.constraint];
    for (const auto& [place, i] : region_.reads_[term.constraint])
      numbers[place] = axes_[i].unrounded(point[i]);
    return numbers;
  }
  double difference(const Term& term) { return term.relation->difference(numbers_of(term)); }
  bool holds(const Term& term) { return term.relation->holds(numbers_of(term)); }

  // By the movable axes that matter.
  std::vector<std::pair<std::size_t, double>> gradient_of(const Term& term) {
    std::vector<double>& numbers = numbers_of(term);
    const double here = term.relation->difference(numbers);
    std::vector<std::pair<std::size_t, double>> gradient;
    for (const auto& [place, i] : region_.reads_[term.constraint]) {
      if (!movable[i]) continue;
      const double step = std::copysign(region_tuning.difference_step, 0.5 - point[i]);
      const double own = std::exchange(numbers[place], axes_[i].unrounded(point[i] + step));
      const double slope = (term.relation->difference(numbers) - here) / step;
      numbers[place] = own;
      if (slope != 0 && std::isfinite(slope)) gradient.emplace_back(i, slope);
    }
    return gradient;
  }

  static double length_of(const std::vector<std::pair<std::size_t, double>>& gradient) {
    double squares = 0;
    for (const auto& [i, slope] : gradient) squares += slope * slope;
    return std::sqrt(squares);
  }
  double slope_of(const Term& term) { return length_of(gradient_of(term)); }

  double shortfall(const Term& term) {
    if (holds(term)) return 0;
    const double distance = std::abs(difference(term)) / slope_of(term);
    return std::isfinite(distance) ? distance : 1e9;
  }

  Plane plane_of(const Term& term) {
    Plane plane{term.relation->kind == Relation::Kind::equal, 0, gradient_of(term)};
    const double length = length_of(plane.normal);
    // A strict inequality of discrete values needs a whole step between its sides.
    double clearance = HUGE_VAL;
    for (auto& [i, part] : plane.normal) {
      part /= length;
      const bool stepped = term.relation->kind == Relation::Kind::below && axes_[i].discrete();
      clearance = std::min(clearance, stepped ? std::abs(part) * cell_of(i) : 0);
    }
    plane.distance =
        difference(term) / length + (plane.is_equality ? 0 : clearance + region_tuning.clearance);
    return plane;
  }

  [[nodiscard]] double cell_of(std::size_t i) const {
    const double x = axes_[i].snap(point[i]);
    return axes_[i].cell(x);
  }

  // Hildreth's (1957) ascent of the dual, one plane at a time. False if they seem not to meet.
  bool move_onto(std::vector<Plane>& planes) {
    const Point from = point;
    Point unbounded = point;
    double first = 0;
    for (int sweep = 0; sweep < region_tuning.sweeps; ++sweep) {
      double largest = 0;
      for (Plane& plane : planes) {
        double distance = plane.distance;
        for (const auto& [i, part] : plane.normal) distance += part * (point[i] - from[i]);
        double push = distance * (planes.size() > 1 ? region_tuning.over_relaxation : 1);
        if (!plane.is_equality) push = std::max(push, -plane.multiplier);
        plane.multiplier += push;
        largest = std::max(largest, std::abs(push));
        for (const auto& [i, part] : plane.normal)
          point[i] = std::clamp(unbounded[i] -= push * part, ends_[i].first, ends_[i].second);
      }
      if (sweep == 0) first = largest;
      if (largest <= std::max(1e-10 * first, 1e-16)) return true;
    }
    return false;
  }

  [[nodiscard]] std::vector<std::pair<double, double>> find_ends() const {
    std::vector<std::pair<double, double>> ends;
    ends.reserve(axes_.size());
    for (const Axis& axis : axes_) {
      ends.push_back(axis.bounded() ? std::pair(axis.snap(0), axis.snap(1))
                                    : std::pair(-HUGE_VAL, HUGE_VAL));
    }
    return ends;
  }

  const FeasibleRegion& region_;
  const std::vector<Axis>& axes_;
  std::vector<std::pair<double, double>> ends_ = find_ends();
  std::vector<std::vector<double>> numbers_;
  std::vector<Term> terms_;
};

double log_prior(const Domain& domain, const Point& point) {
  const double log_peak = std::log(Axis::deviations / std::sqrt(2 * std::numbers::pi));
  double sum = 0;
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (!domain.axes()[i].bounded())
      sum += log_peak - std::pow((point[i] - 0.5) * Axis::deviations, 2) / 2;
  }
  return sum;
}

FeasibleRegion::FeasibleRegion(const Domain& domain) : domain_(&domain) {
  const std::vector<Axis>& axes = domain.axes();
  for (const Expression& constraint : domain.constraints()) {
    auto& reads = reads_.emplace_back();
    for (std::size_t place = 0; const std::string& name : constraint.names()) {
      const auto axis = std::ranges::find(axes, name, &Axis::name);
      if (axis != axes.end() && axis->ordered()) reads.emplace_back(place, axis - axes.begin());
      ++place;
    }
  }
  if (reads_.empty()) return;
  // Gaussian elimination, which prefers a continuous axis for each pivot.
  Vector preference(std::ssize(axes));
  for (Index i = 0; const Axis& axis : axes) preference[i++] = axis.discrete() ? 1e-3 : 1;
  Random random(0, 0);
  std::vector<Vector> normals = Projection(*this, domain.draw(random)).normals_of_equalities();
  for (auto normal = normals.begin(); normal != normals.end(); ++normal) {
    if (normal->norm() < 1e-6) continue;
    Index pivot = 0;
    (void)normal->cwiseAbs().cwiseProduct(preference).maxCoeff(&pivot);
    dependent_.push_back(static_cast<std::size_t>(pivot));
    for (auto later = normal + 1; later != normals.end(); ++later)
      *later -= (*later)[pivot] / (*normal)[pivot] * *normal;
  }
}

Point FeasibleRegion::project(const Point& point) const {
  Projection projection(*this, point);
  projection.solve();
  return projection.point;
}

Point FeasibleRegion::nearest(const Point& point) const {
  if (Point snapped = domain_->snap(point); domain_->feasible(snapped)) return snapped;
  Projection projection(*this, point);
  projection.solve();
  if (std::ranges::any_of(domain_->axes(), &Axis::discrete)) {
    projection.round_discrete_axes();
    projection.solve();
  }
  return domain_->snap(projection.point);
}

Point FeasibleRegion::completed(const Point& point) const {
  if (dependent_.empty()) return domain_->snap(point);
  Projection projection(*this, domain_->snap(point));
  projection.movable.assign(point.size(), false);
  for (const std::size_t i : dependent_) projection.movable[i] = true;
  projection.solve();
  return domain_->snap(projection.point);
}

Matrix FeasibleRegion::dependence(const Point& point) const {
  Matrix slopes = Matrix::Zero(std::ssize(point), std::ssize(point));
  if (dependent_.empty()) return slopes;
  Matrix normal = slopes;
  for (const Vector& row : Projection(*this, point).normals_of_equalities())
    normal += row * row.transpose();
  const Matrix factor = ridged_factor(normal(dependent_, dependent_), 1e-14, 1e-14);
  for (Index j = 0; j < slopes.cols(); ++j)
    slopes(dependent_, j) = -solve_factored(factor, normal(dependent_, j));
  return slopes;
}

// Hit and run (Smith, 1984) by slice sampling (Neal, 2003). Its directions join points of the
// region, so they keep to its equalities and suit its shape.
std::optional<Point> FeasibleRegion::draw(Random& random, int count,
                                          const std::function<bool(const Point&)>& accept) const {
  const std::size_t size = domain_->dimensions();
  Projection walk(*this, domain_->draw(random));
  const Point first = walk.point;
  std::vector<Point> anchors;
  for (std::size_t k = 0; k < 2 * size + 2; ++k) {
    walk.point = domain_->draw(random);
    for (std::size_t i = 0; i < size; ++i) {
      if (!domain_->axes()[i].ordered()) walk.point[i] = first[i];
    }
    walk.solve();
    if (walk.meets_all()) anchors.push_back(walk.point);
  }
  const auto offer = [&](const Point& point) {
    Point snapped = nearest(point);
    return accept(snapped) ? std::optional(std::move(snapped)) : std::nullopt;
  };
  if (anchors.size() < 2) return offer(anchors.empty() ? first : anchors[0]);

  // Projections lie on the edges, and their mean within, unless the region is curved.
  Vector here = Vector::Zero(std::ssize(first));
  for (const Point& anchor : anchors) here += as_vector(anchor) / std::ssize(anchors);
  Vector::Map(walk.point.data(), here.size()) = here;
  if (!walk.meets_all()) here = as_vector(walk.point = anchors[0]);
  double height = log_prior(*domain_, walk.point);
  for (std::size_t step = 1; count > 0; ++step) {
    const std::size_t from = random.below(anchors.size());
    const std::size_t to = (from + 1 + random.below(anchors.size() - 1)) % anchors.size();
    const Vector direction = as_vector(anchors[to]) - as_vector(anchors[from]);
    const double floor = height + std::log(random.uniform());
    double low = -2 * random.uniform();
    double high = low + 2;
    for (int tries = 0; tries < region_tuning.shrinkings; ++tries) {
      const double along = std::lerp(low, high, random.uniform());
      Vector::Map(walk.point.data(), here.size()) = here + along * direction;
      if (log_prior(*domain_, walk.point) >= floor && walk.meets_all()) {
        here = as_vector(walk.point);
        height = log_prior(*domain_, walk.point);
        break;
      }
      (along < 0 ? low : high) = along;
    }
    if (step < region_tuning.steps_an_axis * size) continue;
    if (auto found = offer({here.begin(), here.end()})) return found;
    --count;
  }
  return std::nullopt;
}

}  // namespace chronofleet::detail
