#include "analysis/step_convergence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/fit/target.hpp"
#include "numerics/time_series.hpp"

namespace chronofleet::detail {
namespace {

// The tuning constants of the check of a step.
struct RichardsonTuning {
  double rounding = 1e-11;  // Relative; smaller changes have no order.
  double min_order = 0.4;   // Below it, extrapolation triples the noise.
};
constexpr RichardsonTuning richardson_tuning;

double largest(const Series& values) {
  double size = 0;
  for (const double value : values) size = std::max(size, std::abs(value));
  return size;
}

// The first run's output as a target, so that a run's residuals are its differences from that.
Target as_target(const std::string& name, const std::vector<Outputs>& runs) {
  Target target{.name = name};
  const auto* values = std::get_if<Series>(runs[0].find(name));
  const Series* times = clock_values(runs[0]);
  if (values == nullptr) {
    target.values = {std::get<double>(runs[0].at(name))};
    return target;
  }
  const bool timed = times != nullptr && times->size() == values->size();
  const auto reaches = [&](const Outputs& run, double time) {
    const Series* own = clock_values(run);
    return own != nullptr && !own->empty() && own->front() <= time && time <= own->back();
  };
  target.length = values->size();
  if (timed) target.along = clock_of(runs[0]);
  for (std::size_t i = 0; i < values->size(); ++i) {
    if (timed &&
        !std::ranges::all_of(runs, [&](const Outputs& run) { return reaches(run, (*times)[i]); }))
      continue;
    if (timed) target.abscissas.push_back((*times)[i]);
    target.positions.push_back(i);
    target.values.push_back((*values)[i]);
  }
  return target;
}

// Empty unless each change goes the way of the one before, and is smaller by about the same factor.
std::optional<double> observed_order(const std::vector<Series>& changes) {
  std::optional<double> order;
  for (std::size_t i = 1; i < changes.size(); ++i) {
    const Series& before = changes[i - 1];
    const Series& now = changes[i];
    const double next = std::log2(largest(before) / largest(now));
    if (!(std::inner_product(now.begin(), now.end(), before.begin(), 0.0) > 0) ||
        next < richardson_tuning.min_order ||
        (order && std::abs(next - *order) > std::max(next, *order) / 2)) {
      return std::nullopt;
    }
    order = next;
  }
  return order;
}

std::optional<StepConvergence> converge(const std::string& name, const std::vector<Outputs>& runs) {
  const Target target = as_target(name, runs);
  Series offset(target.values.size());
  std::vector<Series> changes;
  double spread = 0;
  for (std::size_t i = 1; i < runs.size(); ++i) {
    const Vector change =
        Predictor(target, runs[i]).at(target.rows_without({}), 0) - as_vector(target.values);
    Series next(change.begin(), change.end());
    std::ranges::transform(next, offset, std::back_inserter(changes.emplace_back()), std::minus());
    offset = std::move(next);
    spread = std::max(spread, largest(offset));
  }
  const double size = std::max(largest(target.values), spread);
  if (!(spread > richardson_tuning.rounding * size)) return std::nullopt;

  StepConvergence found{.output = name, .order = observed_order(changes), .error = spread / size};
  if (!found.order) return found;
  for (std::size_t i = 0; i < offset.size(); ++i)
    offset[i] += changes.back()[i] / (std::exp2(*found.order) - 1);
  found.error = largest(offset) / size;
  if (std::holds_alternative<double>(runs[0].at(name))) found.limit = target.values[0] + offset[0];
  return found;
}

}  // namespace

std::vector<StepConvergence> step_convergence(const std::vector<Outputs>& runs) {
  std::vector<StepConvergence> all;
  for (const std::string& name : runs.front().names()) {
    try {
      if (auto found = name == clock_of(runs[0]) ? std::nullopt : converge(name, runs))
        all.push_back(*found);
    } catch (const Mismatch&) {
      continue;  // It is missing from a run, or has another length and no times.
    }
  }
  std::ranges::stable_sort(all, std::greater(), &StepConvergence::error);
  return all;
}

}  // namespace chronofleet::detail
