#include "analysis/surrogates/spaces.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/json.hpp"
#include "core/marginal.hpp"
#include "core/names.hpp"

namespace chronofleet::detail {
namespace {

using Kind = Distribution::Kind;

void read_option(const Value& value, std::optional<double>& field) { field = value.number(); }
void read_option(const Value& value, std::optional<std::int64_t>& field) {
  field = value.integer();
}

void read_option(const Value& value, std::optional<List>& field) { field = value.list(); }

// A profile's axes are its knots' values, which mean something else at other times.
bool has_other_times(const Domain& domain, const Point& point, const Config& config) {
  for (const auto& [name, value] : config) {
    const auto is_knot = [&](const Axis& axis) {
      return axis.name().starts_with(name) && !config.contains(axis.name());
    };
    if (!value.is_table() || std::ranges::none_of(domain.axes(), is_knot)) continue;
    Table expected = domain.config(point).at(name).table();
    expected.set("values", value.table().at("values"));
    if (expected != value.table()) return true;
  }
  return false;
}

}  // namespace

bool is_derived(const Distribution& distribution) {
  return distribution.kind == Kind::fixed && distribution.arguments.at(0).is_null();
}

std::optional<Point> point_of(const Domain& domain, const Config& config) {
  try {
    Point point = domain.point(config);
    for (std::size_t j = 0; const Axis& axis : domain.axes()) {
      const double x = point.at(j++);
      if (!std::isfinite(x) || (axis.listed() && x > 1)) return std::nullopt;
    }
    if (has_other_times(domain, point, config)) return std::nullopt;
    return point;
  } catch (const std::logic_error&) {
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<Point> coordinates_of(const std::string& name, const Distribution& distribution,
                                    const List& values) {
  const Domain domain(Space{{name, distribution}});
  Point all;
  for (const Value& value : values) {
    const auto point = point_of(domain, {{name, value}});
    if (!point) return std::nullopt;
    all.insert(all.end(), point->begin(), point->end());
  }
  return all;
}

bool holds_all(const std::string& name, const Distribution& distribution, const List& values) {
  if (distribution.kind == Kind::fixed)
    return std::ranges::count(values, distribution.arguments.at(0)) == std::ssize(values);
  const auto coordinates = coordinates_of(name, distribution, values);
  const bool bounded = distribution.kind != Kind::normal && distribution.kind != Kind::lognormal &&
                       !Marginal::describes(distribution);
  return coordinates && std::ranges::all_of(*coordinates, [bounded](double x) {
           return !bounded || std::abs(x - 0.5) <= 0.5 + 1e-9;
         });
}

Distribution range_around(const List& numbers) {
  std::set<double> sorted;
  for (const Value& number : numbers) sorted.insert(number.number());
  const double low = *sorted.begin();
  const double high = *sorted.rbegin();
  const double median = *std::next(sorted.begin(), (std::ssize(sorted) - 1) / 2);
  const bool logarithmic = low > 0 && high >= 20 * low && median < low + (high - low) / 4;
  return logarithmic ? loguniform(low, high) : uniform(low, high);
}

Distribution distribution_of(const List& values) {
  if (std::ranges::count(values, values.at(0)) == std::ssize(values)) return fixed(values[0]);
  if (std::ranges::all_of(values, &Value::is_number)) {
    Distribution range = range_around(values);
    if (!std::ranges::all_of(values, &Value::is_integer)) return range;
    // The model may count with it.
    if (range.kind == Kind::uniform) {
      return randint(std::llround(range.arguments[0].number()),
                     std::llround(range.arguments[1].number()) + 1);
    }
    range.step = 1;
    return range;
  }
  List distinct;
  for (const Value& value : values) {
    if (std::ranges::find(distinct, value) == distinct.end()) distinct.push_back(value);
  }
  return choice(std::move(distinct));
}

std::string describe_distribution(const Distribution& distribution) {
  return kind_name(distribution) + " " + to_json(distribution.arguments);
}

Table space_to_table(const Space& space) {
  Table table;
  for (const auto& [name, distribution] : space) {
    const Table entry{{"kind", kind_name(distribution)}, {"arguments", distribution.arguments}};
    table.set(name, with_options(entry, distribution));
  }
  return table;
}

Space space_from_table(const Table& table) {
  Space space;
  for (const auto& [name, stored] : table) {
    const Table& entry = stored.table();
    Distribution distribution{
        parse_name<Kind>(entry.at("kind").text(), distribution_names, "distribution"),
        entry.at("arguments").list()};
    if (distribution.arguments.empty()) throw std::invalid_argument("a parameter has no values");
    for_each_option(distribution, [&entry](const char* key, auto& field) {
      if (const Value* value = entry.find(key)) read_option(*value, field);
    });
    space.set(name, std::move(distribution));
  }
  return space;
}

}  // namespace chronofleet::detail
