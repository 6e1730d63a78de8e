#include "core/domain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/names.hpp"

namespace chronofleet::detail {
namespace {

bool all_finite(const Value& value) {
  if (value.is_list()) return std::ranges::all_of(value.list(), all_finite);
  if (value.is_table()) return std::ranges::all_of(value.table(), all_finite, &Table::Entry::value);
  return !value.is_number() || std::isfinite(value.number());
}

}  // namespace

Domain::Domain(const Space& space, const std::vector<std::string>& constraints,
               const std::vector<std::string>& other_names) {
  for (const auto& [name, distribution] : space) {
    if (!all_finite(distribution.arguments)) {
      throw InputError("parameters." + name,
                       "NaN and infinity cannot be stored. Give finite numbers.");
    }
    const bool varies = distribution.kind != Distribution::Kind::fixed;
    if (varies) axes_.emplace_back(name, distribution);
    template_.set(name,
                  varies || distribution.arguments.empty() ? Value() : distribution.arguments[0]);
  }
  std::vector<std::string> known = space.names();
  known.insert(known.end(), other_names.begin(), other_names.end());
  for (const std::string& text : constraints) {
    const std::string key = fmt::format("constraints.{}", constraints_.size());
    const Expression& constraint = constraints_.emplace_back(key, text);
    if (!constraint.has_comparison()) {
      throw InputError(key,
                       fmt::format("\"{0}\" compares nothing. Write, say, \"{0} > 0\".", text));
    }
    for (const std::string& name : constraint.names()) {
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
  for (std::size_t i = 0; i < axes_.size(); ++i)
    config.set(axes_[i].name(), axes_[i].value(point[i]));
  return config;
}

Point Domain::point(const Config& config) const {
  Point point;
  point.reserve(axes_.size());
  for (const Axis& axis : axes_) point.push_back(axis.coordinate(config.at(axis.name())));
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

const Expression* Domain::violated(const Config& config) const {
  for (const Expression& constraint : constraints_) {
    // Negated so that NaN is a violation too.
    if (!(std::abs(constraint.evaluate(config)) > 0)) return &constraint;
  }
  return nullptr;
}

bool Domain::feasible(const Point& point) const {
  return constraints_.empty() || violated(config(point)) == nullptr;
}

}  // namespace chronofleet::detail
