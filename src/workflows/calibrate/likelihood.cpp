#include "workflows/calibrate/likelihood.hpp"

#include <cmath>

#include "analysis/fit/tuning.hpp"

namespace chronofleet::detail {

Likelihood::Likelihood(const Plan& plan, const CalibrateOptions& options, const Domain& domain)
    : domain_(domain) {
  if (options.misfit.empty()) {
    // With each noise level at its best, this is also the likelihood with those integrated out.
    experiments_.emplace(plan, as_experiment(options), options.experiments, Rule::mle, domain);
    layout_.weights = [this](const Misfit::Residuals& residuals) { return weights(residuals); };
    return;
  }
  if (!options.targets.empty() || !plan.sheets.empty() || !options.experiments.empty())
    throw InputError("calibrate.misfit",
                     "it stands in place of targets, data and experiments. Keep one of them.");
  if (!options.along.empty() || !options.window.empty() || !options.time_shift.empty() ||
      !options.offsets.empty() || options.loss != Loss::linear ||
      options.noise_model != NoiseModel::automatic)
    throw InputError("calibrate.misfit",
                     "it compares the model with the data itself, so options such as 'window' and "
                     "'loss' would do nothing. Remove them.");
  if (!plan.model_errors.empty())
    throw InputError("calibrate.misfit",
                     "the surrogate's error cannot be followed through it into the posterior. Give "
                     "'targets' or 'data' in its place.");
  if (!options.sigma.is_null()) {
    sigma_ = options.sigma.is_number() ? options.sigma.number() : 0;
    if (!(sigma_ > 0 && std::isfinite(sigma_)))
      throw InputError("calibrate.sigma", "with a misfit, it must be one number above 0.");
  }
  misfit_.emplace(plan, Goal(plan, "calibrate.misfit", options.misfit, {}));
}

std::vector<std::string> Likelihood::outputs_used() const {
  return misfit_ ? misfit_->goal().names_used() : experiments_->outputs_used();
}

void Likelihood::assess(const Groups& groups, TrialRecord& trial) {
  if (misfit_) refuse_inner_surrogate(trial);
  misfit_ ? misfit_->assess(trial) : experiments_->assess(groups.member(trial.number), trial);
}

std::optional<Likelihood::Score> Likelihood::ended(const Groups& groups, const TrialRecord& trial) {
  if (misfit_) {
    misfit_->ended(trial);
    return Score{trial.objective ? -*trial.objective / (2 * sigma_ * sigma_) : -HUGE_VAL};
  }
  auto residuals = experiments_->ended(groups, trial);
  if (!residuals) return std::nullopt;
  return score(std::move(*residuals));
}

Likelihood::Score Likelihood::score(Misfit::Residuals residuals) const {
  if (residuals.empty()) return {-HUGE_VAL};
  const double objective = experiments_->scoring()->misfit().objective(residuals);
  return {-objective, std::move(residuals)};
}

// The misfit's are only in proportion. How the objective grows with all the residuals gives the
// rest.
std::vector<double> Likelihood::weights(const Misfit::Residuals& residuals) const {
  constexpr double growth = 1e-4;
  const Misfit& misfit = *laid_out_;
  std::vector<double> weights = misfit.weights(residuals);
  Misfit::Residuals grown = residuals;
  for (double& residual : grown) residual *= 1 + growth;
  const double factor =
      std::sqrt((misfit.objective(grown) - misfit.objective(residuals)) / growth) /
      as_vector(weights).cwiseProduct(as_vector(residuals)).norm();
  if (std::isnormal(factor)) {
    for (double& weight : weights) weight *= factor;
  }
  return weights;
}

void Likelihood::catch_up(const ReadOutputs& read, Stage stage, bool for_answer,
                          const std::function<void(std::int64_t, Score)>& revise) {
  Scoring* scoring = experiments_ ? experiments_->scoring() : nullptr;
  if (scoring == nullptr) return;
  const auto visit = [&](std::int64_t point, Misfit::Residuals residuals) {
    revise(point, score(std::move(residuals)));
  };
  experiments_->match_again(read, visit);
  const Misfit& plain = *scoring->plain_misfit();
  const bool can_learn = std::ranges::any_of(plain.parts(), [&plain](const Misfit::Part& part) {
    return part.values >= noise_tuning.min_values || plain.target(part).model_error > 0 ||
           plain.recordings()[part.recording]->loss != Loss::linear;
  });
  if (scoring->pilot() && ((can_learn && stage != Stage::fitting) || for_answer)) {
    judge_pilot(read);
    const Uncertainty& found = *pilot_->quality.uncertainty;
    const bool is_noise = found.settled() && std::ranges::none_of(found.noise(), &Noise::patterned);
    scoring->weigh(can_learn && (is_noise || stage == Stage::late) ? found.likelihood_treatments()
                                                                   : plain.treatments());
  }
  scoring->score_again(read, visit);
  laid_out_ = scoring->shared_misfit();
  layout_.group_sizes = laid_out_->group_sizes();
}

// Later points are left out, so that the work is done again only when there is a new pilot.
void Likelihood::judge_pilot(const ReadOutputs& read) {
  constexpr std::int64_t fewest_points = 200;
  const Scoring& scoring = *experiments_->scoring();
  const std::int64_t best = *scoring.pilot();
  std::vector<std::int64_t> numbers;
  std::vector<const Point*> points;
  for (const auto& [point, scored] : scoring.points()) {
    if (point > std::max(best, fewest_points)) break;
    numbers.push_back(point);
    points.push_back(&scored.at);
  }
  const std::shared_ptr<const Misfit>& misfit = scoring.plain_misfit();
  const std::pair basis(best, points.size());
  if (pilot_ && pilot_->basis == basis && pilot_->misfit == misfit) return;

  std::vector<std::int64_t> near{best};
  for (const std::size_t i : neighbours_of(domain_, scoring.points().at(best).at, points))
    near.push_back(numbers[i]);
  std::vector<Misfit::Residuals> residuals;
  residuals.reserve(near.size());
  std::vector<FitRun> runs;
  for (const std::int64_t point : near) {
    const Point& at = scoring.points().at(point).at;
    residuals.push_back(misfit->residuals(scoring.compare(*misfit, point, read), at));
    runs.push_back({point, at, residuals.back()});
  }
  const auto compare = [&](const FitRun& run, Shifts shifts) {
    return scoring.compare(*misfit, run.number, read, shifts);
  };
  pilot_ = {misfit, assess_fit(*misfit, domain_, runs, 0, {}, compare), basis};
}

void Likelihood::explain_failures() const {
  misfit_ ? misfit_->explain_failures() : experiments_->explain_failures();
}

}  // namespace chronofleet::detail
