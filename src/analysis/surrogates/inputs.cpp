#include "analysis/surrogates/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/surrogates/matrices.hpp"
#include "analysis/surrogates/profiles.hpp"
#include "analysis/surrogates/spaces.hpp"
#include "analysis/surrogates/tuning.hpp"
#include "core/json.hpp"
#include "core/knots.hpp"
#include "core/marginal.hpp"
#include "core/names.hpp"
#include "numerics/sobol.hpp"

namespace chronofleet::detail {
namespace {

// Between a grid's levels there are values too, and a user will ask for them.
Space input_space(Space declared, const Table& defaults, const std::vector<Example>& examples) {
  for (const auto& [name, distribution] : Space(declared)) {
    const List& levels = distribution.arguments;
    if (is_derived(distribution)) declared.erase(name);
    if (Marginal::describes(distribution) || distribution.kind == Distribution::Kind::empirical) {
      // An output is smoother in the value than in its quantile, which ends at a bound.
      List values;
      for (const Example& example : examples) values.emplace_back(example.params.at(name).number());
      declared.set(name, distribution_of(values));
    }
    if (distribution.kind == Distribution::Kind::grid &&
        std::ranges::all_of(levels, &Value::is_number))
      declared.set(name, levels.size() > 1 ? range_around(levels) : fixed(levels.at(0)));
  }
  Space space = covering(declared, examples);
  for (const auto& [name, value] : defaults) {
    if (!space.contains(name) && !value.is_null()) space.set(name, fixed(value));
  }
  return space;
}

// Those that marked the training's edge.
std::vector<std::string> constraints_met(const Space& space, std::vector<std::string> constraints,
                                         const std::vector<Example>& examples) {
  std::erase_if(constraints, [&](const std::string& text) {
    try {
      const Domain domain(space, {text});
      return !std::ranges::all_of(examples, [&](const Example& example) {
        return domain.feasible(domain.point(example.params));
      });
    } catch (const InputError&) {
      return true;
    }
  });
  return constraints;
}

std::vector<double> covered_part(const Axis& axis, std::vector<double> seen) {
  const auto count = static_cast<double>(seen.size());
  std::ranges::sort(seen);
  seen.erase(std::unique(seen.begin(), seen.end()), seen.end());
  if (!axis.ordered()) return seen;
  if (!axis.bounded() || seen.size() == 1) return {seen.front(), seen.back()};
  // A sample stops a few of its gaps short of the bounds that it was drawn within.
  const double margin =
      std::min(surrogate_tuning.range_gaps / count, 0.5) * (seen.back() - seen.front());
  return {axis.snap(std::max(seen.front() - margin, axis.snap(0))),
          axis.snap(std::min(seen.back() + margin, axis.snap(1)))};
}

std::vector<std::string> read_texts(const Value& list) {
  std::vector<std::string> texts;
  for (const Value& text : list.list()) texts.push_back(text.text());
  return texts;
}

}  // namespace

Space covering(const Space& declared, const std::vector<Example>& examples) {
  Space space = declared;
  for (const auto& [name, distribution] : declared) {
    if (is_derived(distribution)) continue;
    List values;
    for (const Example& example : examples) values.push_back(example.params.at(name));
    if (!holds_all(name, distribution, values)) space.set(name, distribution_of(values));
  }
  return space;
}

SurrogateInputs::SurrogateInputs(const Space& declared, const std::vector<std::string>& constraints,
                                 const Table& defaults, const std::vector<Example>& examples)
    : space_(input_space(declared, defaults, examples)),
      constraints_(constraints_met(space_, constraints, examples)),
      domain_(space_, constraints_),
      covered_(domain_.dimensions()) {
  for (const auto& [name, distribution] : space_) {
    const bool is_fixed = distribution.kind == Distribution::Kind::fixed;
    defaults_.set(name, is_fixed                  ? distribution.arguments.at(0)
                        : defaults.contains(name) ? defaults.at(name)
                                                  : Value());
  }
  Matrix points(std::ssize(examples), std::ssize(covered_));
  for (Index i = 0; const Example& example : examples)
    points.row(i++) = as_vector(domain_.point(example.params));
  for (std::size_t j = 0; j < covered_.size(); ++j) {
    const Vector seen = points.col(static_cast<Index>(j));
    covered_[j] = covered_part(domain_.axes()[j], {seen.begin(), seen.end()});
  }
  support_.emplace(domain_, points);
}

SurrogateInputs::SurrogateInputs(const Table& table)
    : space_(space_from_table(table.at("parameters").table())),
      constraints_(read_texts(table.at("constraints"))),
      domain_(space_, constraints_) {
  for (const std::string& name : space_.names())
    defaults_.set(name, table.at("defaults").table().at(name));
  for (const Axis& axis : domain_.axes()) {
    const Vector part =
        read_vector(table.at("covered").list().at(covered_.size()), axis.ordered() ? 2 : -1);
    covered_.emplace_back(part.begin(), part.end());
  }
  if (const Value* support = table.find("support"); support != nullptr && !support->is_null())
    support_.emplace(domain_, support->table());
}

Table SurrogateInputs::to_table() const {
  List covered;
  for (const auto& part : covered_) covered.emplace_back(List(part.begin(), part.end()));
  return {{"parameters", space_to_table(space_)},
          {"constraints", List(constraints_.begin(), constraints_.end())},
          {"defaults", defaults_},
          {"covered", std::move(covered)},
          {"support", support_ ? support_->to_table() : Value()}};
}

bool SurrogateInputs::takes(const std::string& name, const Value& value) const {
  const Distribution* distribution = space_.find(name);
  if (distribution == nullptr) return false;
  if (is_profile(*distribution) && is_list_of_knots(value)) return true;
  if (distribution->kind != Distribution::Kind::fixed)
    return coordinates_of(name, *distribution, {value}).has_value();
  return value.is_list() == distribution->arguments.at(0).is_list();
}

bool SurrogateInputs::covers(std::size_t axis, double coordinate) const {
  const std::vector<double>& part = covered_[axis];
  if (domain_.axes()[axis].ordered())
    return coordinate >= part[0] - surrogate_tuning.range_tolerance &&
           coordinate <= part[1] + surrogate_tuning.range_tolerance;
  return std::ranges::any_of(
      part, [&](double x) { return std::abs(x - coordinate) < surrogate_tuning.range_tolerance; });
}

std::string SurrogateInputs::range_warning(std::size_t axis) const {
  const Axis& along = domain_.axes()[axis];
  std::vector<std::string> values;
  for (const double x : covered_[axis]) {
    const Value value = along.value(x);
    values.push_back(value.is_number() ? fmt::format("{:g}", value.number()) : to_json(value));
  }
  return fmt::format(
      "'{}' is outside the surrogate's training range ({:.200}), so the outputs are a guess.",
      along.name(), along.ordered() ? values[0] + " to " + values[1] : join_words(values));
}

Config SurrogateInputs::completed(const Config& given) const {
  Config config = defaults_;
  for (const auto& [name, value] : given) {
    if (config.contains(name)) {
      config.set(name, value);
    } else if (std::ranges::count(domain_.axes(), name, &Axis::name) == 0) {
      const Distribution* owner = space_.find(profile_name(name));
      throw InputError(
          name, owner != nullptr && is_profile(*owner)
                    ? fmt::format("the surrogate has no such knot. They are numbered from 0 to {}.",
                                  owner->knots.value() - 1)
                    : "the surrogate has no such parameter. " + suggest(name, config.names()));
    }
  }
  for (const auto& [name, distribution] : space_) {
    if (is_profile(distribution))
      config.set(name, given_profile(name, distribution, given, defaults_.at(name)));
  }
  return config;
}

Point SurrogateInputs::locate(const Config& given, std::vector<std::string>& warnings) const {
  bool inside = true;
  const auto warn = [&](std::string text) {
    inside = false;
    if (std::ranges::count(warnings, text) == 0) warnings.push_back(std::move(text));
  };
  const Config config = completed(given);
  const std::optional<Point> point = point_of(domain_, config);
  Config trained = config;
  for (const auto& [name, distribution] : space_) {
    const Value& value = config.at(name);
    if (distribution.kind == Distribution::Kind::fixed && value != distribution.arguments.at(0)) {
      trained.set(name, distribution.arguments[0]);
      warn(fmt::format(
          "'{}' is outside the surrogate's training range (only {:.80}), and has no effect.", name,
          to_json(distribution.arguments[0])));
    }
    if (point || distribution.kind == Distribution::Kind::fixed || takes(name, value)) continue;
    if (!given.contains(name))
      throw InputError(name, "the surrogate needs this parameter. Add it.");
    throw InputError(name,
                     fmt::format("the surrogate cannot take {:.80}. It was trained on {:.300}.",
                                 to_json(value), describe_distribution(distribution)));
  }
  for (std::size_t j = 0; j < covered_.size(); ++j) {
    if (!covers(j, point.value()[j])) warn(range_warning(j));
  }
  if (const Expression* constraint = domain_.violated(trained)) {
    warn(
        fmt::format("the parameters are outside the surrogate's training range ({}), so the "
                    "outputs are a guess.",
                    constraint->text()));
  }
  if (inside && support_ && !support_->contains(point.value())) {
    warn(
        "the parameters are far from all of the surrogate's training trials, although each is in "
        "its range, so the outputs are a guess.");
  }
  return point.value();
}

Matrix SurrogateInputs::sample(Index count) const {
  Sobol sobol(domain_.dimensions(), 0);
  Matrix points(count, std::ssize(covered_));
  Index found = 0;
  for (std::int64_t i = 0; i < 20 * count && found < count; ++i) {
    Point point = domain_.quantiles(sobol.point(i));
    for (std::size_t j = 0; j < point.size(); ++j) {
      const Axis& axis = domain_.axes()[j];
      if (axis.ordered() && axis.bounded() && !axis.discrete())
        point[j] = std::lerp(covered_[j][0], covered_[j][1], point[j]);
    }
    point = domain_.snap(std::move(point));
    if (domain_.feasible(point)) points.row(found++) = as_vector(point);
  }
  return points.topRows(found);
}

}  // namespace chronofleet::detail
