#include "analysis/fit/fit_quality.hpp"
#include "analysis/fit/tuning.hpp"
#include "search/least_squares/gauss_newton.hpp"
#include "study/plan/study_table.hpp"
#include "workflows/common/experiments.hpp"
#include "workflows/common/fit_answer.hpp"
#include "workflows/common/grouped_search.hpp"
#include "workflows/common/quantities.hpp"
#include "workflows/common/step_effects.hpp"
#include "workflows/common/text.hpp"
#include "workflows/estimate/figures.hpp"

namespace chronofleet::detail {
namespace {

class Estimate final : public GroupedSearch {
 public:
  Estimate(const Plan& plan, const EstimateOptions& options, std::int64_t tests)
      : GroupedSearch(plan,
                      options.trials
                          ? std::optional(whole_points("estimate.trials", *options.trials, tests))
                          : std::nullopt,
                      options.start, tests),
        rule_(options.rule),
        starts_(std::ssize(options.start) + reused_points()),
        experiments_(plan, as_experiment(options), options.experiments, options.rule, domain()) {
    if (options.search == "auto" || options.search == "gauss-newton") {
      use_search("gauss-newton",
                 gauss_newton(domain(), layout_, seed(), search_budget(),
                              options.start.size() + static_cast<std::size_t>(reused_points())));
    } else {
      use_search(options.search, {"gauss-newton"});
    }
    layout_.weights = [this](const std::vector<double>& residuals) {
      return misfit().weights(residuals);
    };
  }

  [[nodiscard]] std::int64_t budget() const override {
    return GroupedSearch::budget() * groups().size();
  }
  void pin_defaults(Study& study) const override {
    auto& options = std::get<EstimateOptions>(study.workflow);
    options.trials = budget();
    options.search = search_name();
  }
  [[nodiscard]] std::string method() const override { return search_name() + " search"; }
  [[nodiscard]] bool reads_arrays() const override { return true; }
  [[nodiscard]] std::vector<std::string> outputs_used() const override {
    return experiments_.outputs_used();
  }
  [[nodiscard]] Config as_first_trial(Config config) const override {
    return as_member(std::move(config), 0).config;
  }

  void catch_up(const ReadOutputs& read, bool asking) override {
    Scoring* scoring = experiments_.scoring();
    if (scoring == nullptr) return;
    bool changed = false;
    const auto visit = [&](std::int64_t point, Misfit::Residuals residuals) {
      enter(point, std::move(residuals));
      changed = true;
    };
    experiments_.match_again(read, visit);
    scoring->score_again(read, visit);
    if (changed) history().find_best();
    layout_.group_sizes = misfit().group_sizes();
    // The last run goes to where the fit would lie with its residuals whitened.
    const std::int64_t next = std::ssize(history().samples());
    refinement_.reset();
    if (asking && next + 1 == GroupedSearch::budget() && next >= starts_ && history().best() &&
        search_name() == "gauss-newton" && misfit().size() >= noise_tuning.min_values)
      refinement_ = judge(read).quality.refinement;
  }

  std::optional<Candidate> ask(std::int64_t number) override {
    auto candidate = groups().ask(number, [this](std::int64_t point) -> std::optional<Candidate> {
      if (!refinement_ || !history().admits(*refinement_)) return GroupedSearch::ask(point);
      return Candidate{domain().config(*refinement_), {{"refines", true}}};
    });
    if (candidate) experiments_.prepare(groups().member(number), *candidate);
    return candidate;
  }
  void started(const Config& config, const Table& note) override {
    if (groups().started(config)) GroupedSearch::started(config, note);
  }
  void assess(TrialRecord& trial) override {
    experiments_.assess(groups().member(trial.number), trial);
  }

  void ended(const TrialRecord& trial) override {
    auto residuals = experiments_.ended(groups(), trial);
    if (!residuals) return;
    const std::int64_t point = groups().point(trial.number);
    const Scoring* scoring = experiments_.scoring();
    const bool scored = scoring != nullptr && scoring->points().contains(point);
    enter(point, std::move(*residuals));
    tell_point(static_cast<std::size_t>(point), trial,
               scored ? std::optional(scoring->points().at(point).own_objective) : std::nullopt);
  }

  void explain_failures() const override {
    experiments_.explain_failures();
    GroupedSearch::explain_failures();
  }

  [[nodiscard]] std::optional<double> best() const override {
    return history().best() ? std::optional(history().samples()[*history().best()].objective)
                            : std::nullopt;
  }

  void summarise(const StoreReader& store, Table& summary, List& warnings) const override {
    summary.set("rule", name_of(rule_));
    summary.set("search", search_name());
    const auto [quality, point] = history().best() ? judge(outputs_in(store)) : Judged();
    summary.set("best", point
                            ? describe_point(store, groups(), &experiments_, *point,
                                             history()[static_cast<std::size_t>(*point)].objective)
                            : Value());
    summary.set("stderr", quality.standard_errors);
    summary.set("correlation", quality.correlations);
    summary.set("at_bounds", quality.at_bounds);
    summary.set("identifiable", quality.identifiable ? Value(*quality.identifiable) : Value());
    summary.set("confounded", quality.confounded);
    warnings.insert(warnings.end(), quality.warnings.begin(), quality.warnings.end());
    summarise_data(point ? &misfit() : nullptr, quality, summary, warnings);
    experiments_.warn(warnings);
    figures_ = point ? fit_figures(misfit(), quality, *point * groups().size(), outputs_in(store))
                     : Figures();
  }

