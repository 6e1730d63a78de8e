#include "search/surrogates.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "search/notes.hpp"
#include "search/points.hpp"
#include "search/standing.hpp"

namespace chronofleet::detail {
namespace {

using Data = GaussianProcess::Data;

struct Observations {
  std::vector<Point> points;
  std::vector<double> values;

  void add(const Point& point, double value) {
    points.push_back(point);
    values.push_back(tamed(value));
  }
  [[nodiscard]] Data data(const Domain& domain) const {
    return {as_rows(points), as_vector(values), categorical_axes(domain)};
  }
};

double median(Vector values) {
  const auto middle = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// With many observations each evaluation costs more, and one more observation changes less.
int evaluations(const Data& data, const Vector& start) {
  const auto count = static_cast<double>(data.values.size());
  const double affordable = 2e5 / (count * count * std::max(1.0, count / 100));
  return start.size() == 0 ? 40 : static_cast<int>(std::clamp(affordable, 3.0, 40.0));
}

GaussianProcess refit(const Data& data, Table& fits, const std::string& key, Random& random) {
  const Vector start = recall(fits, key);
  GaussianProcess model(data, start, evaluations(data, start));
  // A fresh start now and then, lest an early explanation be kept for good.
  if (start.size() > 0 && static_cast<int>(random.below(80)) < evaluations(data, start)) {
    if (GaussianProcess fresh(data, {}, 40); fresh.evidence() > model.evidence())
      model = std::move(fresh);
  }
  remember(fits, key, model.hyperparameters());
  return model;
}

// The objective's model, on a scale that is ever more logarithmic as `strength` rises from 0, which
// tames a tail of huge values. Below 0 it widens narrow wells in a plateau instead.
struct Warped {
  static constexpr int weakest = -2;
  static constexpr int strongest = 4;

  static Warped fit(Data data, int strength, const Vector& start) {
    const Eigen::ArrayXd above = data.values.array() - data.values.minCoeff();
    const Eigen::ArrayXd from_end = strength < 0 ? above.maxCoeff() - above : above;
    double log_slopes = 0;
    if (strength != 0 && above.maxCoeff() > 0) {
      const double usual = median(from_end) > 0 ? median(from_end) : from_end.mean();
      const double knee = usual * std::pow(3, 2 - std::abs(strength));
      data.values = (from_end / knee).log1p() * (strength < 0 ? -1 : 1);
      log_slopes = -(from_end + knee).log().sum();
    }
    GaussianProcess model(data, start, evaluations(data, start));
    const double evidence = model.evidence() + log_slopes - 0.5 * std::abs(strength);
    return {std::move(model), strength, evidence};
  }

  GaussianProcess model;
  int strength;
  double evidence;
};

// The warp of the last fit is challenged by another, and the data decide (Snelson et al., 2003).
GaussianProcess fit_objective(const Data& data, Table& fits, Random& random) {
  const Vector start = recall(fits, "objective");
  const Value* stored = fits.find("warp");
  const int strength = stored != nullptr ? static_cast<int>(stored->integer()) : 1;
  Warped best = Warped::fit(data, strength, start);
  const auto challenge = [&](int other, const Vector& from) {
    if (other < Warped::weakest || other > Warped::strongest) return;
    if (Warped rival = Warped::fit(data, other, from); rival.evidence > best.evidence)
      best = std::move(rival);
  };
  const auto affordable = [&](int odds) {
    return static_cast<int>(random.below(static_cast<std::uint64_t>(odds))) <
           evaluations(data, start);
  };
  if (affordable(20)) challenge(strength + 1, start);
  if (affordable(20)) challenge(strength - 1, start);
  if (affordable(80)) challenge(static_cast<int>(random.below(3)), {});
  remember(fits, "objective", best.model.hyperparameters());
  fits.set("warp", best.strength);
  return std::move(best.model);
}

// Where a pruned trial would have ended, to judge by how the finished ones went on from its last
// step. It is never put ahead of the best of them.
std::optional<double> projected(const Sample& pruned, const std::vector<const Sample*>& finished) {
  if (pruned.curve.empty() || !std::isfinite(pruned.objective)) return std::nullopt;
  const auto [step, value] = pruned.curve.back();
  std::vector<double> reports;
  std::vector<double> ends;
  for (const Sample* sample : finished) {
    if (const auto report = sample->report_at(step)) {
      reports.push_back(tamed(*report));
      ends.push_back(tamed(sample->objective));
    }
  }
  if (ends.empty()) return std::nullopt;
  const auto spread = [](const Vector& v) { return (v.array() - median(v)).abs().mean(); };
  const double before = spread(as_vector(reports));
  const double growth = before > 0 ? spread(as_vector(ends)) / before : 1;
  const double best_end = std::ranges::min(ends);
  return std::max(median(as_vector(ends)) + growth * (tamed(value) - median(as_vector(reports))),
                  best_end);
}

// Many models return some huge number where they fail. As a value it would dwarf all others, even
// on a logarithmic scale, so it is read as the failure that it is. Infinite if there is none.
double penalty_of(const std::vector<const Sample*>& finished) {
  std::set<double> values;
  for (const Sample* sample : finished) values.insert(tamed(sample->objective));
  if (values.size() < 4) return HUGE_VAL;
  const double least = *values.begin();
  const double most = *values.rbegin();
  return most - least > 100 * (*std::next(values.rbegin()) - least) ? most : HUGE_VAL;
}

// A smooth model cannot follow the sharp edge of a failing region, and forgets what lies behind
// it, where the objective's model promises most. So most steps must also stay much nearer to a
// success than to any failure.
std::function<bool(const Point&)> near_successes(const Domain& domain, Observations outcomes) {
  return [&domain, outcomes = std::move(outcomes)](const Point& point) {
    double success = HUGE_VAL;
    double failure = HUGE_VAL;
    for (std::size_t i = 0; i < outcomes.points.size(); ++i) {
      double& least = outcomes.values[i] > 0 ? failure : success;
      least = std::min(least, squared_distance(domain, point, outcomes.points[i]));
    }
    return success < 0.15 * failure;
  };
}

Vector means(const GaussianProcess& model, const Matrix& inputs) {
  Vector result(inputs.rows());
  for (Index i = 0; const auto& prediction : model.predict(inputs)) result(i++) = prediction.mean;
  return result;
}

}  // namespace

Acquisition fit_surrogates(const History& history, std::span<const std::size_t> chosen,
                           const Box& box, double boldness, Table& fits, Random& random) {
  const Domain& domain = history.domain();
  std::vector<const Sample*> finished;
  for (const std::size_t number : chosen) {
    if (history.samples()[number].usable()) finished.push_back(&history.samples()[number]);
  }
  const double penalty = penalty_of(finished);
  Observations objective;
  Observations failure;
  std::vector<Observations> limits(finished.front()->margins.size());
  std::vector<Point> within_limits;
  std::vector<Point> valueless;
  for (const std::size_t number : chosen) {
    const Sample& sample = history.samples()[number];
    const bool sound = sample.usable() && sample.objective < penalty;
    std::optional<double> value = sound ? std::optional(sample.objective) : std::nullopt;
    if (sample.state == Sample::State::pruned) value = projected(sample, finished);
    if (value) {
      objective.add(sample.point, *value);
    } else {
      valueless.push_back(sample.point);
    }
    if (sample.state != Sample::State::pending) failure.add(sample.point, value ? -1 : 1);
    if (!sound) continue;
    if (sample.meets_limits()) within_limits.push_back(sample.point);
    for (std::size_t i = 0; i < std::min(limits.size(), sample.margins.size()); ++i)
      limits[i].add(sample.point, sample.margins[i]);
  }

  Acquisition acquisition;
  // Until a trial meets the limits, that is the only aim.
  if (!within_limits.empty()) {
    GaussianProcess model = fit_objective(objective.data(domain), fits, random);
    const auto outside = [&box](const Point& point) {
      return (box.clamp(as_vector(point)) - as_vector(point)).norm() > 1e-9;
    };
    if (!std::ranges::all_of(within_limits, outside)) std::erase_if(within_limits, outside);
    // The model's value rather than the observed one, which may be luck.
    const double best = means(model, as_rows(within_limits)).minCoeff();
    // Nothing more is to be learned where a trial is running or has failed, nor gained there.
    if (!valueless.empty()) {
      const Matrix rows = as_rows(valueless);
      model.assume(rows, means(model, rows).cwiseMax(best));
    }
    acquisition.improve(std::move(model), best, boldness);
  }
  for (std::size_t i = 0; i < limits.size(); ++i) {
    if (limits[i].values.empty()) continue;
    Data data = limits[i].data(domain);
    if (data.values.maxCoeff() <= 0 && data.values.maxCoeff() == data.values.minCoeff()) continue;
    // This tames huge margins and keeps their signs.
    const double unit = 3 * median(data.values.cwiseAbs());
    if (unit > 0) data.values = (data.values / unit).array().asinh();
    GaussianProcess model = refit(data, fits, "limit " + std::to_string(i), random);
    if (within_limits.empty() && !valueless.empty()) {
      const Matrix rows = as_rows(valueless);
      model.assume(rows, means(model, rows).cwiseMax(data.values.minCoeff()));
    }
    acquisition.require(std::move(model), 1);
  }
  if (std::ranges::max(failure.values) > 0) {
    const Data data = failure.data(domain);
    GaussianProcess model = refit(data, fits, "failure", random);
    // A failure that the model puts down to chance marks no region.
    failure.values = as_point((means(model, data.inputs).array() + 0.3).min(data.values.array()));
    if (random.uniform() < 0.9) acquisition.confine(near_successes(domain, failure));
    // To a high power, since a failure teaches less than a trial beyond a limit.
    acquisition.require(std::move(model), 5);
  }
  return acquisition;
}

}  // namespace chronofleet::detail
