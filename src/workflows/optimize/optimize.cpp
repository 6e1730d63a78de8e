#include <fmt/format.h>

#include <cmath>

#include "search/scheduler.hpp"
#include "study/plan/study_table.hpp"
#include "workflows/common/quantities.hpp"
#include "workflows/common/text.hpp"
#include "workflows/optimize/optimizing.hpp"
#include "workflows/optimize/text.hpp"

namespace chronofleet::detail {
namespace {

SchedulerOptions check_scheduler(const SchedulerOptions& options) {
  const char* key = "optimize.scheduler";
  if (!(options.factor > 1.1))
    throw InputError(key, fmt::format("factor is {}, but must be above 1.1.", options.factor));
  if (!(options.min_step.value_or(1) > 0 &&
        options.max_step.value_or(HUGE_VAL) > options.min_step.value_or(0))) {
    throw InputError(key, "min_step must be above 0, and max_step above that.");
  }
  return options;
}

class Optimize final : public Optimizing {
 public:
  Optimize(const Plan& plan, const OptimizeOptions& options)
      : Optimizing(plan, options), scheduling_(options.scheduler) {
    if (options.search == "evolution") {
      throw InputError("optimize.search",
                       "evolution is for several 'objectives'. For one, use cmaes.");
    }
    use_search(options.search);
    if (!scheduling_ && search_name() == "bohb") scheduling_ = {.kind = Scheduling::hyperband};
    if (scheduling_) scheduler_.emplace(check_scheduler(*scheduling_));
  }

  [[nodiscard]] std::string method() const override {
    return search_name() + " search" + (scheduling_ ? " with " + name_of(scheduling_->kind) : "");
  }
  [[nodiscard]] bool prunes() const override { return scheduler_.has_value(); }

  bool should_stop(const TrialRecord& trial, const Report& report) override {
    const auto number = static_cast<std::size_t>(trial.number);
    return note_report(trial, report) &&
           scheduler_->should_stop(history(), number, comparable_below(number));
  }

  void ended(const TrialRecord& trial) override {
    for (const Report& report : scheduler_ ? std::span(trial.reports) : std::span<const Report>())
      note_report(trial, report);
    record(trial);
    tell_outside(trial);
  }

  [[nodiscard]] std::optional<double> best() const override {
    return history().best()
               ? std::optional(sign() * history().samples()[*history().best()].objective)
               : std::nullopt;
  }

  void summarise(const StoreReader& store, Table& summary, List& warnings) const override {
    summary.set("mode", sign() > 0 ? "min" : "max");
    summary.set("search", search_name());
    summary.set("scheduler", scheduling_ ? name_of(scheduling_->kind) : Value());
    summary.set("best", as_best(store, history().best()));
    if (any_complete() && !history().best()) warnings.emplace_back(explain_limits("best one"));
    if (any_complete() && scheduler_ && !any_report_) {
      warnings.emplace_back(
          "The scheduler stopped nothing, because no trial reported the objective as it ran. "
          "Report what the "
          "objective needs, under the same names.");
    }
    warn_of_bounds(history().best(), warnings);
  }

 private:
  bool note_report(const TrialRecord& trial, const Report& report) {
    const auto value = goal().progress(trial.params, report.metrics);
    if (value)
      history().report(static_cast<std::size_t>(trial.number), report.step, sign() * *value);
    any_report_ = any_report_ || value;
    return value.has_value();
  }

  std::optional<SchedulerOptions> scheduling_;
  std::optional<Scheduler> scheduler_;

  bool any_report_ = false;
};

class OptimizeKind final : public WorkflowKind {
 public:
  [[nodiscard]] std::unique_ptr<Workflow> make(const Plan& plan,
                                               const std::vector<Run>& /*runs*/) const override {
    const auto& options = std::get<OptimizeOptions>(plan.study.workflow);
    if (!options.objectives.empty()) return pareto_workflow(plan, options);
    if (options.fidelity && !options.reuse.empty())
      throw InputError("optimize.reuse",
                       "runs cannot be reused with 'fidelity'. Remove one of the two.");
    if (options.fidelity) return multi_fidelity_workflow(plan, options);
    return std::make_unique<Optimize>(plan, options);
  }
  [[nodiscard]] Named<Quantity> quantities(const Table& summary) const override {
    return quantities_of_best(summary);
  }

  [[nodiscard]] Answer answer(const Table& summary, const Study* study) const override {
    const auto* options = study != nullptr ? &std::get<OptimizeOptions>(study->workflow) : nullptr;
    const std::string goal =
        options != nullptr ? describe_goal(summary, options->objective, options->limits) : "";
    return answer_under(
        summary, summary.contains("pareto") ? "pareto" : "best",
        goal + describe_optimum(summary,
                                options != nullptr ? options->limits : std::vector<std::string>()));
  }
  [[nodiscard]] bool accepts(Study& /*study*/, const Table& question) const override {
    return question.size() == 1 && question.contains("limits");
  }

  void keep_choices(Study& asked, const Study& stored) const override {
    auto& now = std::get<OptimizeOptions>(asked.workflow);
    const auto& before = std::get<OptimizeOptions>(stored.workflow);
    if (now.search == "auto") now.search = before.search;
  }
  [[nodiscard]] bool crowds(const Study& /*study*/) const override { return true; }
  [[nodiscard]] PageStyle style(const Plan& plan) const override {
    const auto& options = std::get<OptimizeOptions>(plan.study.workflow);
    PageStyle parts{.progress = options.objectives.empty()};
    if (!options.objectives.empty())
      return with_goal(parts,
                       Goal(plan, "optimize.objectives", options.objectives, options.limits));
    if (!options.limits.empty())
      return with_goal(parts, Goal(plan, "optimize.objective", options.objective, options.limits));
    return parts;
  }
  [[nodiscard]] Figures figures(const Findings& findings) const override {
    return best_profiles(findings.summary);
  }
};

}  // namespace

template <>
const WorkflowKind& kind_for<OptimizeOptions>() {
  static const OptimizeKind kind;
  return kind;
}

}  // namespace chronofleet::detail
