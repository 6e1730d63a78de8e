#include <fmt/format.h>

#include <cmath>

#include "core/json.hpp"
#include "core/names.hpp"
#include "search/scheduler.hpp"
#include "study/fields.hpp"
#include "study/workflows/goal.hpp"
#include "study/workflows/searching.hpp"

namespace chronofleet::detail {
namespace {

SchedulerSetup check_scheduler(const SchedulerOptions& options) {
  const char* key = "optimize.scheduler";
  if (!(options.factor > 1.1))
    throw InputError(key, fmt::format("factor is {}, but must be above 1.1.", options.factor));
  if (!(options.min_step.value_or(1) > 0 &&
        options.max_step.value_or(HUGE_VAL) > options.min_step.value_or(0))) {
    throw InputError(key, "min_step must be above 0, and max_step above that.");
  }
  return {options.kind == Scheduling::asha ? SchedulerSetup::Kind::asha
                                           : SchedulerSetup::Kind::hyperband,
          options.min_step, options.max_step, options.factor};
}

std::optional<std::int64_t> whole_grid(const Plan& plan, const OptimizeOptions& options) {
  const double size = options.search == "grid" ? Domain(plan.study.parameters).size() : HUGE_VAL;
  return size <= most_trials ? std::optional(static_cast<std::int64_t>(size)) : std::nullopt;
}

class Optimize final : public SearchingWorkflow {
 public:
  Optimize(const Plan& plan, const OptimizeOptions& options)
      : SearchingWorkflow(plan, options.trials ? options.trials : whole_grid(plan, options),
                          options.start),
        goal_(plan, "optimize.objective", options.objective, options.limits),
        scheduling_(options.scheduler),
        sign_(options.mode == Mode::min ? 1 : -1) {
    use_search(options.search);
    if (!scheduling_ && search_name() == "bohb") scheduling_ = {.kind = Scheduling::hyperband};
    if (scheduling_) scheduler_.emplace(check_scheduler(*scheduling_));
    if (const auto error = plan.model.outputs.empty()
                               ? std::nullopt
                               : goal_.missing(declared_outputs(plan.model), false))
      throw InputError(*error);
  }

  void pin_defaults(Study& study) const override {
    auto& options = std::get<OptimizeOptions>(study.workflow);
    options.trials = budget();
    options.search = search_name();
  }
  [[nodiscard]] std::string method() const override {
    return search_name() + " search" + (scheduling_ ? " with " + name_of(scheduling_->kind) : "");
  }
  [[nodiscard]] std::vector<std::string> outputs_used() const override {
    return goal_.names_used();
  }
  [[nodiscard]] bool prunes() const override { return scheduler_.has_value(); }

  bool should_stop(const TrialRecord& trial, const Report& report) override {
    const auto number = static_cast<std::size_t>(trial.number);
    return note_report(trial, report) &&
           scheduler_->should_stop(history(), number, comparable_below(number));
  }

  void assess(TrialRecord& trial) override {
    const std::vector<std::string> names = number_names(trial.outputs);
    // A model may leave an output out of some runs, so only an evident slip stops the study at
    // once.
    if (const auto slip = any_complete_ ? std::nullopt : goal_.missing(names, true))
      throw InputError(*slip);
    if (const auto missing = goal_.missing(names, false))
      return fail(trial, missing->what(), missing);
    trial.objective = goal_.objective(goal_.scope(trial.params, trial.outputs), trial.outputs);
    if (!std::isfinite(*trial.objective))
      fail(trial, "the objective is NaN or infinite, although the outputs are finite");
  }

  void ended(const TrialRecord& trial) override {
    const auto number = static_cast<std::size_t>(trial.number);
    for (const Report& report : scheduler_ ? std::span(trial.reports) : std::span<const Report>())
      note_report(trial, report);
    if (trial.objective) {
      any_complete_ = true;
      history().set_margins(number, goal_.margins(goal_.scope(trial.params, trial.outputs)));
      history().complete(number, sign_ * *trial.objective);
    } else if (trial.status == Status::pruned) {
      history().prune(number);
    } else {
      history().fail(number);
    }
    tell_outside(trial);
  }

  [[nodiscard]] std::optional<double> best() const override {
    return history().best()
               ? std::optional(sign_ * history().samples()[*history().best()].objective)
               : std::nullopt;
  }

  void summarise(const StoreReader& store, Table& summary, List& warnings) const override {
    summary.set("mode", sign_ > 0 ? "min" : "max");
    summary.set("search", search_name());
    summary.set("scheduler", scheduling_ ? name_of(scheduling_->kind) : Value());
    summary.set("best", best_trial(store));
    if (any_complete_ && !history().best()) warnings.emplace_back(explain_limits());
    if (any_complete_ && scheduler_ && !any_report_) {
      warnings.emplace_back(
          "The scheduler stopped nothing, because no trial reported the objective as it ran. "
          "Report what the "
          "objective needs, under the same names.");
    }
    for (std::size_t i = 0; history().best() && i < domain().dimensions(); ++i) {
      const Axis& axis = domain().axes()[i];
      const double x = history().samples()[*history().best()].point[i];
      if (axis.bounded() && !axis.discrete() && std::abs(x - 0.5) > 0.499) {
        warnings.emplace_back(
            fmt::format("{} sits on its {} bound, so a better design may lie beyond it.",
                        axis.name(), x < 0.5 ? "lower" : "upper"));
      }
    }
  }

 private:
  bool note_report(const TrialRecord& trial, const Report& report) {
    const auto value = goal_.progress(trial.params, report.metrics);
    if (value)
      history().report(static_cast<std::size_t>(trial.number), report.step, sign_ * *value);
    any_report_ = any_report_ || value;
    return value.has_value();
  }

  [[nodiscard]] std::string explain_limits() const {
    std::vector<std::string> never;
    for (std::size_t i = 0; i < goal_.limits().size(); ++i) {
      const auto meets = [i](const Sample& sample) {
        return sample.usable() && sample.margins[i] <= 0;
      };
      if (std::ranges::none_of(history().samples(), meets))
        never.push_back('"' + goal_.limits()[i].text() + '"');
    }
    return fmt::format(
        "No trial meets {}, so there is no best one. Loosen the limits, widen the ranges, or add "
        "trials.",
        never.empty() ? "all of the limits at once" : join_words(never));
  }

  Goal goal_;
  std::optional<SchedulerOptions> scheduling_;
  std::optional<Scheduler> scheduler_;
  double sign_;
  bool any_complete_ = false;
  bool any_report_ = false;
};

}  // namespace

template <>
std::unique_ptr<Workflow> build_workflow(const Plan& plan, const OptimizeOptions& options,
                                         const std::vector<Run>& /*runs*/) {
  return std::make_unique<Optimize>(plan, options);
}

}  // namespace chronofleet::detail
