#include <fmt/format.h>

#include "analysis/surrogates/spaces.hpp"
#include "analysis/surrogates/training.hpp"
#include "core/declared.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "exec/cores.hpp"
#include "study/plan/study_table.hpp"
#include "study/reuse/earlier_runs.hpp"
#include "study/reuse/examples.hpp"
#include "study/workflow.hpp"
#include "workflows/common/failing.hpp"
#include "workflows/common/quantities.hpp"
#include "workflows/common/text.hpp"
#include "workflows/surrogate/adoption.hpp"
#include "workflows/surrogate/sampling.hpp"
#include "workflows/surrogate/text.hpp"

namespace chronofleet::detail {
namespace {

std::int64_t budget_for(const Plan& plan, const SurrogateOptions& options, const Domain& domain) {
  if (!plan.examples && domain.dimensions() == 0) throw nothing_varies("fit");
  if (plan.examples && options.trials.value_or(0) == 0) {
    if (!options.adaptive) return 0;
    throw InputError("surrogate.adaptive",
                     "with 'data' alone no trial is run. Add 'trials' for new ones, or remove it.");
  }
  return checked_budget("surrogate.trials", options.trials.value_or(std::max<std::int64_t>(
                                                50, 30 * std::ssize(domain.axes()))));
}

class SurrogateStudy final : public Workflow {
 public:
  SurrogateStudy(const Plan& plan, const SurrogateOptions& options, const std::vector<Run>& runs)
      : plan_(plan),
        options_(options),
        domain_(plan.study.parameters, plan.study.constraints),
        budget_(plan.reused + budget_for(plan, options, domain_)),
        examples_(options.outputs, options.along),
        sampling_(plan, domain_, budget_, runs) {
    if (!plan.examples && !plan.model.outputs.empty())
      check_outputs(options.outputs, declared_outputs(plan.model));
  }

  [[nodiscard]] const Domain& domain() const override { return domain_; }
  [[nodiscard]] std::int64_t budget() const override { return budget_; }
  void pin_defaults(Study& study) const override {
    if (budget_ > 0) std::get<SurrogateOptions>(study.workflow).trials = budget_;
  }
  // Each round learns from the last, so there must be several.
  [[nodiscard]] std::size_t concurrency() const override {
    return options_.adaptive ? static_cast<std::size_t>(std::max<std::int64_t>(4, budget_ / 6))
                             : Workflow::concurrency();
  }
  [[nodiscard]] std::size_t batch() const override {
    return options_.adaptive ? static_cast<std::size_t>(std::max<std::int64_t>(2, budget_ / 16))
                             : 0;
  }
  [[nodiscard]] bool reads_arrays() const override { return true; }
  [[nodiscard]] std::vector<std::string> outputs_used() const override { return options_.outputs; }
  [[nodiscard]] std::string method() const override {
    return name_of(options_.kind) + (options_.adaptive ? ", adaptive" : "");
  }

  void reuse(const Plan& /*source*/, std::vector<Row> rows, std::vector<Row>& chosen) override {
    for (Row& row : rows) {
      const std::optional<Point> point = point_of(domain_, row.trial.params);
      if (row.trial.status != Status::complete || !point || !sampling_.admits(*point) ||
          (as_vector(domain_.snap(*point)) - as_vector(*point)).norm() > 1e-9)
        continue;
      sampling_.started(*point);
      adopt(std::move(row), chosen);
    }
  }

  std::optional<Candidate> ask(std::int64_t number) override {
    const std::optional<Point> point = sampling_.next(number, examples_);
    if (!point && number == 0 && !plan_.examples) throw no_feasible_point();
    return point ? std::optional(Candidate{domain_.config(*point)}) : std::nullopt;
  }

  void started(const Config& config, const Table& /*note*/) override {
    sampling_.started(domain_.point(config));
  }

  void assess(TrialRecord& trial) override {
    require_abscissa("surrogate", options_.along, trial.outputs);
    if (examples_.offered() == 0) {
      require_outputs(trial);
      check_outputs(options_.outputs, trial.outputs.names());
    }
    for (const std::string& name : options_.outputs) {
      if (!trial.outputs.contains(name))
        fail_trial(trial, fmt::format("output '{}' is missing", name));
    }
  }

  void ended(const TrialRecord& trial) override {
    trained_.reset();
    sampling_.ended(trial);
    if (trial.status != Status::complete) return void(++incomplete_);
    examples_.add(trial);
    other_model_ = other_model_ ||
                   (plan_.examples && !plan_.examples->fingerprints.contains(trial.fingerprint));
  }

  void summarise(const StoreReader& /*store*/, Table& summary, List& warnings) const override {
    // Nobody should wait long for a status, or after Ctrl-C.
    const Value& reason = summary.at("stop_reason");
    const bool hurried = reason == "running" || reason == "killed" || reason == "interrupted" ||
                         reason == "machine" || reason == "moved";
    const Trained& trained = trained_.emplace(train(hurried));
    summary.set("kind", name_of(options_.kind));
    summary.set("trained_on", trained.count);
    summary.set("validation", trained.surrogate ? trained.surrogate->validation : Table());
    summary.set("held_out", trained.held_out);
    warnings.insert(warnings.end(), trained.warnings.begin(), trained.warnings.end());
    if (hurried && trained.surrogate)
      warnings.emplace_back("This is a quick fit. The study makes a closer one when it ends.");
  }

