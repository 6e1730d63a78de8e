#include "workflows/sensitivity/independence.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "core/knots.hpp"
#include "core/marginal.hpp"

namespace chronofleet::detail {

namespace {

// A constraint that applies less often does no harm.
constexpr std::int64_t constraint_probes = 1000;

// The least and greatest value that meet it. Empty unless those between do, and some others do not.
std::optional<std::pair<double, double>> allowed_interval(const Axis& axis,
                                                          const Expression& constraint,
                                                          Config config) {
  const auto value = [&axis](double score) { return axis.value(axis.at_score(score)).number(); };
  const auto holds = [&](double score) {
    config.set(axis.name(), value(score));
    return constraint.holds(config);
  };
  constexpr double spacing = 1.0 / 64;
  constexpr int reach = 8 * 64;
  std::vector<double> allowed;
  for (int i = -reach; i <= reach; ++i) {
    if (holds(i * spacing)) allowed.push_back(i * spacing);
  }
  const double harmless = normal_quantile(0.1 / constraint_probes);
  if (allowed.size() < 2 ||
      allowed.back() - allowed.front() > spacing * static_cast<double>(allowed.size() - 1) ||
      (allowed.front() < harmless && allowed.back() > -harmless))
    return std::nullopt;
  const auto edge = [&](double inside, double side) {
    if (side * inside >= reach * spacing) return side * HUGE_VAL;
    for (int halvings = 1; halvings < 40; ++halvings) {
      const double further = inside + side * std::ldexp(spacing, -halvings);
      if (holds(further)) inside = further;
    }
    return value(inside);
  };
  const double first = edge(allowed.front(), -1);
  const double last = edge(allowed.back(), 1);
  return first < last ? std::optional(std::pair(first, last)) : std::nullopt;
}

}  // namespace

void bound_by_constraints(Study& study) {
  for (std::size_t i = 0; const std::string& text : study.constraints) {
    const Expression constraint(fmt::format("constraints.{}", i++), text);
    const Domain domain(study.parameters);
    const Config config = domain.config(Point(domain.dimensions(), 0.5));
    std::vector<Axis> read = domain.axes();
    std::erase_if(read, [&](const Axis& axis) {
      return std::ranges::count(constraint.names(), axis.name()) == 0;
    });
    const auto is_plain = [&config](const std::string& name) { return config.contains(name); };
    if (read.size() != 1 || !read[0].ordered() ||
        !std::ranges::all_of(constraint.names(), is_plain))
      continue;
    if (const auto interval = allowed_interval(read[0], constraint, config)) {
      Distribution& law = *study.parameters.find(read[0].name());
      const auto [low, high] = bounds_of("", law);
      law = truncated(law, std::max(low, interval->first), std::min(high, interval->second));
    }
  }
}

void check_unconstrained(const UncertainInputs& inputs) {
  const Domain& domain = inputs.domain();
  for (std::int64_t i = 0; i < constraint_probes && !domain.constraints().empty(); ++i) {
    Random random(0, i);
    if (const Expression* constraint =
            domain.violated(inputs.joint().at(inputs.joint().cube().draw(random)))) {
      throw InputError(
          fmt::format("constraints.{}", constraint - domain.constraints().data()),
          fmt::format("\"{}\" rules out part of the ranges, but Sobol's indices need independent "
                      "parameters. Narrow the ranges until it always holds, or vary a ratio or a "
                      "difference instead.",
                      constraint->text()));
    }
  }
}

Domain group_domain(const Space& parameters, const UncertainInputs& inputs) {
  if (inputs.joint().independent()) return Domain(parameters);
  Space space;
  for (const JointDistribution::Group& group : inputs.joint().groups()) {
    const std::string name = fmt::format("{}", fmt::join(group.names, "+"));
    const Distribution* own = parameters.find(name);
    space.set(name, own != nullptr ? *own : uniform(0, 1));
  }
  return Domain(space);
}

}  // namespace chronofleet::detail
