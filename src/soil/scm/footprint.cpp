#include "soil/scm/footprint.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace chronofleet::detail::soil {
namespace {

// For a square on the body's edge. No two share an x or a y, so a straight edge is placed to a 32nd
// of a spacing.
constexpr int fine_rays = 16;
// A rise of so many spacings from one square to the next is an edge too.
constexpr double edge_rise = 4;
constexpr double grazing = 0.2;  // The upward part of a normal.
constexpr double most_squares = 4e6;

// Of a large part, only the blocks of so many squares a side that come near the ground get rays.
constexpr std::int64_t block = 4;

Footprint::Reach near_blocks(const Footprint::Reach& whole, double bottom, double top,
                             double spacing) {
  Footprint::Reach near{whole.part, whole.high, whole.low};
  const double range = std::hypot(std::sqrt(0.5) * (block + 2) * spacing, (top - bottom) / 2);
  for (Square first = whole.low; first.x() <= whole.high.x(); first.x() += block) {
    for (first.y() = whole.low.y(); first.y() <= whole.high.y(); first.y() += block) {
      const Square last = (first + block - 1).min(whole.high);
      if ((first >= near.low).all() && (last <= near.high).all()) continue;
      const Eigen::Array2d middle = (first.cast<double>() + block / 2.0) * spacing;
      const Vector offset = Vector(middle.x(), middle.y(), (top + bottom) / 2) - whole.part->centre;
      if (whole.part->shape.surface_near(whole.part->axes.transpose() * offset, range).distance >
          range)
        continue;
      near.low = near.low.min(first);
      near.high = near.high.max(last);
    }
  }
  return near;
}

std::optional<Footprint::Reach> reach_of(const Solid::Part& part, HeightField& field) {
  const Eigen::AlignedBox3d bounds = part.bounds();
  const Eigen::Array2d size = bounds.sizes().head<2>();
  if (!((size / field.spacing() + 3).prod() < most_squares)) {
    throw InputError("spacing",
                     fmt::format("a shape of {:g} by {:g} m would cover millions of nodes. "
                                 "Raise it, or give a mesh in millimetres the scale 0.001.",
                                 size.x(), size.y()));
  }
  if (!(bounds.center().norm() < 1e12 * field.spacing()))
    throw std::runtime_error("a body on the soil went unstable: it has flown out of all range.");
  Footprint::Reach reach{&part, field.square_at(bounds.min().head<2>()),
                         field.square_at(bounds.max().head<2>())};
  const double top = field.ceiling(reach.low, reach.high);
  if (bounds.min().z() >= top) return std::nullopt;
  if ((reach.high - reach.low > 4 * block).any())
    reach = near_blocks(reach, bounds.min().z(), top, field.spacing());
  return (reach.low <= reach.high).all() ? std::optional(reach) : std::nullopt;
}

}  // namespace

std::vector<Footprint::Group> Footprint::groups_of(const Solid& body, HeightField& field) {
  std::vector<Group> groups;
  for (const Solid::Part& part : body.parts()) {
    const std::optional<Reach> reach = reach_of(part, field);
    if (!reach) continue;
    Group own{{*reach}, reach->low - 1, reach->high + 1};
    const auto overlaps = [&own](const Group& other) {
      return (other.low < own.high - 1).all() && (own.low < other.high - 1).all();
    };
    for (auto other = std::ranges::find_if(groups, overlaps); other != groups.end();
         other = std::ranges::find_if(groups, overlaps)) {
      own.parts.insert(own.parts.end(), other->parts.begin(), other->parts.end());
      own.low = own.low.min(other->low);
      own.high = own.high.max(other->high);
      groups.erase(other);
    }
    groups.push_back(std::move(own));
  }
  return groups;
}

void Footprint::cast_middles(const Group& group, HeightField& field) {
  for (const auto& [part, low, high] : group.parts) {
    for (Square square = low; square.x() <= high.x(); ++square.x()) {
      for (square.y() = low.y(); square.y() <= high.y(); ++square.y()) {
        const Eigen::Array2d middle = field.middle_of(square);
        const Surface underside = part->underside(middle.x(), middle.y());
        Sample& sample = samples_[place_of(square)];
        if (underside.distance >= sample.underside.distance) continue;
        sample.underside = underside;
        sample.ground = field.at(square).rest;
      }
    }
  }
}

std::optional<double> Footprint::edge_at(const Square& square, bool all) const {
  double lowest = HUGE_VAL, highest = -HUGE_VAL;
  bool sunk = false;
  for (const std::int64_t i : {-1, 0, 1}) {
    const Sample* row = &samples_[place_of(square + Square(i, -1))];
    for (const Sample& sample : std::span(row, 3)) {
      lowest = std::min(lowest, sample.underside.distance);
      highest = std::max(highest, sample.underside.distance);
      sunk = sunk || sample.sunk();
    }
  }
  const double limit = lowest + edge_rise * spacing_;
  return all || (sunk && highest > limit) ? std::optional(limit) : std::nullopt;
}

