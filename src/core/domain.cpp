#include "core/domain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chronofleet/profile.hpp>
#include <cmath>
#include <limits>

#include "core/knots.hpp"
#include "core/limits.hpp"
#include "core/names.hpp"

namespace chronofleet::detail {
namespace {

bool all_finite(const Value& value) {
  if (value.is_list()) return std::ranges::all_of(value.list(), all_finite);
  if (value.is_table()) return std::ranges::all_of(value.table(), all_finite, &Table::Entry::value);
  return !value.is_number() || std::isfinite(value.number());
}

void check_plain(const std::string& name, const Distribution& distribution) {
  if (distribution.knots || distribution.duration) {
    const char* option = distribution.knots ? "knots" : "duration";
    throw InputError(
        fmt::format("parameters.{}.{}", name, option),
        "only a spline or a piecewise profile has it. Remove it, or use one of those.");
  }
  for (const Value& value : distribution.arguments) {
    try {
      if (Profile::describes(value)) (void)Profile(value);
    } catch (const InputError& error) {
      throw InputError("parameters." + name, error.what());
    }
  }
}

}  // namespace

Domain::Domain(const Space& space, const std::vector<std::string>& constraints,
               const std::vector<std::string>& other_names) {
  for (const auto& [name, distribution] : space) {
    if (!all_finite(distribution.arguments)) {
      throw InputError("parameters." + name,
                       "NaN and infinity cannot be stored. Give finite numbers.");
    }
    if (const Distribution* owner = space.find(profile_name(name));
        owner != nullptr && is_profile(*owner)) {
      throw InputError(
          "parameters." + name,
          fmt::format("it is named like a knot of '{}'. Rename it.", profile_name(name)));
    }
    if (distribution.bounds &&
        (is_profile(distribution) || distribution.kind == Distribution::Kind::fixed)) {
      throw InputError("parameters." + name + ".bounds",
                       "a profile or a fixed value takes none. Remove them.");
    }
    if (is_profile(distribution)) {
      std::ranges::move(knot_axes(name, distribution), std::back_inserter(axes_));
      template_.set(name, lowest_profile(distribution));
      continue;
    }
    check_plain(name, distribution);
    const bool varies = distribution.kind != Distribution::Kind::fixed;
    if (varies) axes_.emplace_back(name, distribution);
    template_.set(name,
                  varies || distribution.arguments.empty() ? Value() : distribution.arguments[0]);
  }
  if (std::max(axes_.size(), space.size()) > most_names) {
    throw InputError(
        "parameters",
        fmt::format(
            "there are {}, and the limit is {}. Give fixed values as one list, or in a file.",
            std::max(axes_.size(), space.size()), most_names));
  }
  std::vector<std::string> known = by_knot(template_).names();
  known.insert(known.end(), other_names.begin(), other_names.end());
  for (const std::string& text : constraints) {
    const std::string key = fmt::format("constraints.{}", constraints_.size());
    const Expression& constraint = constraints_.emplace_back(key, text);
    if (!constraint.has_comparison()) {
      throw InputError(key,
                       fmt::format("\"{0}\" compares nothing. Write, say, \"{0} > 0\".", text));
    }
    for (const std::string& name : constraint.names()) {
      if (const Value* value = template_.find(name);
          value != nullptr && Profile::describes(*value)) {
        throw InputError(
            key, fmt::format("\"{}\" uses '{}', which is a profile. Name its knots, such as {}.",
                             text, name, knot_name(name, 0)));
      }
      if (std::ranges::find(known, name) == known.end()) {
        throw InputError(key, fmt::format("\"{}\" uses '{}', which is not among the parameters. {}",
                                          text, name, suggest(name, known)));
      }
    }
  }
}

bool Domain::discrete() const { return std::ranges::all_of(axes_, &Axis::discrete); }

double Domain::size() const {
  double size = 1;
  for (const Axis& axis : axes_) {
    size *= axis.count() > 0 ? static_cast<double>(axis.count())
                             : std::numeric_limits<double>::infinity();
  }
  return size;
}

Config Domain::config(const Point& point) const {
  Config config = template_;
  for (std::size_t i = 0; i < axes_.size();) {
    if (Value* plain = config.find(axes_[i].name())) {
      *plain = axes_[i].value(point[i]);
      ++i;
      continue;
    }
    // A profile's knots are axes in a row.
    const std::string_view name = profile_name(axes_[i].name());
    List knots = config.at(name).table().at("values").list();
    for (Value& knot : knots) {
      knot = axes_[i].value(point[i]);
      ++i;
    }
    config.set(name, with_knots(config.at(name), std::move(knots)));
  }
  return config;
}

Point Domain::point(const Config& config) const {
  Point point;
  point.reserve(axes_.size());
  for (const Axis& axis : axes_) point.push_back(axis.coordinate(value_at(config, axis.name())));
  return point;
}

Point Domain::quantiles(Point probabilities) const {
  for (std::size_t i = 0; i < axes_.size(); ++i)
    probabilities[i] = axes_[i].quantile(probabilities[i]);
  return probabilities;
}

Point Domain::snap(Point point) const {
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    point[i] = axes_[i].snap(axes_[i].bounded() ? std::clamp(point[i], 0.0, 1.0) : point[i]);
  }
  return point;
}

Point Domain::draw(Random& random) const {
  Point point(axes_.size());
  for (double& x : point) x = random.uniform();
  return snap(quantiles(std::move(point)));
}

const Expression* Domain::violated(const Config& config) const {
  for (const Expression& constraint : constraints_) {
    if (!constraint.holds(config)) return &constraint;
  }
  return nullptr;
}

bool Domain::feasible(const Point& point) const {
  return constraints_.empty() || violated(config(point)) == nullptr;
}

}  // namespace chronofleet::detail
