#include "search/bayes_opt/surrogates.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "numerics/quantile.hpp"
#include "search/bayes_opt/fitting.hpp"
#include "search/bayes_opt/tuning.hpp"
#include "search/points.hpp"
#include "search/rank_key.hpp"

namespace chronofleet::detail {
namespace {

struct TrainingSet {
  std::vector<Point> points;
  std::vector<double> values;

  void add(const Point& point, double value) {
    points.push_back(point);
    values.push_back(clamp_finite(value));
  }
  [[nodiscard]] GaussianProcess::Data data(const Domain& domain) const {
    return {as_rows(points), as_vector(values), categorical_axes(domain)};
  }
};

// Where a pruned trial would have ended, to judge by how the finished ones went on from its last
// step. It is never put ahead of the best of them.
std::optional<double> extrapolated_objective(const Sample& pruned,
                                             const std::vector<const Sample*>& finished) {
  if (pruned.curve.empty() || !std::isfinite(pruned.objective)) return std::nullopt;
  const auto [step, value] = pruned.curve.back();
  std::vector<double> reports;
  std::vector<double> ends;
  for (const Sample* sample : finished) {
    if (const auto report = sample->report_at(step)) {
      reports.push_back(clamp_finite(*report));
      ends.push_back(clamp_finite(sample->objective));
    }
  }
  if (ends.empty()) return std::nullopt;
  const auto spread = [](const Vector& v) { return (v.array() - upper_median(v)).abs().mean(); };
  const double before = spread(as_vector(reports));
  const double growth = before > 0 ? spread(as_vector(ends)) / before : 1;
  const double best_end = std::ranges::min(ends);
  return std::max(upper_median(as_vector(ends)) +
                      growth * (clamp_finite(value) - upper_median(as_vector(reports))),
                  best_end);
}

// Many models return some huge number where they fail. As a value it would dwarf all others, even
// on a logarithmic scale, so it is read as the failure that it is. Infinite if there is none.
double penalty_of(const std::vector<const Sample*>& finished,
                  const std::function<double(const Sample&)>& objective) {
  std::set<double> values;
  for (const Sample* sample : finished) values.insert(clamp_finite(objective(*sample)));
  if (values.size() < 4) return HUGE_VAL;
  const double least = *values.begin();
  const double most = *values.rbegin();
  return most - least > bo_tuning.penalty_ratio * (*std::next(values.rbegin()) - least) ? most
                                                                                        : HUGE_VAL;
}

// True of the samples that are usable, and have no penalty for an objective.
std::function<bool(const Sample&)> validity_test(const std::vector<const Sample*>& finished) {
  std::vector<double> penalties(finished.front()->objectives.size());
  for (std::size_t i = 0; i < penalties.size(); ++i)
    penalties[i] = penalty_of(finished, [i](const Sample& sample) { return sample.objectives[i]; });
  return [penalties, penalty = penalty_of(finished, &Sample::objective)](const Sample& sample) {
    return sample.usable() && sample.objective < penalty &&
           std::ranges::equal(sample.objectives, penalties, std::less());
  };
}

// A smooth model cannot follow the sharp edge of a failing region, and forgets what lies behind
// it, where the objective's model promises most. So most steps must also stay much nearer to a
// success than to any failure.
std::function<bool(const Point&)> near_successes(const Domain& domain, TrainingSet outcomes) {
  return [&domain, outcomes = std::move(outcomes)](const Point& point) {
    double success = HUGE_VAL;
    double failure = HUGE_VAL;
    for (std::size_t i = 0; i < outcomes.points.size(); ++i) {
      double& least = outcomes.values[i] > 0 ? failure : success;
      least = std::min(least, squared_distance(domain, point, outcomes.points[i]));
    }
    return success < bo_tuning.success_nearness * failure;
  };
}

// One at least of the `chosen` samples must be usable. The value to improve on is the best in the
// region.
Acquisition fit_surrogates(const History& history, std::span<const std::size_t> chosen,
                           const GpStep& step, Table& fits, Random& random) {
  const TrustRegion& region = step.region;
  const double exploration = step.exploration;
  const Domain& domain = history.domain();
  std::vector<const Sample*> finished;
  for (const std::size_t number : history.usable(chosen)) finished.push_back(&history[number]);
  const auto is_valid = validity_test(finished);
  TrainingSet objective;
  TrainingSet failure;
  std::vector<TrainingSet> limits(finished.front()->margins.size());
  std::vector<Point> within_limits;
  std::vector<Point> valueless;
  for (const std::size_t number : chosen) {
    const Sample& sample = history[number];
    const bool valid = is_valid(sample);
    std::optional<double> value = valid ? std::optional(sample.objective) : std::nullopt;
    if (sample.state == Sample::State::pruned) value = extrapolated_objective(sample, finished);
    if (value) {
      objective.add(sample.point, *value);
    } else {
      valueless.push_back(sample.point);
    }
    if (sample.state != Sample::State::pending) failure.add(sample.point, value ? -1 : 1);
    if (!valid) continue;
    if (sample.meets_limits()) within_limits.push_back(sample.point);
    for (std::size_t i = 0; i < std::min(limits.size(), sample.margins.size()); ++i)
      limits[i].add(sample.point, sample.margins[i]);
  }

  Acquisition acquisition;
  // Until a trial meets the limits, that is the only aim.
  if (!within_limits.empty() && !history.front().empty()) {
    acquisition.add_improvement(fit_log_ehvi(history, chosen, is_valid, exploration, fits, random));
  } else if (!within_limits.empty()) {
    GaussianProcess::Data data = objective.data(domain);
    data.frame = region.frame();
    GaussianProcess model = fit_objective(data, fits, random).model;
    if (data.frame.turns()) store_map(domain, model.frame().map, step.frame_memory, fits);
    const auto outside = [&region](const Point& point) { return !region.contains(point); };
    if (!std::ranges::all_of(within_limits, outside)) std::erase_if(within_limits, outside);
    // The model's value rather than the observed one, which may be luck.
    const double best = means(model, as_rows(within_limits)).minCoeff();
    // Kriging believer: nothing more is to be learned where a trial is running or has failed, nor
    // gained there.
    if (!valueless.empty()) {
      const Matrix rows = as_rows(valueless);
      model.condition_on(rows, means(model, rows).cwiseMax(best));
    }
    acquisition.add_improvement(std::move(model), best, exploration);
  }
  for (std::size_t i = 0; i < limits.size(); ++i) {
    if (limits[i].values.empty()) continue;
    GaussianProcess::Data data = limits[i].data(domain);
    if (data.values.maxCoeff() <= 0 && data.values.maxCoeff() == data.values.minCoeff()) continue;
    // This compresses huge margins and keeps their signs.
    const double unit = bo_tuning.margin_scale * upper_median(data.values.cwiseAbs());
    if (unit > 0) data.values = (data.values / unit).array().asinh();
    GaussianProcess model = refit(data, fits, "limit " + std::to_string(i), random);
    if (within_limits.empty() && !valueless.empty()) {
      const Matrix rows = as_rows(valueless);
      model.condition_on(rows, means(model, rows).cwiseMax(data.values.minCoeff()));
    }
    acquisition.add_constraint(std::move(model), 1);
  }
  if (std::ranges::max(failure.values) > 0) {
    const GaussianProcess::Data data = failure.data(domain);
    GaussianProcess model = refit(data, fits, "failure", random);
    // A failure that the model puts down to chance marks no region.
    failure.values = as_point(
        (means(model, data.inputs).array() + bo_tuning.chance_failure).min(data.values.array()));
    if (random.uniform() < bo_tuning.restricted_share)
      acquisition.restrict_to(near_successes(domain, failure));
    acquisition.add_constraint(std::move(model), bo_tuning.success_power);
  }
  return acquisition;
}

}  // namespace

Table last_fits(const History& history, const std::string& kind) {
  for (auto sample = history.samples().rbegin(); sample != history.samples().rend(); ++sample) {
    if (const Value* fits = sample->note.find(kind)) return fits->table();
  }
  return {};
}

std::optional<Proposal> take_step(const History& history, const GpStep& step, Random& random) {
  const Point& centre = step.incumbents.front();
  Numbers chosen = step.modelled;
  Numbers pending;
  for (std::size_t number = 0; number < history.samples().size(); ++number) {
    if (history[number].state == Sample::State::pending) pending.push_back(number);
  }
  std::ranges::copy(nearest(history, pending, centre, bo_tuning.max_pending),
                    std::back_inserter(chosen));

  Table fits = last_fits(history, step.kind);
  auto point = fit_surrogates(history, chosen, step, fits, random)
                   .maximise(history, step.region, step.incumbents, random);
  if (!point) return std::nullopt;
  return Proposal{std::move(*point), {{step.kind, std::move(fits)}}};
}

}  // namespace chronofleet::detail
