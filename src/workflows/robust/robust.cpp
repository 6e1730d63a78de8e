#include <fmt/format.h>

#include <bit>

#include "analysis/fit/active_constraints.hpp"
#include "core/names.hpp"
#include "report/format.hpp"
#include "search/design.hpp"
#include "search/registry.hpp"
#include "study/plan/study_table.hpp"
#include "workflows/common/conditions.hpp"
#include "workflows/common/failure_chance.hpp"
#include "workflows/common/grouped_search.hpp"
#include "workflows/common/objective.hpp"
#include "workflows/common/quantities.hpp"
#include "workflows/common/text.hpp"
#include "workflows/common/uncertain_inputs.hpp"
#include "workflows/robust/budget.hpp"
#include "workflows/robust/summary.hpp"
#include "workflows/robust/text.hpp"

namespace chronofleet::detail {

namespace {

Space checked_conditions(const Plan& plan, const Space& uncertain) {
  check_conditions(plan, "robust.uncertain", uncertain, read_draws(plan).names);
  return uncertain;
}

Goal robust_goal(const Plan& plan, const RobustOptions& options) {
  if (options.objectives.empty())
    return {plan, "robust.objective", options.objective, options.limits};
  check_objectives("robust", options.objective, options.mode, options.objectives);
  return {plan, "robust.objectives", options.objectives, options.limits};
}

// Its trials come in groups: the ensemble of a new design, or fresh runs of an earlier one. With
// `chance`, fresh runs open a reliability analysis, whose further runs are each a group of one.
class Robust final : public GroupedSearch {
 public:
  Robust(const Plan& plan, const RobustOptions& options, const RobustBudget& budget)
      : GroupedSearch(plan, budget.designs, options.start, budget.samples),
        options_(options),
        budget_(budget),
        conditions_(plan, checked_conditions(plan, options.uncertain), {}, options.correlation),
        common_(
            std::has_single_bit(static_cast<std::uint64_t>(budget.samples))
                ? sobol_design(conditions_.joint().cube(), mix(seed() + 1))
                : latin_hypercube(conditions_.joint().cube(), mix(seed() + 1), {budget.samples})),
        fresh_(sobol_design(conditions_.joint().cube(), mix(seed() + 2))),
        objective_(plan, robust_goal(plan, options)),
        metric_(plan.study, options),
        designs_(history(), metric_.signs(), chance_constraint()) {
    if (options.chance && conditions_.joint().groups().empty())
      throw InputError(
          "robust.chance",
          "nothing in 'uncertain' varies, so there is no chance to steer by. Add a distribution.");
    if (!several()) {
      use_search(options.search);
      return;
    }
    const SearchSetup setup{.domain = domain(), .seed = seed(), .budget = search_budget()};
    const std::string name = options.search == "auto" ? choose_front_search(setup) : options.search;
    if (std::ranges::count(front_search_names, name) == 0) {
      throw InputError(
          "robust.search",
          fmt::format("'{}' is not a search for a study with 'objectives'. {}", name,
                      suggest(name, {front_search_names.begin(), front_search_names.end()})));
    }
    use_search(name, make_front_searcher(name, setup));
  }

  [[nodiscard]] std::int64_t budget() const override { return plan().reused + budget_.trials; }

  void pin_defaults(Study& study) const override {
    auto& options = std::get<RobustOptions>(study.workflow);
    options.trials = budget_.trials;
    options.search = search_name();
    options.samples = budget_.samples;
    options.check = budget_.check;
  }

  [[nodiscard]] std::string method() const override {
    return fmt::format("{} search, {} samples a design", search_name(), budget_.samples);
  }
  [[nodiscard]] bool reads_arrays() const override { return objective_.goal().reads_arrays(); }
  [[nodiscard]] std::vector<std::string> outputs_used() const override {
    return objective_.goal().names_used();
  }
  [[nodiscard]] std::vector<std::string> listed_parameters() const override {
    return conditions_.drawn();
  }

  [[nodiscard]] Config as_first_trial(Config config) const override {
    return with_conditions(std::move(config), conditions_.joint().at(Point(
                                                  conditions_.joint().cube().dimensions(), 0.5)));
  }

  void check_can_ask() const override {
    GroupedSearch::check_can_ask();
    metric_.check_can_measure();
  }

  [[nodiscard]] std::string why_done() const override {
    return options_.chance && !search_spent_ ? "finished" : GroupedSearch::why_done();
  }

