#include <fmt/format.h>

#include "core/declared.hpp"
#include "study/plan/study_table.hpp"
#include "study/reuse/earlier_runs.hpp"
#include "workflows/common/failure_chance.hpp"
#include "workflows/common/objective.hpp"
#include "workflows/common/quantities.hpp"
#include "workflows/common/text.hpp"
#include "workflows/reliability/answer.hpp"

namespace chronofleet::detail {

namespace {

class Reliability final : public Workflow {
 public:
  Reliability(const Plan& plan, const ReliabilityOptions& options)
      : options_(options),
        inputs_(plan, plan.study.parameters, plan.study.constraints, options.correlation),
        objective_(plan, Goal(plan, "reliability", "0", options.limits)),
        budget_(plan.reused + checked_budget("reliability.trials", options.trials.value_or(2000))),
        first_(plan.versions.superseded),
        analysis_({.stepped = inputs_.joint().stepped(),
                   .limits = options.limits.size(),
                   .seed = static_cast<std::uint64_t>(plan.study.seed),
                   .budget = static_cast<std::size_t>(std::max<std::int64_t>(budget_ - first_, 0)),
                   .method = options.method,
                   .precision = options.precision,
                   .rows = inputs_.sampled_rows()}) {
    if (options.limits.empty())
      throw InputError("reliability.limits",
                       R"(missing. Say what must hold, such as limits = ["stress < 3e8"].)");
    if (inputs_.joint().groups().empty()) throw nothing_varies("analyse");
    if (!(options.precision > 0 && options.precision < 1)) {
      throw InputError("reliability.precision",
                       fmt::format("it is {}, but must be a share between 0 and 1, such as 0.1.",
                                   options.precision));
    }
  }

  [[nodiscard]] const Domain& domain() const override { return inputs_.domain(); }
  [[nodiscard]] std::int64_t budget() const override { return budget_; }
  void pin_defaults(Study& study) const override {
    std::get<ReliabilityOptions>(study.workflow).trials = budget_;
  }
  [[nodiscard]] bool reads_arrays() const override { return objective_.goal().reads_arrays(); }
  [[nodiscard]] std::vector<std::string> outputs_used() const override {
    return objective_.goal().names_used();
  }
  [[nodiscard]] std::vector<std::string> listed_parameters() const override {
    return inputs_.drawn();
  }
  [[nodiscard]] Config as_first_trial(Config config) const override {
    return inputs_.with_draw(std::move(config));
  }
  [[nodiscard]] std::string why_done() const override { return "precision"; }

  [[nodiscard]] std::string method() const override {
    return options_.method == ReliabilityMethod::monte_carlo ? "Monte Carlo"
                                                             : "FORM and importance sampling";
  }

  // They only help to find the design points, so they may have been chosen in any way.
  void reuse(const Plan& /*source*/, std::vector<Row> rows, std::vector<Row>& chosen) override {
    constexpr std::size_t most = 4096;
    for (Row& row : rows) {
      const std::optional<Vector> scores = inputs_.joint().scores_of(row.trial.params);
      if (row.trial.status != Status::complete || !scores || chosen.size() >= most ||
          domain().violated(row.trial.params) != nullptr)
        continue;
      for (const auto& [key, value] : ReliabilityAnalysis::note_for(*scores))
        row.note.set(key, value);
      adopt(std::move(row), chosen);
    }
  }

  std::optional<Candidate> ask(std::int64_t /*number*/) override {
    auto request = analysis_.ask();
    if (!request) return std::nullopt;
    request->note.set("labels", Table{{"stage", request->stage}});
    return Candidate{inputs_.joint().at_scores(request->scores), std::move(request->note)};
  }

  void started(const Config& /*config*/, const Table& note) override {
    if (started_++ >= first_) analysis_.started(note);
  }

  void assess(TrialRecord& trial) override { (void)objective_.check_outputs(trial); }

  void ended(const TrialRecord& trial) override {
    objective_.ended(trial);
    any_feasible_ = any_feasible_ || domain().violated(trial.params) == nullptr;
    if (trial.number >= first_)
      tell_run(analysis_, static_cast<std::size_t>(trial.number - first_), objective_.goal(),
               trial);
  }

  void explain_failures() const override {
    objective_.explain_failures();
    if (!any_feasible_ && started_ == budget_) throw no_feasible_point();
  }

  void summarise(const StoreReader& /*store*/, Table& summary, List& warnings) const override {
    summary.set("method", name_of(options_.method));
    summarise_reliability(analysis_, inputs_, options_, summary, warnings);
    inputs_.warn(warnings);
  }

  [[nodiscard]] std::vector<std::int64_t> telling_trials() const override {
    std::vector<std::int64_t> numbers;
    for (const std::size_t run : runs_at_design_points(analysis_))
      numbers.push_back(first_ + static_cast<std::int64_t>(run));
    return numbers;
  }

  [[nodiscard]] std::vector<StepEffect> step_effects(const StoreReader& /*store*/,
                                                     const RefinedTrials& trials) const override {
    const auto [before, low, high] = analysis_.estimate().chance;
    if (before == 0) return limit_effects(objective_.goal(), trials);
    const double after = chance_at_finer_step(analysis_, first_, objective_.goal(), trials);
    return {{"the chance of failure", after - before, after > before ? high - before : before - low,
             after >= low && after <= high,
             fmt::format("The chance of failure goes from {:.3g} to about {:.3g}; its interval is "
                         "{:.3g} to {:.3g}.",
                         before, after, low, high)}};
  }

 private:
  ReliabilityOptions options_;
  UncertainInputs inputs_;
  Objective objective_;
  std::int64_t budget_;
  // The analysis starts afresh after the trials of an earlier model.
  std::int64_t first_;
  ReliabilityAnalysis analysis_;
  std::int64_t started_ = 0;
  bool any_feasible_ = false;
};

class ReliabilityKind final : public WorkflowKind {
 public:
  void prepare(Plan& plan) const override { read_posterior(plan); }

  [[nodiscard]] std::unique_ptr<Workflow> make(const Plan& plan,
                                               const std::vector<Run>& /*runs*/) const override {
    return std::make_unique<Reliability>(plan, std::get<ReliabilityOptions>(plan.study.workflow));
  }

  [[nodiscard]] Named<Quantity> quantities(const Table& summary) const override {
    return {{"chance of failure",
             {entry_of(summary, "failure_probability"), entry_of(summary, "failure_ci")}}};
  }

  [[nodiscard]] Answer answer(const Table& summary, const Study* /*study*/) const override {
    return answer_under(summary, "failure_probability", describe_reliability(summary));
  }

  [[nodiscard]] bool crowds(const Study& /*study*/) const override { return true; }

  [[nodiscard]] PageStyle style(const Plan& plan) const override {
    const auto& options = std::get<ReliabilityOptions>(plan.study.workflow);
    return with_goal({.histories = false}, Goal(plan, "reliability", "0", options.limits));
  }
};

}  // namespace

template <>
const WorkflowKind& kind_for<ReliabilityOptions>() {
  static const ReliabilityKind kind;
  return kind;
}

}  // namespace chronofleet::detail