Footprint::Touch Footprint::sample_finely(const Group& group, Touch touch, double highest) const {
  const Eigen::Array2d corner = touch.square.cast<double>() * spacing_;
  Vector points = Vector::Zero(), normals = Vector::Zero();
  double hits = 0;
  for (int ray = 0; ray < fine_rays; ++ray) {
    const Eigen::Array2d place =
        corner + (Eigen::Array2d(ray, 7 * ray % fine_rays) + 0.5) * (spacing_ / fine_rays);
    Surface lowest{highest, Vector::Zero()};
    for (const auto& [part, low, high] : group.parts) {
      if ((touch.square < low).any() || (touch.square > high).any()) continue;
      const Surface underside = part->underside(place.x(), place.y());
      if (underside.distance < lowest.distance) lowest = underside;
    }
    // A ray that grazes a side would lift the whole square's mean.
    if (lowest.normal.z() > -grazing) continue;
    points += Vector(place.x(), place.y(), lowest.distance);
    normals += lowest.normal;
    ++hits;
  }
  touch.cover = hits / fine_rays;
  touch.point = hits > 0 ? Vector(points / hits) : Vector(0, 0, HUGE_VAL);
  touch.normal = normals.normalized();
  return touch;
}

void Footprint::take(const Group& group, HeightField& field, std::int64_t step) {
  spacing_ = field.spacing();
  low_ = group.low;
  size_ = group.high - group.low + 1;
  samples_.assign(static_cast<std::size_t>(size_.prod()), {});
  touches_.clear();
  centre_ = std::ranges::max(group.parts, {}, [](const Reach& one) {
              return one.part->shape.radius();
            }).part->centre;
  cast_middles(group, field);
  // So narrow a body could stand between the middles.
  const bool narrow = size_.minCoeff() <= 4;
  // A ball has no edge to find, once a few squares fit across it.
  const Shape& first = group.parts.front().part->shape;
  const bool round = group.parts.size() == 1 && first.kind() == SoilShape::Kind::sphere &&
                     first.radius() >= 2 * spacing_;
  for (Square square = low_ + 1; square.x() < group.high.x(); ++square.x()) {
    for (square.y() = low_.y() + 1; square.y() < group.high.y(); ++square.y()) {
      Sample& sample = samples_[place_of(square)];
      const std::optional<double> edge = round ? std::nullopt : edge_at(square, narrow);
      if (!edge && !sample.sunk()) continue;
      const Eigen::Array2d middle = field.middle_of(square);
      Touch touch{&field.at(square),
                  square,
                  {middle.x(), middle.y(), sample.underside.distance},
                  sample.underside.normal,
                  1};
      if (edge) touch = sample_finely(group, touch, *edge);
      // A node that an edge has just slid onto takes the shear that the edge brings.
      if (!edge) sample.shear = Eigen::Vector4f::Zero();
      if (touch.node->step >= step - 1) sample.shear = touch.node->shear;
      if (touch.point.z() >= touch.node->rest) continue;
      sample.cover = touch.cover;
      touches_.push_back(touch);
    }
  }
}

// The perimeter is the integral of the cover's gradient, whichever way an edge runs.
double Footprint::inverse_width() const {
  double area = 0, perimeter = 0;
  for (const Touch& touch : touches_) area += touch.cover;
  const auto row = static_cast<std::size_t>(size_.y());
  for (std::size_t k = 0; k + row + 1 < samples_.size(); ++k) {
    const double one = samples_[k + row + 1].cover - samples_[k].cover;
    const double other = samples_[k + row].cover - samples_[k + 1].cover;
    if (one != 0 || other != 0) perimeter += std::sqrt((one * one + other * other) / 2);
  }
  return perimeter / (2 * area * spacing_);
}

Eigen::Vector4d Footprint::shear_near(const Touch& touch, const Eigen::Array2d& offset) const {
  // From the rectangle's corner, where truncating is rounding down.
  const Eigen::Array2d place = (touch.square - low_).cast<double>() + offset;
  if (!((place >= 0).all() && (place < (size_ - 1).cast<double>()).all()))
    return Eigen::Vector4d::Zero();
  const Square whole = place.cast<std::int64_t>();
  const double x = place.x() - static_cast<double>(whole.x()),
               y = place.y() - static_cast<double>(whole.y());
  const Sample* first = &samples_[place_of(low_ + whole)];
  Eigen::Vector4d sum = Eigen::Vector4d::Zero();
  double weights = 0;
  const auto add = [&](const Sample& sample, double weight) {
    const double depth = sample.ground - touch.point.z();
    if (sample.shear) {
      sum += weight * sample.shear->cast<double>();
      weights += weight;
    } else if (depth > 0 && !sample.sunk()) {
      // The body's surface enters the ground between the two squares, with no shear.
      weights += weight * (sample.underside.distance - touch.point.z()) / depth;
    }
  };
  add(first[0], (1 - x) * (1 - y));
  add(first[1], (1 - x) * y);
  add(first[size_.y()], x * (1 - y));
  add(first[size_.y() + 1], x * y);
  return weights > 0 ? Eigen::Vector4d(sum / weights) : sum;
}

}  // namespace chronofleet::detail::soil