  std::optional<Candidate> ask(std::int64_t number) override {
    const bool continues =
        !trial_groups_.empty() && number < trial_groups_.back().first + trial_groups_.back().size;
    std::optional<Candidate> candidate = continues ? next_member(number) : next_group(number);
    if (candidate) candidate->point = std::ssize(trial_groups_) - (continues ? 1 : 0);
    return candidate;
  }

  void started(const Config& config, const Table& note) override {
    metric_.recall(note);
    const std::int64_t number = started_++;
    if (trial_groups_.empty() || number >= trial_groups_.back().first + trial_groups_.back().size)
      open_group(number, config, note);
    if (note.contains("scores")) designs_[trial_groups_.back().design].analysis->started(note);
  }

  void assess(TrialRecord& trial) override {
    several() ? objective_.assess_several(trial) : objective_.assess(trial);
  }

  void ended(const TrialRecord& trial) override {
    objective_.ended(trial);
    TrialGroup& group =
        *std::prev(std::ranges::upper_bound(trial_groups_, trial.number, {}, &TrialGroup::first));
    RobustDesign& design = designs_[group.design];
    if (group.stage != Stage::tail) gather(group, trial);
    if (group.stage == Stage::search || !design.analysis) return;
    tell_run(*design.analysis, static_cast<std::size_t>(trial.number - design.checks.front()),
             objective_.goal(), trial);
    if (!design.analysis->finished()) return;
    const std::int64_t left =
        budget() - design.checks.front() - std::ssize(design.analysis->runs().all);
    designs_.judge(group.design, left < 2 * budget_.check + pause() * budget_.samples);
  }

  void annotate(const TrialRecord& /*trial*/, Table& note) override { metric_.annotate(note); }

  void explain_failures() const override {
    objective_.explain_failures();
    GroupedSearch::explain_failures();
  }

  [[nodiscard]] std::optional<double> best() const override {
    return history().best() ? std::optional(designs_[*history().best()].searched.metrics[0])
                            : std::nullopt;
  }

  void summarise(const StoreReader& store, Table& summary, List& warnings) const override {
    if (!several()) summary.set("mode", name_of(options_.mode));
    summary.set("search", search_name());
    summary.set("metric", options_.metric);
    summary.set("samples", budget_.samples);
    summary.set("designs", designs_.ended());
    if (options_.chance) summary.set("chance", *options_.chance);
    warn_of_metric(warnings);
    warn_of_grid(designs_.all().size(), warnings);
    summarise_designs(designs_, metric_, options_, objective_.goal(), store, summary, warnings);
    conditions_.warn(warnings);
    if (const Numbers winners = designs_.winners(); !several() && !winners.empty())
      warn_of_winner(winners[0], warnings);
  }

  [[nodiscard]] std::vector<std::int64_t> telling_trials() const override {
    std::vector<std::int64_t> numbers;
    const Numbers winners = designs_.winners();
    if (winners.empty()) return numbers;
    const RobustDesign& winner = designs_[winners[winners.size() / 2]];
    for (const std::size_t run :
         winner.analysis ? runs_at_design_points(*winner.analysis) : Numbers())
      numbers.push_back(winner.checks.front() + static_cast<std::int64_t>(run));
    if (!numbers.empty()) return numbers;
    std::vector<Ensemble::Member> complete = winner.searched.members;
    std::erase_if(complete,
                  [](const Ensemble::Member& member) { return member.objectives.empty(); });
    numbers.push_back(complete.front().trial);
    for (std::size_t limit = 0; limit < options_.limits.size(); ++limit) {
      const std::int64_t worst = std::ranges::max(complete, {}, [limit](const auto& member) {
                                   return member.margins[limit];
                                 }).trial;
      if (std::ranges::count(numbers, worst) == 0) numbers.push_back(worst);
    }
    return numbers;
  }

  [[nodiscard]] std::vector<StepEffect> step_effects(const StoreReader& store,
                                                     const RefinedTrials& trials) const override {
    const Numbers winners = designs_.winners();
    const RobustDesign& winner = designs_[winners.at(winners.size() / 2)];
    std::vector<StepEffect> effects;
    if (winner.analysis && trials.front().recorded.number >= winner.checks.front()) {
      const double before = winner.analysis->estimate().chance.value;
      const double after =
          chance_at_finer_step(*winner.analysis, winner.checks.front(), objective_.goal(), trials);
      const double allowed = designs_.chance()->allowed();
      effects.push_back(
          {"the chance of failure", after - before, allowed - before, after <= allowed,
           fmt::format(
               "The chance of failure goes from {:.3g} to about {:.3g}, and {:.3g} is allowed.",
               before, after, allowed)});
    } else {
      effects = limit_effects(objective_.goal(), trials);
    }
    std::ranges::move(objective_effects(objective_.goal(), store, trials),
                      std::back_inserter(effects));
    return effects;
  }

