#include "workflows/surrogate/sampling.hpp"

#include "analysis/surrogates/observations.hpp"
#include "analysis/surrogates/spaces.hpp"
#include "search/points.hpp"
#include "workflows/common/extensions.hpp"

namespace chronofleet::detail {
namespace {

// The counts of trials at which the errors are worked out anew. They are fixed, so that a resumed
// study has the same.
std::int64_t last_milestone(std::int64_t count) {
  std::int64_t milestone = 0;
  for (std::int64_t next = 0; next <= count; next += 1 + next / 12) milestone = next;
  return milestone;
}

}  // namespace

SurrogateSampling::SurrogateSampling(const Plan& plan, const Domain& domain, std::int64_t budget,
                                     const std::vector<Run>& runs)
    : options_(std::get<SurrogateOptions>(plan.study.workflow)),
      domain_(domain),
      // Not the points of a `doe` with the same seed, which may be its data, or a test of it.
      seed_(mix(static_cast<std::uint64_t>(plan.study.seed) + 1)) {
  if (budget == 0) return;
  const bool sobol = options_.adaptive && domain.dimensions() > 0;
  design_ = sobol ? sobol_design(domain, seed_)
                  : latin_hypercube(domain, seed_, ends_of_runs(runs, budget, plan.reused));
  for (std::size_t i = 0; plan.examples && i < plan.examples->examples.size(); ++i) {
    const Example& example = plan.examples->examples[i];
    const bool fits = std::ranges::all_of(plan.study.parameters, [&](const auto& parameter) {
      return parameter.value.kind != Distribution::Kind::fixed || is_derived(parameter.value) ||
             parameter.value.arguments.at(0) == example.params.at(parameter.name);
    });
    const std::optional<Point> point = point_of(domain, example.params);
    if (!fits || !point) continue;
    started(*point);
    if (options_.adaptive) stored_.push_back(example);
  }
  const auto known = std::ssize(stored_);
  const std::int64_t first_budget = runs.empty() || runs[0].budget == 0 ? budget : runs[0].budget;
  opening_ = std::max(2 * std::ssize(domain.axes()) + 4, (known + first_budget) / 3) - known;
}

std::optional<Point> SurrogateSampling::next(std::int64_t number, const Examples& own) {
  const auto usable = [this](const Point& point) { return admits(point); };
  std::int64_t index = number;
  if (options_.adaptive && number >= opening_) {
    // Some trials go on filling the space, for a feature that no trial has touched yet.
    constexpr std::int64_t period = 5;
    const std::int64_t start = std::max<std::int64_t>(opening_, 0);
    if ((number - start) % period != period - 1) {
      if (auto point = refined(own); point && usable(*point)) return point;
    }
    index = start + (number - start) / period;
  }
  if (Point point = design_(index); usable(point)) return point;
  Random random(seed_, number);
  return draw_point(domain_, random, usable);
}

void SurrogateSampling::started(Point point) {
  visited_.insert(point);
  if (refinement_) refinement_->avoid(point);
  if (options_.adaptive) tried_.push_back(std::move(point));
}

void SurrogateSampling::ended(const TrialRecord& trial) {
  if (options_.adaptive && trial.status != Status::complete && trial.status != Status::outdated)
    failed_.emplace(trial.number, domain_.point(trial.params));
}

std::optional<Point> SurrogateSampling::refined(const Examples& own) {
  const auto known = std::ssize(stored_);
  const std::int64_t count = std::max(known, last_milestone(known + own.offered()));
  if (count < 4 || domain_.dimensions() == 0) return std::nullopt;
  if (count != refitted_at_) refit(own.in_order(), count - known);
  refitted_at_ = count;
  return refinement_->best();
}

// On the first `count` of the study's own examples, and the failures among them.
void SurrogateSampling::refit(std::vector<Example> examples, std::int64_t count) {
  examples.resize(std::min(examples.size(), static_cast<std::size_t>(count)));
  std::vector<Point> failed;
  for (const auto& [number, point] : failed_) {
    if (!examples.empty() && number < examples.back().number) failed.push_back(point);
  }
  examples.insert(examples.begin(), stored_.begin(), stored_.end());
  std::vector<Point> points;
  points.reserve(examples.size());
  for (const Example& example : examples) points.push_back(domain_.point(example.params));
  std::vector<std::string> ignored;
  refinement_.emplace(domain_, as_rows(points),
                      observe(examples, options_.outputs, options_.along, ignored),
                      failed.empty() ? Matrix() : as_rows(failed),
                      FitOptions{.kind = options_.kind, .seed = seed_, .quick = true});
  for (const Point& point : tried_) refinement_->avoid(point);
}

}  // namespace chronofleet::detail