  [[nodiscard]] std::string file_contents(const StoreReader& /*store*/) const override {
    if (!trained_) trained_.emplace(train(false));
    return trained_->surrogate ? trained_->surrogate->text() : "";
  }

  [[nodiscard]] Table refitted_pairs() const { return train(false).held_out; }

 private:
  struct Trained {
    std::optional<Surrogate> surrogate{};
    Table held_out{};
    std::int64_t count = 0;
    std::vector<std::string> warnings{};
  };

  [[nodiscard]] std::vector<Example> gather(std::vector<std::string>& warnings) const {
    std::vector<Example> examples = examples_.in_order();
    if (examples_.offered() > std::ssize(examples)) {
      warnings.push_back(fmt::format("It trains on a sample of {} of the {} complete trials.",
                                     examples.size(), examples_.offered()));
    }
    if (incomplete_ > 0) {
      warnings.push_back(
          fmt::format("Left out, as not complete: {}. The surrogate gives numbers even where the "
                      "model does not.",
                      counted(incomplete_, "trial")));
    }
    if (!plan_.examples) return examples;
    const StoredExamples& stored = *plan_.examples;
    warnings.insert(warnings.end(), stored.warnings.begin(), stored.warnings.end());
    if (other_model_ || stored.fingerprints.size() > 1)
      warnings.emplace_back(
          "The trials that it trains on come from several versions of the model.");
    // Apart from the stored trials' candidates.
    std::int64_t first_point = 0;
    for (const Example& example : stored.examples)
      first_point = std::max(first_point, example.point + 1);
    for (Example& example : examples) example.point += first_point;
    examples.insert(examples.begin(), stored.examples.begin(), stored.examples.end());
    return examples;
  }

  [[nodiscard]] Trained train(bool quick) const {
    Trained trained;
    const std::vector<Example> examples = gather(trained.warnings);
    if (examples.size() < 2) {
      trained.warnings.emplace_back("There is no surrogate yet: it needs two complete trials.");
      return trained;
    }
    const Study& study = plan_.study;
    const TrainingOptions options{
        .fit = {.kind = options_.kind,
                .seed = static_cast<std::uint64_t>(study.seed),
                .quick = quick},
        .outputs = options_.outputs,
        .crowded =
            options_.adaptive || plan_.reused > 0 || (plan_.examples && plan_.examples->crowded),
        .near_copies = plan_.examples != nullptr || plan_.reused > 0,
        .threads = static_cast<std::size_t>(std::clamp(usable_cores(), 1.0, 8.0)),
        .along = options_.along};
    auto [surrogate, held_out] = train_surrogate(
        SurrogateInputs(study.parameters, study.constraints, defaults_of(plan_.model), examples),
        examples, options, trained.warnings);
    surrogate.kind = name_of(options_.kind);
    for (const auto& [name, unit] : output_units(plan_)) {
      if (surrogate.outputs.contains(name)) surrogate.units.set(name, unit);
    }
    if (surrogate.outputs.empty()) return trained;
    trained.held_out = std::move(held_out);
    trained.count = std::ssize(examples);
    trained.surrogate.emplace(std::move(surrogate));
    return trained;
  }

  const Plan& plan_;
  SurrogateOptions options_;
  Domain domain_;
  std::int64_t budget_;
  Examples examples_;
  SurrogateSampling sampling_;
  std::int64_t incomplete_ = 0;
  bool other_model_ = false;
  // The summary's fit, so that the saved surrogate is the one that it describes.
  mutable std::optional<Trained> trained_;
};

class SurrogateKind final : public WorkflowKind {
 public:
  [[nodiscard]] std::unique_ptr<Workflow> make(const Plan& plan,
                                               const std::vector<Run>& runs) const override {
    const auto& options = std::get<SurrogateOptions>(plan.study.workflow);
    return std::make_unique<SurrogateStudy>(plan, options, runs);
  }
  [[nodiscard]] Named<Quantity> quantities(const Table& summary) const override {
    Named<Quantity> found;
    for (const auto& [name, score] : table_in(summary, "validation"))
      found.set("rmse of " + name, {entry_of(score, "rmse")});
    return found;
  }

  [[nodiscard]] Answer answer(const Table& summary, const Study* /*study*/) const override {
    return answer_under(summary, "validation", describe_surrogate(summary));
  }
  void prepare(Plan& plan) const override {
    const auto& options = std::get<SurrogateOptions>(plan.study.workflow);
    if (options.brings_model()) adopt_study(plan, options);
  }
  [[nodiscard]] bool crowds(const Study& study) const override {
    const auto& options = std::get<SurrogateOptions>(study.workflow);
    return options.adaptive || !options.reuse.empty();
  }
  [[nodiscard]] std::string answer_file() const override { return "surrogate.json"; }
  // A summary of format 1 may lack the held-out pairs.
  [[nodiscard]] Figures figures(const Findings& findings) const override {
    if (findings.summary.contains("held_out")) return {};
    const auto& study = static_cast<const SurrogateStudy&>(findings.workflow());
    return {.samples = {{"held_out", study.refitted_pairs()}}};
  }
};

}  // namespace

template <>
const WorkflowKind& kind_for<SurrogateOptions>() {
  static const SurrogateKind kind;
  return kind;
}

}  // namespace chronofleet::detail
