#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "core/declared.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "numerics/quantile.hpp"
#include "numerics/resampling.hpp"
#include "search/importance_sampling/peak_search.hpp"
#include "study/report/histories.hpp"
#include "workflows/calibrate/convergence.hpp"
#include "workflows/calibrate/likelihood.hpp"
#include "workflows/calibrate/predictive.hpp"
#include "workflows/calibrate/text.hpp"
#include "workflows/common/fit_answer.hpp"
#include "workflows/common/quantities.hpp"
#include "workflows/common/step_effects.hpp"
#include "workflows/common/text.hpp"

namespace chronofleet::detail {
namespace {

// Each is read from the store, for the bands and the noise.
constexpr Index draws_for_bands = 1000;

std::int64_t points_for(const CalibrateOptions& options, const Domain& domain, std::int64_t tests) {
  if (domain.axes().empty()) throw nothing_varies("calibrate");
  return whole_points("calibrate.trials",
                      options.trials.value_or(1000 * std::ssize(domain.axes()) * tests), tests);
}

class Calibrate final : public Workflow {
 public:
  Calibrate(const Plan& plan, const CalibrateOptions& options)
      : parameters_(plan.study.parameters),
        domain_(plan.study.parameters, plan.study.constraints),
        groups_(plan.study.parameters, std::max<std::int64_t>(std::ssize(options.experiments), 1)),
        points_(points_for(options, domain_, groups_.size())),
        seed_(static_cast<std::uint64_t>(plan.study.seed)),
        likelihood_(plan, options, domain_),
        superseded_(superseded_points(plan, groups_.size())),
        peak_search_(setup(), likelihood_.layout()),
        sampler_(setup(), likelihood_.layout()) {
    const FeasibleRegion region(domain_);
    for (const std::size_t dependent : region.dependent_axes()) {
      if (const Axis& axis = domain_.axes()[dependent]; !axis.discrete()) {
        throw InputError("constraints",
                         fmt::format("an equality leaves no room to sample in. Remove it and '{}', "
                                     "and work that out from the others in the model.",
                                     axis.name()));
      }
    }
  }

  [[nodiscard]] const Domain& domain() const override { return domain_; }
  [[nodiscard]] std::int64_t budget() const override { return points_ * groups_.size(); }
  void pin_defaults(Study& study) const override {
    std::get<CalibrateOptions>(study.workflow).trials = budget();
  }
  [[nodiscard]] std::size_t concurrency() const override {
    return groups_.in_trials(2 * sampler_.round_size());
  }
  [[nodiscard]] bool reads_arrays() const override { return likelihood_.reads_arrays(); }
  [[nodiscard]] std::vector<std::string> outputs_used() const override {
    return likelihood_.outputs_used();
  }
  [[nodiscard]] std::string method() const override { return "adaptive importance sampling"; }
  [[nodiscard]] Config as_first_trial(Config config) const override {
    Candidate candidate{std::move(config)};
    prepare(0, candidate);
    return candidate.config;
  }

  void catch_up(const ReadOutputs& read, bool asking) override {
    using Stage = Likelihood::Stage;
    const bool sampling = !sampler_.points().empty();
    const bool resumes = !std::exchange(has_caught_up_, true);
    if (asking &&
        !(sampling ? sampler_.between_rounds() : resumes || peak_search_.between_rounds()))
      return;
    const Stage stage = !sampling                                                  ? Stage::fitting
                        : 2 * (first() + std::ssize(sampler_.points())) >= points_ ? Stage::late
                                                                                   : Stage::early;
    likelihood_.catch_up(read, stage, !asking, [this](std::int64_t point, Likelihood::Score score) {
      enter(point, std::move(score));
    });
  }

  std::optional<Candidate> ask(std::int64_t number) override {
    auto candidate = groups_.ask(number, [this](std::int64_t) -> std::optional<Candidate> {
      auto proposal = propose();
      if (!proposal) return std::nullopt;
      return Candidate{domain_.config(proposal->point), std::move(proposal->note)};
    });
    none_feasible_ = !candidate && number == 0;
    if (candidate) prepare(number, *candidate);
    return candidate;
  }
  void started(const Config& config, const Table& note) override {
    weighing_.reset();
    draws_.reset();
    if (!groups_.started(config) || note.contains(superseded_key)) return;
    if (PeakSearch::proposed(note)) return peak_search_.started(domain_.point(config), note);
    sampler_.started(domain_.point(config), note);
  }
  void assess(TrialRecord& trial) override { likelihood_.assess(groups_, trial); }