  [[nodiscard]] Figures figures(const StoreReader& store) const {
    if (figures_ || !history().best()) return figures_.value_or(Figures());
    const auto [quality, point] = judge(outputs_in(store));
    return fit_figures(misfit(), quality, *point * groups().size(), outputs_in(store));
  }

  [[nodiscard]] std::vector<std::int64_t> telling_trials() const override {
    const auto best = history().best();
    return best ? groups().trials_of(static_cast<std::int64_t>(*best))
                : std::vector<std::int64_t>();
  }

  [[nodiscard]] std::vector<StepEffect> step_effects(const StoreReader& store,
                                                     const RefinedTrials& trials) const override {
    return {fit_effect(*experiments_.scoring(), store, trials)};
  }

 private:
  [[nodiscard]] Candidate as_member(Config config, std::size_t member) const override {
    Candidate candidate{std::move(config)};
    experiments_.prepare(member, candidate);
    return candidate;
  }

  [[nodiscard]] const Misfit& misfit() const { return experiments_.scoring()->misfit(); }

  void enter(std::int64_t point, Misfit::Residuals residuals) {
    const auto sample = static_cast<std::size_t>(point);
    figures_.reset();
    if (residuals.empty()) return history().fail(sample);
    const double objective = misfit().objective(residuals);
    history().complete(sample, objective, std::move(residuals));
  }

  struct Judged {
    FitQuality quality{};
    std::optional<std::int64_t> point{};
  };

  [[nodiscard]] Judged judge(const ReadOutputs& read) const {
    std::vector<FitRun> runs;
    std::vector<Point> failed;
    std::size_t best = 0;
    for (std::size_t point = 0; const Sample& sample : history().samples()) {
      if (point == history().best()) best = runs.size();
      if (sample.usable()) {
        runs.push_back({static_cast<std::int64_t>(point) * groups().size(), sample.point,
                        sample.residuals, sample.note.contains("refines")});
      }
      if (sample.state == Sample::State::failed && !sample.note.contains(superseded_key))
        failed.push_back(sample.point);
      ++point;
    }
    FitQuality quality =
        assess_fit(misfit(), domain(), runs, best, failed, [&](const FitRun& run, Shifts shifts) {
          return experiments_.scoring()->compare(misfit(), groups().point(run.number), read,
                                                 shifts);
        });
    const std::int64_t point = groups().point(runs[quality.run].number);
    return {std::move(quality), point};
  }

  Rule rule_;
  std::int64_t starts_;
  Experiments experiments_;
  ResidualLayout layout_;
  std::optional<Point> refinement_;
  // They need the analysis that the summary makes, which reads many trials.
  mutable std::optional<Figures> figures_;
};

std::string describe_estimate(const Table& summary) {
  const Value& identifiable = summary.at("identifiable");
  if (summary.at("best").is_null()) return {};
  const std::string found =
      describe_best(summary, nuisance_rows(summary)) + describe_noise(summary);
  if (identifiable.is_null()) return found + "Identifiable: not established.\n";
  return found + describe_correlations(summary) +
         (identifiable.boolean() ? "Identifiable: yes, the data fix every parameter.\n"
                                 : "Identifiable: NO.\n");
}

class EstimateKind final : public WorkflowKind {
 public:
  void prepare(Plan& plan) const override { read_model_errors(plan); }
  [[nodiscard]] std::unique_ptr<Workflow> make(const Plan& plan,
                                               const std::vector<Run>& /*runs*/) const override {
    const auto& options = std::get<EstimateOptions>(plan.study.workflow);
    return std::make_unique<Estimate>(plan, options,
                                      std::max<std::int64_t>(std::ssize(options.experiments), 1));
  }
  [[nodiscard]] Named<Quantity> quantities(const Table& summary) const override {
    return quantities_of_best(summary);
  }

  [[nodiscard]] Answer answer(const Table& summary, const Study* /*study*/) const override {
    return answer_under(summary, "best", describe_estimate(summary));
  }
  [[nodiscard]] bool crowds(const Study& /*study*/) const override { return true; }
  [[nodiscard]] PageStyle style(const Plan& plan) const override {
    const bool grouped = std::get<EstimateOptions>(plan.study.workflow).experiments.size() > 1;
    return {.progress = true,
            .progress_note = grouped ? "The dots are the squared misses of single experiments. The "
                                       "line is the objective of them all together."
                                     : "The error is the objective that the search lowers.",
            .objective_title = "error",
            .grouped = grouped,
            .histories = false};
  }
  [[nodiscard]] Figures figures(const Findings& findings) const override {
    return static_cast<const Estimate&>(findings.workflow()).figures(StoreReader(findings.folder));
  }
};

}  // namespace

template <>
const WorkflowKind& kind_for<EstimateOptions>() {
  static const EstimateKind kind;
  return kind;
}

}  // namespace chronofleet::detail