 private:
  enum class Stage : std::uint8_t { search, check, tail };
  struct TrialGroup {
    std::int64_t first;
    std::int64_t size;
    std::size_t design;
    Stage stage;
    // Those that have ended, until all have.
    std::vector<Ensemble::Member> members{};
  };

  [[nodiscard]] bool several() const { return !options_.objectives.empty(); }
  [[nodiscard]] std::optional<ChanceConstraint> chance_constraint() const {
    if (!options_.chance) return std::nullopt;
    Matrix scores(conditions_.joint().cube().dimensions(), budget_.samples);
    for (Index sample = 0; sample < scores.cols(); ++sample) {
      const Point probabilities = common_(sample);
      scores.col(sample) = as_vector(probabilities).unaryExpr(&normal_quantile);
    }
    return ChanceConstraint(*options_.chance, std::move(scores));
  }
  // With `chance`: the designs between two checks.
  [[nodiscard]] std::int64_t pause() const {
    return std::max<std::int64_t>(5, budget_.designs / 10);
  }
  [[nodiscard]] std::int64_t fresh_size() const {
    return options_.chance
               ? std::min(std::max<std::int64_t>(budget_.samples, 64), budget_.check / 4)
               : budget_.samples;
  }

  [[nodiscard]] static Config with_conditions(Config config, const Config& conditions) {
    for (const auto& [name, value] : conditions) config.set(name, value);
    return config;
  }

  // A random model, too, meets every design with the same luck.
  [[nodiscard]] Candidate as_member(Config config, std::size_t member) const override {
    const auto sample = static_cast<std::int64_t>(member);
    return {.config = with_conditions(std::move(config), conditions_.joint().at(common_(sample))),
            .note = {{"labels", Table{{"stage", "search"}}}},
            .stream = sample};
  }

  [[nodiscard]] Candidate fresh_member(std::size_t design, std::int64_t sample) const {
    return {
        .config = with_conditions(designs_[design].params, conditions_.joint().at(fresh_(sample))),
        .note = {{"labels", Table{{"stage", "check"}}}},
        .stream = sample + budget_.samples};
  }

  [[nodiscard]] std::optional<Candidate> analysis_run(std::size_t design,
                                                      ReliabilityAnalysis& analysis,
                                                      const char* stage) const {
    auto request = analysis.ask();
    if (!request) return std::nullopt;
    request->note.set("labels", Table{{"stage", stage}});
    return Candidate{
        with_conditions(designs_[design].params, conditions_.joint().at_scores(request->scores)),
        std::move(request->note)};
  }

  // `number` is its first trial.
  [[nodiscard]] ReliabilityAnalysis new_analysis(std::int64_t number, std::int64_t runs) const {
    return ReliabilityAnalysis({.stepped = conditions_.joint().stepped(),
                                .limits = options_.limits.size(),
                                .seed = mix(seed() + 3) + static_cast<std::uint64_t>(number),
                                .budget = static_cast<std::size_t>(runs),
                                .threshold = designs_.chance()->allowed(),
                                .pilot = static_cast<std::size_t>(fresh_size()),
                                .rows = conditions_.sampled_rows()});
  }

  std::optional<Candidate> next_member(std::int64_t number) {
    const TrialGroup& group = trial_groups_.back();
    RobustDesign& design = designs_[group.design];
    if (group.stage == Stage::search)
      return as_member(design.params, static_cast<std::size_t>(number - group.first));
    if (design.analysis) return analysis_run(group.design, *design.analysis, "check");
    return fresh_member(group.design, (checks_begun_ - 1) * budget_.samples + number - group.first);
  }

  std::optional<Candidate> next_group(std::int64_t number) {
    if (!trial_groups_.empty() && trial_groups_.back().stage != Stage::search && options_.chance) {
      const std::size_t design = trial_groups_.back().design;
      ReliabilityAnalysis& analysis = *designs_[design].analysis;
      if (!analysis.finished()) return analysis_run(design, analysis, "tail");
    }
    const std::int64_t left = budget() - number;
    const bool due = options_.chance ? is_chance_due(left) : left <= budget_.check;
    // Which design to check is known only when all have ended.
    const bool settled = designs_.ended() == designs_.all().size();
    if (due && !settled) return std::nullopt;
    if (auto check = due ? first_of_check(number, true) : std::nullopt) return check;
    if (options_.chance &&
        (left < budget_.samples + budget_.check / 2 || (due && is_chance_settled())))
      return std::nullopt;
    std::optional<Candidate> proposed = GroupedSearch::ask(std::ssize(designs_.all()));
    search_spent_ = !proposed;
    if (!proposed) return settled ? first_of_check(number, false) : std::nullopt;
    Candidate first = as_member(std::move(proposed->config), 0);
    for (const auto& [key, value] : proposed->note) first.note.set(key, value);
    return first;
  }