  void ended(const TrialRecord& trial) override {
    if (auto score = likelihood_.ended(groups_, trial))
      enter(groups_.point(trial.number), std::move(*score));
  }

  void explain_failures() const override {
    likelihood_.explain_failures();
    if (none_feasible_) throw no_feasible_point();
  }

  void summarise(const StoreReader& store, Table& summary, List& warnings) const override {
    for (const char* key :
         {"posterior", "correlation", "noise", "converged", "diagnostics", "best", "predictive"})
      summary.set(key, {});
    summary.set("converged", false);
    summarise_data(nullptr, {}, summary, warnings);
    if (likeliest()) {
      describe(store, summary, warnings);
    } else if (!descending_order(peak_search_.log_likelihoods()).empty()) {
      warnings.emplace_back(
          "NOT CONVERGED: the study stopped while least squares sought the posterior's peak, so "
          "nothing is sampled yet. Resume it.");
    }
    if (likelihood_.experiments() != nullptr) likelihood_.experiments()->warn(warnings);
  }

  // By variable, a list for each chain.
  struct Draws {
    Named<List> variables{};
    Named<List> statistics{};
  };

  [[nodiscard]] const Draws& draws(const StoreReader& store) const {
    if (draws_) return *draws_;
    if (!likeliest()) return draws_.emplace(Draws());
    Random random(seed_, -2);
    const Prediction prediction(store, groups_, likelihood_, first());
    const std::vector<double> heights = sampler_.log_posteriors();
    Draws drawn;
    auto& [variables, statistics] = drawn;
    const auto add = [](Named<List>& group, const std::string& name, List chain) {
      if (!group.contains(name)) group.set(name, {});
      group.find(name)->emplace_back(std::move(chain));
    };
    for (const std::vector<Index>& chain :
         Posterior(domain_, sampler_.points(), importance_weights().weights).draw(random)) {
      const auto of_each = [&chain](const std::function<Value(std::size_t)>& read) {
        List values;
        for (const Index point : chain) values.push_back(read(static_cast<std::size_t>(point)));
        return values;
      };
      const std::vector<Point>& points = sampler_.points();
      for (std::size_t k = 0; const Axis& axis : domain_.axes()) {
        add(variables, axis.name(),
            of_each([&](std::size_t i) { return axis.value(points[i][k]); }));
        ++k;
      }
      for (const auto& [output, levels] : prediction.noise(chain, random))
        add(variables, "noise." + output, List(levels.begin(), levels.end()));
      add(statistics, "lp", of_each([&](std::size_t i) { return heights[i]; }));
      add(statistics, "trial", of_each([&](std::size_t i) {
            return groups_.in_trials(i + static_cast<std::size_t>(first()));
          }));
    }
    return draws_.emplace(std::move(drawn));
  }

  [[nodiscard]] std::string file_contents(const StoreReader& store) const override {
    if (!likeliest()) return {};
    const auto& [variables, statistics] = draws(store);
    const auto as_table = [](const Named<List>& group) {
      Table table;
      for (const auto& [name, chains] : group) table.set(name, chains);
      return table;
    };
    return to_json(
               Table{{"posterior", as_table(variables)}, {"sample_stats", as_table(statistics)}}) +
           "\n";
  }

  [[nodiscard]] std::vector<Config> posterior() const override {
    // More than are effective, so that resampling adds next to no error.
    constexpr Index count = 4096;
    std::vector<Config> rows;
    if (!likeliest()) return rows;
    Random random(seed_, -3);
    for (const Index point : resample(importance_weights().weights, count, random)) {
      Config& row =
          rows.emplace_back(domain_.config(sampler_.points()[static_cast<std::size_t>(point)]));
      for (const auto& [name, distribution] : parameters_) {
        if (distribution.kind == Distribution::Kind::fixed) row.erase(name);
      }
    }
    return rows;
  }

  [[nodiscard]] std::vector<std::int64_t> telling_trials() const override {
    return likeliest() ? groups_.trials_of(first() + static_cast<std::int64_t>(*likeliest()))
                       : std::vector<std::int64_t>();
  }

  [[nodiscard]] std::vector<StepEffect> step_effects(const StoreReader& store,
                                                     const RefinedTrials& trials) const override {
    const Experiments* experiments = likelihood_.experiments();
    if (experiments == nullptr) return {};
    return {fit_effect(*experiments->scoring(), store, trials)};
  }

