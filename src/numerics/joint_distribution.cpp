#include "numerics/joint_distribution.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

#include "core/json.hpp"
#include "core/knots.hpp"
#include "core/names.hpp"

namespace chronofleet::detail {

namespace {

Index correlated_axis(const Domain& domain, const std::string& key, const std::string& name) {
  const auto axis = std::ranges::find(domain.axes(), name, &Axis::name);
  if (axis == domain.axes().end()) {
    std::vector<std::string> names;
    std::ranges::transform(domain.axes(), std::back_inserter(names), &Axis::name);
    throw InputError(key, fmt::format("'{}' is no parameter with a distribution of its own. {}",
                                      name, suggest(name, names)));
  }
  if (!axis->ordered())
    throw InputError(key, fmt::format("'{}' is a choice, which has no ranks. Use a grid.", name));
  return axis - domain.axes().begin();
}

// Pearson's correlations of the normal scores. NaN for a pair that is not listed.
Matrix score_correlations(const Domain& domain, const std::string& key, const List& given) {
  Matrix all = Matrix::Constant(std::ssize(domain.axes()), std::ssize(domain.axes()), NAN);
  all.diagonal().setOnes();
  for (std::size_t place = 0; const Value& entry : given) {
    const std::string own = fmt::format("{}.{}", key, place++);
    const List parts = entry.is_list() ? entry.list() : List();
    if (parts.size() != 3 || !parts[0].is_text() || !parts[1].is_text() || !parts[2].is_number() ||
        !(std::abs(parts[2].number()) <= 1)) {
      throw InputError(own, fmt::format("expected two names and a number from -1 to 1, but got "
                                        R"({:.80}. Write, say, [["a", "b", 0.8]].)",
                                        to_json(entry)));
    }
    const Index i = correlated_axis(domain, own, parts[0].text());
    const Index j = correlated_axis(domain, own, parts[1].text());
    if (!std::isnan(all(i, j))) {
      throw InputError(own, i == j ? "it names one parameter twice. Name two."
                                   : "this pair is listed twice. Remove one.");
    }
    all(i, j) = all(j, i) = 2 * std::sin(std::numbers::pi / 6 * parts[2].number());
  }
  return all;
}

// Halves the rows at the median of each coordinate in turn.
void sort_into_tree(std::span<Index> rows, const Matrix& places, Index depth) {
  if (rows.size() < 2) return;
  const std::size_t half = rows.size() / 2;
  std::ranges::nth_element(
      rows, rows.begin() + static_cast<std::ptrdiff_t>(half), {},
      [&](Index row) { return std::pair(places(depth % places.rows(), row), row); });
  sort_into_tree(rows.first(half), places, depth + 1);
  sort_into_tree(rows.subspan(half), places, depth + 1);
}

// Each of `count` leaves owns an equal box of the cube.
std::size_t leaf_at(Point probabilities, std::size_t count) {
  std::size_t first = 0;
  for (std::size_t depth = 0; count > 1; ++depth) {
    double& p = probabilities[depth % probabilities.size()];
    const std::size_t half = count / 2;
    const double share = static_cast<double>(half) / static_cast<double>(count);
    const bool upper = p >= share;
    p = upper ? (p - share) / (1 - share) : p / share;
    first += upper ? half : 0;
    count = upper ? count - half : half;
  }
  return first;
}

}  // namespace

JointDistribution::JointDistribution(const Domain& domain, const std::string& key,
                                     const List& correlation, std::vector<Config> rows)
    : domain_(domain), rows_(std::move(rows)) {
  tie_axes(key, correlation);
  if (!rows_.empty()) index_rows();
  Space space;
  for (const Group& group : groups_) {
    for (std::size_t i = 0; i < group.coordinates.size(); ++i)
      space.set(std::to_string(space.size()), uniform(0, 1));
  }
  cube_.emplace(space);
}

void JointDistribution::tie_axes(const std::string& key, const List& correlation) {
  const Matrix all = correlation.empty() ? Matrix() : score_correlations(domain_, key, correlation);
  const auto tied = [&all](Index i, Index j) { return all.size() > 0 && std::abs(all(i, j)) > 0; };
  std::vector<bool> taken(domain_.dimensions());
  for (Index first = 0; std::cmp_less(first, taken.size()); ++first) {
    if (taken[static_cast<std::size_t>(first)]) continue;
    Group& group = groups_.emplace_back(Group{.coordinates = {first}});
    std::vector<Index>& members = group.coordinates;
    for (std::size_t next = 0; next < members.size() && all.size() > 0; ++next) {
      for (Index other = first + 1; other < all.rows(); ++other) {
        if (tied(members[next], other) && std::ranges::count(members, other) == 0)
          members.push_back(other);
      }
    }
    std::ranges::sort(members);
    for (const Index member : members) {
      taken[static_cast<std::size_t>(member)] = true;
      group.names.push_back(domain_.axes()[static_cast<std::size_t>(member)].name());
    }
    if (members.size() == 1) continue;
    const Matrix own =
        Matrix(all(members, members)).unaryExpr([](double x) { return std::isnan(x) ? 0 : x; });
    if (symmetric_spectrum(own).values.minCoeff() < -1e-9) {
      throw InputError(key,
                       fmt::format("{} cannot have all of these correlations at once. A pair "
                                   "that is not listed has 0, so list it, or weaken the others.",
                                   join_words(group.names)));
    }
    group.factor = ridged_factor(own, 1e-12, 0);
  }
}

void JointDistribution::index_rows() {
  Group& group = groups_.emplace_back();
  std::vector<Table> flat;
  std::ranges::transform(rows_, std::back_inserter(flat),
                         [](const Config& row) { return by_knot(row); });
  Matrix columns(0, std::ssize(rows_));
  for (const std::string& name : flat.front().names()) {
    Vector column(columns.cols());
    std::ranges::transform(flat, column.begin(), [&name](const Table& row) {
      const Value* value = row.find(name);
      return value != nullptr && value->is_number() ? value->number() : NAN;
    });
    if (column.hasNaN() || column.minCoeff() == column.maxCoeff()) continue;
    columns.conservativeResize(columns.rows() + 1, Eigen::NoChange);
    columns.row(columns.rows() - 1) = (column.array() - column.mean()).matrix().stableNormalized();
    group.names.push_back(name);
  }
  group.coordinates.resize(std::max<std::size_t>(group.names.size(), 1));
  std::iota(group.coordinates.begin(), group.coordinates.end(), std::ssize(domain_.axes()));
  if (group.names.empty()) return group.names.push_back(rows_.front().begin()->name);
  // The ridge keeps a column that follows from the others from turning rounding into a direction.
  group.factor = ridged_factor(columns * columns.transpose(), 1e-6, 0);
  std::vector<Index> order(rows_.size());
  std::iota(order.begin(), order.end(), 0);
  sort_into_tree(order, whiten(group.factor, columns), 0);
  std::vector<Config> sorted;
  sorted.reserve(order.size());
  for (const Index row : order) sorted.push_back(std::move(rows_[static_cast<std::size_t>(row)]));
  rows_ = std::move(sorted);
}

std::vector<bool> JointDistribution::stepped() const {
  std::vector<bool> all(cube_->dimensions(), true);
  for (std::size_t i = 0; const Axis& axis : domain_.axes()) all[i++] = axis.discrete();
  return all;
}

Config JointDistribution::config(Point point, Point row_probabilities) const {
  Config values = domain_.config(domain_.snap(std::move(point)));
  if (rows_.empty()) return values;
  for (const auto& [name, value] : rows_[leaf_at(std::move(row_probabilities), rows_.size())])
    values.set(name, value);
  return values;
}

Config JointDistribution::at(const Point& probabilities) const {
  if (independent()) return config(domain_.quantiles(probabilities), {});
  return at_scores(as_vector(probabilities).unaryExpr(&normal_quantile));
}

Config JointDistribution::at_groups(const Point& probabilities) const {
  Point all(cube_->dimensions());
  for (std::size_t i = 0; const Group& group : groups_) {
    // The number has enough digits to seed the group's other coordinates.
    Random random(std::bit_cast<std::uint64_t>(probabilities[i]), 0);
    for (const Index coordinate : group.coordinates) {
      all[static_cast<std::size_t>(coordinate)] =
          coordinate == group.coordinates.front() ? probabilities[i] : random.uniform();
    }
    ++i;
  }
  return at(all);
}

Config JointDistribution::at_scores(const Vector& scores) const {
  Vector tied = scores;
  for (const Group& group : std::span(groups_).first(groups_.size() - (rows_.empty() ? 0 : 1))) {
    if (group.coordinates.size() > 1)
      tied(group.coordinates) = Vector(group.factor * Vector(scores(group.coordinates)));
  }
  Point point;
  Point rest;
  for (const double score : tied) {
    if (point.size() < domain_.dimensions()) {
      point.push_back(domain_.axes()[point.size()].at_score(score));
    } else {
      rest.push_back(normal_cdf(score));
    }
  }
  return config(std::move(point), std::move(rest));
}

std::optional<Vector> JointDistribution::scores_of(const Config& config) const {
  if (!rows_.empty()) return std::nullopt;
  Vector scores(std::ssize(domain_.axes()));
  for (Index i = 0; const Axis& axis : domain_.axes()) {
    const Value* value = find_value(config, axis.name());
    if (value == nullptr || !(axis.listed() || value->is_number())) return std::nullopt;
    const double x = axis.coordinate(*value);
    if (!std::isfinite(x) || (axis.bounded() && !(x > 0 && x < 1))) return std::nullopt;
    scores[i++] = axis.score_at(x);
  }
  for (const Group& group : groups_)
    scores(group.coordinates) = Vector(whiten(group.factor, Vector(scores(group.coordinates))));
  return scores;
}

Named<double> JointDistribution::importance(const Vector& gradient) const {
  Vector shares(gradient.size());
  std::vector<std::string> names(cube_->dimensions());
  for (const Group& group : groups_) {
    shares(group.coordinates) =
        Vector(solve_factored(group.factor, group.factor * Vector(gradient(group.coordinates))));
    for (std::size_t i = 0; i < group.names.size(); ++i)
      names[static_cast<std::size_t>(group.coordinates[i])] = group.names[i];
  }
  shares = shares.normalized().cwiseAbs2();
  Named<double> named;
  for (Index i = 0; const std::string& name : names) named.set(name, shares[i++]);
  return named;
}

}  // namespace chronofleet::detail