  [[nodiscard]] bool is_chance_due(std::int64_t left) const {
    const std::int64_t tried = std::ssize(designs_.all());
    const std::int64_t planned = GroupedSearch::budget();
    if (left < budget_.check + budget_.samples ||
        (several() && tried >= planned && designs_.next_to_check()))
      return true;
    return tried >= std::max(planned - (several() ? 3 : 2) * pause(), planned / 2) &&
           (checks_begun_ == 0 || tried >= tried_at_check_ + (several() ? 2 : 1) * pause());
  }

  // The search has had its designs, and has found none since that is worth a check.
  [[nodiscard]] bool is_chance_settled() const {
    return std::ssize(designs_.all()) >= GroupedSearch::budget() && !designs_.winners().empty();
  }

  std::optional<Candidate> first_of_check(std::int64_t number, bool due) {
    std::optional<std::size_t> design = designs_.next_to_check();
    const std::int64_t runs = std::min(budget_.check, budget() - number);
    if (options_.chance) {
      if (!design || runs < 2 * fresh_size()) return std::nullopt;
      ReliabilityAnalysis analysis = new_analysis(number, runs);
      std::optional<Candidate> first = analysis_run(*design, analysis, "check");
      first->note.set("checks", *design);
      first->note.set("check_runs", runs);
      return first;
    }
    if (!several()) design = history().best();
    if (!design ||
        (!due && std::ssize(designs_[*design].checks) * budget_.samples >= budget_.check))
      return std::nullopt;
    Candidate first = fresh_member(*design, checks_begun_ * budget_.samples);
    first.note.set("checks", *design);
    return first;
  }

  void open_group(std::int64_t number, const Config& config, const Table& note) {
    if (const Value* checked = note.find("checks")) {
      trial_groups_.push_back(
          {number, fresh_size(), static_cast<std::size_t>(checked->integer()), Stage::check});
      RobustDesign& design = designs_[trial_groups_.back().design];
      design.checks.push_back(number);
      if (options_.chance)
        design.analysis = std::make_unique<ReliabilityAnalysis>(
            new_analysis(number, note.at("check_runs").integer()));
      ++checks_begun_;
      tried_at_check_ = std::ssize(designs_.all());
    } else if (note.contains("scores")) {
      trial_groups_.push_back({number, 1, trial_groups_.back().design, Stage::tail});
    } else {
      trial_groups_.push_back({number, budget_.samples, designs_.all().size(), Stage::search});
      designs_.add(groups().shared(config));
      GroupedSearch::started(config, note);
    }
  }

  void gather(TrialGroup& group, const TrialRecord& trial) {
    const Goal& goal = objective_.goal();
    Ensemble::Member member{trial.number};
    if (trial.status == Status::complete) {
      const Table scope = goal.scope(trial.params, trial.outputs);
      member.objectives =
          several() ? goal.objectives(scope, trial.outputs) : std::vector{trial.objective.value()};
      member.margins = goal.margins(scope);
    }
    group.members.push_back(std::move(member));
    if (std::ssize(group.members) < group.size) return;
    RobustDesign& design = designs_[group.design];
    Ensemble& ensemble = group.stage == Stage::check ? design.fresh : design.searched;
    std::ranges::move(std::exchange(group.members, {}), std::back_inserter(ensemble.members));
    std::ranges::sort(ensemble.members, {}, &Ensemble::Member::trial);
    metric_.measure(ensemble);
    if (group.stage == Stage::check) return;
    designs_.rank(group.design);
    tell_point(group.design, trial,
               ensemble.metrics.empty() ? std::nullopt : std::optional(ensemble.metrics[0]));
  }

  void warn_of_metric(List& warnings) const {
    if (metric_.formula() == nullptr) return;
    for (std::size_t which = 0; const double sign : metric_.signs()) {
      if (!metric_.formula(which++)->rewards_scatter()) continue;
      warnings.emplace_back(fmt::format(
          R"(With mode "{}", the metric "{}" favours designs that scatter more. The cautious side is such as {}.)",
          sign > 0 ? "min" : "max", options_.metric,
          several()  ? R"("cvar90", for either mode)"
          : sign > 0 ? R"("p95" or "mean + 2 * std")"
                     : R"("p5" or "mean - 2 * std")"));
      break;
    }
    if (metric_.formula()->thinnest_tail() * static_cast<double>(budget_.samples) < 0.5) {
      warnings.emplace_back(fmt::format(
          R"({} samples are too few to see the tail of "{}", so the search used the extreme one. Raise 'samples'.)",
          budget_.samples, options_.metric));
    }
  }