  [[nodiscard]] std::vector<Curves> autocorrelations() const {
    const auto& pilot = likelihood_.pilot();
    return pilot ? autocorrelation_curves(*pilot->misfit, pilot->quality) : std::vector<Curves>();
  }

 private:
  [[nodiscard]] SearchSetup setup() const {
    return {domain_, seed_, std::max<std::int64_t>(points_ - superseded_, 1)};
  }

  [[nodiscard]] std::optional<std::size_t> likeliest() const {
    const std::vector<std::size_t> order = descending_order(sampler_.log_likelihoods());
    return order.empty() ? std::nullopt : std::optional(order.front());
  }

  // The sampler counts its points from this one.
  [[nodiscard]] std::int64_t first() const {
    return superseded_ + static_cast<std::int64_t>(peak_search_.size());
  }

  std::optional<Proposal> propose() {
    const bool sampling = !sampler_.points().empty();
    if (!sampling && likelihood_.experiments() != nullptr && !peak_search_.finished())
      return peak_search_.ask();
    if (!sampling || sampler_.between_rounds())
      sampler_.lead_to(peak_search_.peaks(), peak_search_.size());
    return sampler_.ask();
  }

  void enter(std::int64_t point, Likelihood::Score score) {
    weighing_.reset();
    draws_.reset();
    if (point >= first()) {
      sampler_.ended(static_cast<std::size_t>(point - first()), score.log_likelihood,
                     std::move(score.residuals));
    } else if (point >= superseded_) {
      peak_search_.score(static_cast<std::size_t>(point - superseded_), score.log_likelihood,
                         std::move(score.residuals));
    }
  }

  void prepare(std::int64_t number, Candidate& candidate) const {
    if (likelihood_.experiments() != nullptr)
      likelihood_.experiments()->prepare(groups_.member(number), candidate);
  }

  [[nodiscard]] const PosteriorSampler::ImportanceWeights& importance_weights() const {
    if (!weighing_) weighing_ = sampler_.importance_weights();
    return *weighing_;
  }

  void describe(const StoreReader& store, Table& summary, List& warnings) const {
    const PosteriorSampler::ImportanceWeights& weighing = importance_weights();
    const Posterior posterior(domain_, sampler_.points(), weighing.weights);
    summary.set("posterior", posterior.marginals());
    summary.set("correlation", posterior.correlations());
    judge_convergence(
        weighing, posterior,
        {.mode = posterior.has_separate_modes() && peak_search_.may_have_missed_one(),
         .arm = !sampler_.followed_ridges()},
        std::max(2 * points_, std::max<std::int64_t>(500, 300 * std::ssize(domain_.axes()))) *
            groups_.size(),
        summary, warnings);
    const Experiments* experiments = likelihood_.experiments();
    std::vector<double> all = peak_search_.log_likelihoods();
    std::ranges::copy(sampler_.log_likelihoods(), std::back_inserter(all));
    const std::int64_t best =
        superseded_ + static_cast<std::int64_t>(descending_order(all).front());
    const double objective = experiments != nullptr
                                 ? experiments->scoring()->points().at(best).own_objective
                                 : -sampler_.log_likelihoods()[*likeliest()];
    summary.set("best", describe_point(store, groups_, experiments, best, objective));

    Random random(seed_, -1);
    const Prediction prediction(store, groups_, likelihood_, first());
    const std::vector<Index> draws = resample(weighing.weights, draws_for_bands, random);
    const Named<Vector> levels = prediction.noise(draws, random);
    Table noise;
    for (const auto& [output, own] : levels)
      noise.set(output, describe_weighted(own, Vector::Ones(own.size())));
    summary.set("noise", std::move(noise));
    summary.set("predictive", prediction.bands(draws, levels, random));

    if (weighing.posterior) {
      for (const std::string& finding : posterior.findings()) warnings.emplace_back(finding);
    }
    if (const auto& pilot = likelihood_.pilot()) {
      warn_of_fit(*pilot, weighing.posterior, warnings);
      FitQuality quality = pilot->quality;
      std::tie(quality.nuisances, quality.nuisance_errors) = prediction.nuisances(draws);
      summarise_data(pilot->misfit.get(), quality, summary, warnings);
    }
    warn_of_failures(posterior, warnings);
  }

