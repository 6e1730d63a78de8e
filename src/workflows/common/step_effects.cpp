#include "workflows/common/step_effects.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/names.hpp"
#include "numerics/quantile.hpp"

namespace chronofleet::detail {

namespace {

Named<double> named_objectives(const Goal& goal, const Config& params, const Outputs& outputs) {
  const Table scope = goal.scope(params, outputs);
  Table own;
  Table several;
  goal.derive({.params = params, .outputs = outputs}, own, several);
  if (several.empty()) return {{"The objective", goal.objective(scope, outputs)}};
  Named<double> values;
  for (const auto& [formula, value] : several) values.set(formula, value.number());
  return values;
}

}  // namespace

std::vector<double> margin_changes(const Goal& goal, const RefinedTrial& trial) {
  const auto& [recorded, finer, convergence] = trial;
  std::vector<double> changes = goal.margins(goal.scope(recorded.params, finer));
  std::ranges::transform(changes, goal.margins(goal.scope(recorded.params, recorded.outputs)),
                         changes.begin(), std::minus());
  return changes;
}

std::vector<StepEffect> limit_effects(const Goal& goal, const RefinedTrials& trials) {
  std::vector<StepEffect> effects;
  for (const Expression& limit : goal.limits()) {
    const auto after = [&](const RefinedTrial& own) {
      return limit.margin(goal.scope(own.recorded.params, own.finer));
    };
    const RefinedTrial& worst = *std::ranges::max_element(trials, {}, after);
    const Table before = goal.scope(worst.recorded.params, worst.recorded.outputs);
    const Table refined = goal.numbers(worst.finer);
    std::vector<std::string> moves;
    for (const std::string& name : limit.names()) {
      if (!refined.contains(name) || !before.contains(name)) continue;
      const double finer = refined.at(name).number();
      const double was = before.at(name).number();
      moves.push_back(fmt::format(
          "{} goes from {:.5g} to {:.5g}{}", name, was, finer,
          was != 0 ? fmt::format(" ({:+.2g}%)", 100 * (finer - was) / std::abs(was)) : ""));
    }
    const double margin = -limit.margin(before);
    effects.push_back({limit.text(), after(worst) + margin, margin, after(worst) <= 0,
                       fmt::format(R"("{}" {}, with a margin of {:.3g} before: {}.)", limit.text(),
                                   after(worst) <= 0 ? "still holds" : "is broken", margin,
                                   moves.empty() ? "it reads no output" : join_words(moves))});
  }
  return effects;
}

std::vector<StepEffect> objective_effects(const Goal& goal, const StoreReader& store,
                                          const RefinedTrials& trials) {
  const TrialRecord& first = trials.front().recorded;
  std::vector<StepEffect> effects;
  for (const std::string& name : named_objectives(goal, first.params, first.outputs).names()) {
    const auto value = [&](const TrialRecord& trial, const Outputs& outputs) {
      return named_objectives(goal, trial.params, outputs).at(name);
    };
    std::vector<double> all;
    store.scan(goal.reads_arrays(), [&](const Row& row) {
      if (!row.pending && row.trial.status == Status::complete)
        all.push_back(value(row.trial, row.trial.outputs));
    });
    std::ranges::sort(all);
    const auto change = [&](const RefinedTrial& own) {
      return std::abs(value(own.recorded, own.finer) - value(own.recorded, own.recorded.outputs));
    };
    const RefinedTrial& worst = *std::ranges::max_element(trials, {}, change);
    const double before = value(worst.recorded, worst.recorded.outputs);
    const double allowance =
        std::max(std::abs(before), sample_quantile(all, 0.9) - sample_quantile(all, 0.1)) / 20;
    effects.push_back({name, change(worst), allowance, change(worst) <= allowance,
                       fmt::format("{} goes from {:.5g} to {:.5g}.", name, before,
                                   value(worst.recorded, worst.finer))});
  }
  return effects;
}

StepEffect fit_effect(const Scoring& scoring, const StoreReader& store,
                      const RefinedTrials& trials) {
  const Misfit& misfit = scoring.misfit();
  const std::int64_t best = trials.front().recorded.number / std::ssize(trials);
  const Point& at = scoring.points().at(best).at;
  const auto residuals = [&](std::int64_t point, const ReadOutputs& read) {
    return misfit.residuals(scoring.compare(misfit, point, read), scoring.points().at(point).at);
  };
  const Misfit::Residuals own = residuals(best, outputs_in(store));
  const Vector weights = as_vector(misfit.weights(own));
  const auto change_at = [&](std::int64_t point, const ReadOutputs& read) {
    return Vector(weights.cwiseProduct(as_vector(residuals(point, read)) - as_vector(own)));
  };
  const Vector change = change_at(best, [&trials](std::int64_t number) {
    return trials.at(static_cast<std::size_t>(number % std::ssize(trials))).finer;
  });
  // The part of the change that the parameters can take up, by a Jacobian from the nearest points.
  std::vector<std::pair<double, std::int64_t>> nearest;
  for (const auto& [point, scored] : scoring.points()) {
    if (const double gap = (as_vector(scored.at) - as_vector(at)).norm(); gap > 1e-9)
      nearest.emplace_back(gap, point);
  }
  std::ranges::sort(nearest);
  nearest.resize(std::min(nearest.size(), 8 * at.size() + 16));
  Matrix span = Matrix::Zero(change.size(), std::ssize(at));
  for (const auto& [gap, point] : nearest) {
    span += change_at(point, outputs_in(store)) *
            (as_vector(scoring.points().at(point).at) - as_vector(at)).transpose() / (gap * gap);
  }
  const double taken =
      whiten(ridged_factor(span.transpose() * span, 1e-12, 1e-300), span.transpose() * change)
          .norm();
  const auto freedom = static_cast<double>(std::max<Index>(misfit.size() - std::ssize(at), 1));
  const double noise =
      misfit.knows_noise() ? 1 : weights.cwiseProduct(as_vector(own)).norm() / std::sqrt(freedom);
  const double errors =
      taken > 0 ? (nearest.size() > at.size() ? taken : change.norm()) / noise : 0;
  return {"the fit", errors, 1, errors <= 1,
          fmt::format("The fitted parameters would move by {:.2g} standard errors.", errors)};
}

}  // namespace chronofleet::detail