  void warn_of_winner(std::size_t design, List& warnings) const {
    const RobustDesign& winner = designs_[design];
    const std::vector<double> values = winner.searched.objectives();
    if (metric_.formula() != nullptr && conditions_.joint().groups().empty() &&
        std::ranges::min(values) == std::ranges::max(values))
      warnings.emplace_back(
          "Nothing in 'uncertain' varies and the model is not random, so a design's runs are all "
          "alike.");
    if (winner.checks.empty() && budget_.check > 0 && started_ > budget() - budget_.samples) {
      warnings.emplace_back(
          fmt::format("The trials ran out before this winner could be checked. To check it, resume "
                      "with --trials {}.",
                      budget_.trials + budget_.check));
    }
    warn_of_bounds(domain(), history()[design].point, warnings);
  }

  const RobustOptions& options_;
  RobustBudget budget_;
  UncertainInputs conditions_;
  PointSequence common_;
  PointSequence fresh_;
  Objective objective_;
  EnsembleMetric metric_;
  RobustDesigns designs_;
  std::vector<TrialGroup> trial_groups_;
  std::int64_t started_ = 0;
  std::int64_t checks_begun_ = 0;
  std::int64_t tried_at_check_ = 0;
  bool search_spent_ = false;
};

class RobustKind final : public WorkflowKind {
 public:
  void prepare(Plan& plan) const override { read_posterior(plan); }

  [[nodiscard]] std::unique_ptr<Workflow> make(const Plan& plan,
                                               const std::vector<Run>& /*runs*/) const override {
    const auto& options = std::get<RobustOptions>(plan.study.workflow);
    return std::make_unique<Robust>(plan, options, divide_budget(plan.study, options));
  }

  [[nodiscard]] Named<Quantity> quantities(const Table& summary) const override {
    Named<Quantity> found = quantities_of_best(summary);
    found.erase("best objective");  // It is flattered.
    const Value check = entry_of(summary, "check");
    found.set("objective on fresh samples",
              {entry_of(check, "objective"), entry_of(check, "interval")});
    found.set("chance of meeting the limits",
              {entry_of(check, "chance"), entry_of(check, "chance_ci")});
    return found;
  }

  [[nodiscard]] Answer answer(const Table& summary, const Study* study) const override {
    const RobustOptions options =
        study != nullptr ? std::get<RobustOptions>(study->workflow) : RobustOptions();
    const std::string scope =
        options.chance ? ", at a chance of " + percent(*options.chance) : " in every run";
    const std::string goal =
        study != nullptr ? describe_goal(summary, options.objective, options.limits, scope) : "";
    Answer found = answer_under(summary, summary.contains("pareto") ? "pareto" : "best",
                                goal + describe_robust(summary, options.limits));
    // The runs that the search chose it for flatter it.
    if (const Value* check = summary.find("check");
        check != nullptr && check->is_table() && check->table().contains("trials")) {
      found.winners.clear();
      for (const Value& trial : check->table().at("trials").list())
        found.winners.push_back(trial.integer());
    }
    return found;
  }

  void keep_choices(Study& asked, const Study& stored) const override {
    auto& now = std::get<RobustOptions>(asked.workflow);
    const auto& before = std::get<RobustOptions>(stored.workflow);
    if (now.search == "auto") now.search = before.search;
    if (!now.samples) now.samples = before.samples;
    if (!now.check) now.check = before.check;
  }

  [[nodiscard]] bool crowds(const Study& /*study*/) const override { return true; }

  [[nodiscard]] PageStyle style(const Plan& plan) const override {
    const auto& options = std::get<RobustOptions>(plan.study.workflow);
    return with_goal(
        {.progress = options.objectives.empty(),
         .progress_note = fmt::format(
             "The dots are single runs. The line is the best design's {} over its runs.",
             options.metric),
         .grouped = true},
        robust_goal(plan, options));
  }

  [[nodiscard]] Figures figures(const Findings& findings) const override {
    return best_profiles(findings.summary);
  }
};

}  // namespace

template <>
const WorkflowKind& kind_for<RobustOptions>() {
  static const RobustKind kind;
  return kind;
}

}  // namespace chronofleet::detail