  void warn_of_failures(const Posterior& posterior, List& warnings) const {
    std::vector<Index> failed;
    for (Index i = 0; const double height : sampler_.log_posteriors()) {
      if (height == -HUGE_VAL && domain_.feasible(sampler_.points()[static_cast<std::size_t>(i)]))
        failed.push_back(i);
      ++i;
    }
    if (const double share = sampler_.share_failing(); share > 0.05) {
      warnings.emplace_back(
          fmt::format("{:.0f}% of the latest points gave no result. They count as impossible, "
                      "which is harmless only if they failed by chance, or really are.",
                      100 * share));
    } else if (posterior.borders(failed)) {
      warnings.emplace_back(
          "The posterior is cut off where the model gives no result, since such runs count as "
          "impossible. Unless they really are, mend the model there, and start a new study.");
    }
  }

  static void warn_of_fit(const Likelihood::Pilot& pilot, bool found, List& warnings) {
    const Misfit& misfit = *pilot.misfit;
    const Misfit::NoiseGroup& shared = misfit.noise_groups().front();
    if (!misfit.knows_noise() && shared.outputs.size() > 1) {
      warnings.emplace_back(fmt::format(
          "{} have too few values for a noise level each, so they share one. Give sigma, unless "
          "they scatter by the same share of their sizes.",
          join_words(shared.outputs)));
    }
    if (!found && !misfit.knows_noise())
      warnings.emplace_back(
          "If the data are free of noise, the posterior shrinks without end. Give sigma for such "
          "data.");
    if (!found) return;
    for (const std::string& warning : pilot.quality.residual_warnings)
      warnings.emplace_back(warning);
  }

  const Space& parameters_;
  Domain domain_;
  Groups groups_;
  std::int64_t points_;
  std::uint64_t seed_;
  Likelihood likelihood_;
  std::int64_t superseded_;
  // The summary tells it the latest scores.
  mutable PeakSearch peak_search_;
  PosteriorSampler sampler_;
  // The summary and the answer both need it, and it takes every round's density at every point.
  mutable std::optional<PosteriorSampler::ImportanceWeights> weighing_;
  // The answer and the figures both need them.
  mutable std::optional<Draws> draws_;
  bool none_feasible_ = false;
  bool has_caught_up_ = false;
};

Table end_to_end(const Named<List>& variables) {
  Table draws;
  for (const auto& [name, chains] : variables) {
    List all;
    for (const Value& chain : chains)
      all.insert(all.end(), chain.list().begin(), chain.list().end());
    draws.set(name, std::move(all));
  }
  return draws;
}

class CalibrateKind final : public WorkflowKind {
 public:
  void prepare(Plan& plan) const override { read_model_errors(plan); }
  [[nodiscard]] std::unique_ptr<Workflow> make(const Plan& plan,
                                               const std::vector<Run>& /*runs*/) const override {
    const auto& options = std::get<CalibrateOptions>(plan.study.workflow);
    return std::make_unique<Calibrate>(plan, options);
  }
  [[nodiscard]] Named<Quantity> quantities(const Table& summary) const override {
    const bool converged = entry_of(summary, "converged") == true;
    Named<Quantity> found;
    for (const auto& [name, law] : table_in(summary, "posterior"))
      found.set(name, {entry_of(law, "mean"), converged ? entry_of(law, "interval") : Value()});
    return found;
  }

  [[nodiscard]] Answer answer(const Table& summary, const Study* /*study*/) const override {
    return answer_under(summary, "best", describe_posterior(summary));
  }
  [[nodiscard]] bool crowds(const Study& /*study*/) const override { return true; }
  [[nodiscard]] std::string answer_file() const override { return "posterior.json"; }
  [[nodiscard]] PageStyle style(const Plan& plan) const override {
    // Its likeliest point is not its answer.
    return {.grouped = std::get<CalibrateOptions>(plan.study.workflow).experiments.size() > 1,
            .marks_winners = false,
            .histories = false};
  }
  [[nodiscard]] Figures figures(const Findings& findings) const override {
    const auto& options = std::get<CalibrateOptions>(findings.plan.study.workflow);
    Figures drawn;
    const auto& calibrate = dynamic_cast<const Calibrate&>(findings.workflow());
    drawn.samples.set("draws", end_to_end(calibrate.draws(StoreReader(findings.folder)).variables));
    if (const Value& bands = findings.summary.at("predictive"); bands.is_table())
      drawn.curves.set("predictive",
                       predictive_curves(bands.table(), !options.experiments.empty()));
    drawn.curves.set("autocorrelations", calibrate.autocorrelations());
    return drawn;
  }
};

}  // namespace

template <>
const WorkflowKind& kind_for<CalibrateOptions>() {
  static const CalibrateKind kind;
  return kind;
}

}  // namespace chronofleet::detail
