#include <fmt/format.h>

#include <cmath>

#include "analysis/fit_quality.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "search/gauss_newton.hpp"
#include "study/fields.hpp"
#include "study/workflow.hpp"
#include "study/workflows/targets.hpp"

namespace chronofleet::detail {
namespace {

class Estimate final : public Workflow {
 public:
  Estimate(const Plan& plan, const EstimateOptions& options)
      : plan_(plan),
        options_(options),
        domain_(plan.study.parameters, plan.study.constraints),
        history_(domain_),
        budget_(checked_budget("estimate.trials", options.trials.value_or(std::max<std::int64_t>(
                                                      50, 20 * std::ssize(domain_.axes()))))) {
    check_parameters(plan.study, plan.model);
    if (domain_.axes().empty()) {
      throw InputError("parameters",
                       "none of them varies, so there is nothing to estimate. Give one a range, "
                       "such as { uniform = [0, 1] }.");
    }
    if (options.search != "auto" && options.search != "gauss-newton") {
      throw InputError("estimate.search",
                       fmt::format("there is no search '{}'. {}", options.search,
                                   suggest(options.search, {"auto", "gauss-newton"})));
    }
    check_targets(options);
    searcher_ = gauss_newton(domain_, layout_, seed(), budget_);

    std::vector<std::string> declared;
    declared.reserve(plan.model.outputs.size());
    for (const OutputInfo& output : plan.model.outputs) declared.push_back(output.name);
    if (const auto error =
            declared.empty() ? std::nullopt : missing_target(plan, options, declared, false))
      throw InputError(*error);
    if (!declared.empty() || !plan.sheet) bind(declared);
  }

  [[nodiscard]] const Domain& domain() const override { return domain_; }
  [[nodiscard]] std::int64_t budget() const override { return budget_; }
  [[nodiscard]] std::size_t concurrency() const override { return searcher_->concurrency(); }
  [[nodiscard]] std::size_t batch() const override { return searcher_->batch(); }
  void pin_defaults(Study& study) const override {
    auto& options = std::get<EstimateOptions>(study.workflow);
    options.trials = budget_;
  }
  [[nodiscard]] bool reads_arrays() const override { return true; }

  [[nodiscard]] std::vector<std::string> outputs_used() const override {
    std::vector<std::string> names;
    for (const Target& target : misfit_ ? std::span(misfit_->targets()) : std::span<const Target>())
      names.push_back(target.name);
    return names;
  }

  std::optional<Candidate> ask(std::int64_t number) override {
    Random random(seed(), number);
    auto proposal = searcher_->ask(history_, random);
    return proposal ? std::optional(
                          Candidate{domain_.config(proposal->point), std::move(proposal->note)})
                    : std::nullopt;
  }

  void started(const Config& config, const Table& note) override {
    history_.add(domain_.point(config), note);
  }

  void assess(TrialRecord& trial) override {
    // A model that returns a bare number can only mean the one target.
    if (const Output* bare = trial.outputs.find("value");
        bare != nullptr && trial.outputs.size() == 1 && options_.targets.size() == 1) {
      trial.outputs = {{options_.targets.begin()->name, *bare}};
    }
    // A model may leave an output out of some runs, so only an evident slip stops the study at
    // once.
    if (!history_.best()) {
      const std::vector<std::string> names = trial.outputs.names();
      if (const auto slip = missing_target(plan_, options_, names, true)) throw InputError(*slip);
      if (auto missing = missing_target(plan_, options_, names, false)) {
        fail(trial, missing->what());
        suspicion_ = std::move(missing);
        return;
      }
    }
    try {
      const std::vector<double> residuals = residuals_of(trial);
      trial.objective = misfit_->objective(residuals);
      if (!std::isfinite(*trial.objective))
        fail(trial, "the outputs are so far from the targets that their squares overflow");
    } catch (const Mismatch& mismatch) {
      fail(trial, mismatch.what());
      suspicion_.emplace(plan_.sheet ? "estimate.data" : "estimate.targets", mismatch.what());
    }
  }

  void ended(const TrialRecord& trial) override {
    const auto number = static_cast<std::size_t>(trial.number);
    try {
      if (trial.objective) return history_.complete(number, *trial.objective, residuals_of(trial));
    } catch (const Mismatch&) {
      // Read back in another order, a trial may lack a column that only other trials return.
      return history_.fail(number);
    }
    history_.fail(number);
  }

  void explain_failures() const override {
    if (suspicion_) throw InputError(*suspicion_);
  }

  [[nodiscard]] std::optional<double> best() const override {
    return history_.best() ? std::optional(history_.samples()[*history_.best()].objective)
                           : std::nullopt;
  }

  void summarise(const StoreReader& store, Table& summary, List& warnings) const override {
    summary.set("rule",
                std::string(names_of(options_.rule).at(static_cast<std::size_t>(options_.rule))));
    summary.set("search", "gauss-newton");
    const FitQuality quality = history_.best() ? judge() : FitQuality();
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
  [[nodiscard]] std::uint64_t seed() const { return static_cast<std::uint64_t>(plan_.study.seed); }

  static void fail(TrialRecord& trial, std::string error) {
    trial.status = Status::failed;
    trial.error = std::move(error);
    trial.objective.reset();
  }

  void bind(const std::vector<std::string>& outputs) {
    Targets bound = bind_targets(plan_, options_, outputs);
    warnings_ = std::move(bound.warnings);
    misfit_.emplace(std::move(bound.targets), options_.rule, domain_);
    layout_ = {misfit_->group_sizes(), [this](const std::vector<double>& residuals) {
                 return misfit_->weights(residuals);
               }};
  }

  // Which of a file's columns are outputs is known only once the model has returned some.
  std::vector<double> residuals_of(const TrialRecord& trial) {
    if (!misfit_) bind(trial.outputs.names());
    return misfit_->residuals(trial.outputs, domain_.point(trial.params));
  }

  [[nodiscard]] FitQuality judge() const {
    std::vector<FitRun> runs;
    std::vector<Point> failed;
    std::size_t best = 0;
    for (std::size_t number = 0; const Sample& sample : history_.samples()) {
      if (number == history_.best()) best = runs.size();
      if (sample.usable())
        runs.push_back({static_cast<std::int64_t>(number), sample.point, sample.residuals});
      if (sample.state == Sample::State::failed) failed.push_back(sample.point);
      ++number;
    }
    return judge_fit(*misfit_, domain_, runs, best, failed);
  }

  [[nodiscard]] Value best_trial(const StoreReader& store) const {
    if (!history_.best()) return {};
    const TrialRecord trial = store.row(static_cast<std::int64_t>(*history_.best())).value().trial;
    return Table{{"trial", trial.number},
                 {"params", trial.params},
                 {"outputs", to_table(trial.outputs)},
                 {"objective", *best()}};
  }

  const Plan& plan_;
  const EstimateOptions& options_;
  Domain domain_;
  History history_;
  std::int64_t budget_;
  std::optional<Misfit> misfit_;
  ResidualLayout layout_;
  std::unique_ptr<Searcher> searcher_;
  std::vector<std::string> warnings_;
  std::optional<InputError> suspicion_;
};

}  // namespace

std::unique_ptr<Workflow> make_workflow(const Plan& plan, const EstimateOptions& options,
                                        const std::vector<Run>& /*runs*/) {
  return std::make_unique<Estimate>(plan, options);
}

}  // namespace chronofleet::detail
