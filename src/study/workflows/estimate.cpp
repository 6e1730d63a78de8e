#include <cmath>

#include "analysis/fit_quality.hpp"
#include "search/gauss_newton.hpp"
#include "study/fields.hpp"
#include "study/workflows/searching.hpp"
#include "study/workflows/targets.hpp"

namespace chronofleet::detail {
namespace {

class Estimate final : public SearchingWorkflow {
 public:
  Estimate(const Plan& plan, const EstimateOptions& options)
      : SearchingWorkflow(plan, options.trials, options.start), options_(options) {
    if (options.search == "auto" || options.search == "gauss-newton") {
      use_search("gauss-newton", gauss_newton(domain(), layout_, seed(), budget()));
    } else {
      use_search(options.search, {"gauss-newton"});
    }
    check_targets(options);
    const std::vector<std::string> declared = declared_outputs(plan.model);
    if (const auto error =
            declared.empty() ? std::nullopt : missing_target(plan, options, declared, false))
      throw InputError(*error);
    if (!declared.empty() || !plan.sheet) bind(declared);
  }

  void pin_defaults(Study& study) const override {
    auto& options = std::get<EstimateOptions>(study.workflow);
    options.trials = budget();
    options.search = search_name();
  }
  [[nodiscard]] std::string method() const override { return search_name() + " search"; }
  [[nodiscard]] bool reads_arrays() const override { return true; }

  [[nodiscard]] std::vector<std::string> outputs_used() const override {
    std::vector<std::string> names;
    for (const Target& target : misfit_ ? std::span(misfit_->targets()) : std::span<const Target>())
      names.push_back(target.name);
    return names;
  }

  void assess(TrialRecord& trial) override {
    // A model that returns a bare number can only mean the one target.
    if (const Output* bare = trial.outputs.find("value");
        bare != nullptr && trial.outputs.size() == 1 && options_.targets.size() == 1) {
      trial.outputs = {{options_.targets.begin()->name, *bare}};
    }
    // A model may leave an output out of some runs, so only an evident slip stops the study at
    // once.
    if (!history().best()) {
      const std::vector<std::string> names = trial.outputs.names();
      if (const auto slip = missing_target(plan(), options_, names, true)) throw InputError(*slip);
      if (const auto missing = missing_target(plan(), options_, names, false))
        return fail(trial, missing->what(), missing);
    }
    try {
      const std::vector<double> residuals = residuals_of(trial);
      trial.objective = misfit_->objective(residuals);
      if (!std::isfinite(*trial.objective))
        fail(trial, "the outputs are so far from the targets that their squares overflow");
    } catch (const Mismatch& mismatch) {
      fail(trial, mismatch.what(),
           InputError(plan().sheet ? "estimate.data" : "estimate.targets", mismatch.what()));
    }
  }

  void ended(const TrialRecord& trial) override {
    const auto number = static_cast<std::size_t>(trial.number);
    try {
      trial.objective ? history().complete(number, *trial.objective, residuals_of(trial))
                      : history().fail(number);
    } catch (const Mismatch&) {
      // Read back in another order, a trial may lack a column that only other trials return.
      history().fail(number);
    }
    tell_outside(trial);
  }

  [[nodiscard]] std::optional<double> best() const override {
    return history().best() ? std::optional(history().samples()[*history().best()].objective)
                            : std::nullopt;
  }

  void summarise(const StoreReader& store, Table& summary, List& warnings) const override {
    summary.set("rule", name_of(options_.rule));
    summary.set("search", search_name());
    const FitQuality quality = history().best() ? judge() : FitQuality();
    summary.set("best", best_trial(store));
    summary.set("stderr", quality.standard_errors);
    summary.set("correlation", quality.correlations);
    summary.set("at_bounds", quality.at_bounds);
    summary.set("identifiable", quality.identifiable ? Value(*quality.identifiable) : Value());
    summary.set("confounded", quality.confounded);
    warnings.insert(warnings.end(), quality.warnings.begin(), quality.warnings.end());
    warnings.insert(warnings.end(), warnings_.begin(), warnings_.end());
  }

 private:
  void bind(const std::vector<std::string>& outputs) {
    Targets bound = bind_targets(plan(), options_, outputs);
    warnings_ = std::move(bound.warnings);
    misfit_.emplace(std::move(bound.targets), options_.rule, domain());
    layout_ = {misfit_->group_sizes(), [this](const std::vector<double>& residuals) {
                 return misfit_->weights(residuals);
               }};
  }

  // Which of a file's columns are outputs is known only once the model has returned some.
  std::vector<double> residuals_of(const TrialRecord& trial) {
    if (!misfit_) bind(trial.outputs.names());
    return misfit_->residuals(trial.outputs, domain().point(trial.params));
  }

  [[nodiscard]] FitQuality judge() const {
    std::vector<FitRun> runs;
    std::vector<Point> failed;
    std::size_t best = 0;
    for (std::size_t number = 0; const Sample& sample : history().samples()) {
      if (number == history().best()) best = runs.size();
      if (sample.usable())
        runs.push_back({static_cast<std::int64_t>(number), sample.point, sample.residuals});
      if (sample.state == Sample::State::failed) failed.push_back(sample.point);
      ++number;
    }
    return judge_fit(*misfit_, domain(), runs, best, failed);
  }

  const EstimateOptions& options_;
  std::optional<Misfit> misfit_;
  ResidualLayout layout_;
  std::vector<std::string> warnings_;
};

}  // namespace

template <>
std::unique_ptr<Workflow> build_workflow(const Plan& plan, const EstimateOptions& options,
                                         const std::vector<Run>& /*runs*/) {
  return std::make_unique<Estimate>(plan, options);
}

}  // namespace chronofleet::detail
