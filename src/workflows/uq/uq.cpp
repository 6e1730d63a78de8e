#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "core/json.hpp"
#include "core/names.hpp"
#include "study/plan/study_table.hpp"
#include "study/reuse/earlier_runs.hpp"
#include "study/workflow.hpp"
#include "workflows/common/abscissa.hpp"
#include "workflows/common/extensions.hpp"
#include "workflows/common/failing.hpp"
#include "workflows/common/fidelity.hpp"
#include "workflows/common/objective.hpp"
#include "workflows/common/quantities.hpp"
#include "workflows/common/text.hpp"
#include "workflows/common/uncertain_inputs.hpp"
#include "workflows/uq/design.hpp"
#include "workflows/uq/precision.hpp"
#include "workflows/uq/step_effects.hpp"
#include "workflows/uq/summary.hpp"
#include "workflows/uq/text.hpp"

namespace chronofleet::detail {
namespace {

constexpr std::int64_t default_trials = 256;
constexpr std::int64_t default_trials_for_precision = 16384;
// Fewer runs too often look precise because they have missed a tail.
constexpr std::int64_t first_stop = 64;
constexpr std::int64_t smallest_pilot = 8;
constexpr std::int64_t largest_pilot = 32;

std::vector<double> checked_quantiles(const List& given) {
  if (given.empty()) return {0.05, 0.25, 0.5, 0.75, 0.95};
  std::vector<double> quantiles;
  for (const Value& value : given) {
    if (!value.is_number() || !(value.number() > 0 && value.number() < 1)) {
      throw InputError(
          "uq.quantiles",
          fmt::format("{:.80} is not between 0 and 1. Write 0.95 for 95%.", to_json(value)));
    }
    quantiles.push_back(value.number());
  }
  std::ranges::sort(quantiles);
  quantiles.erase(std::unique(quantiles.begin(), quantiles.end()), quantiles.end());
  return quantiles;
}

std::optional<Fidelity> fidelity_of(const Plan& plan, const UqOptions& options) {
  if (!options.fidelity) return std::nullopt;
  return Fidelity(plan, "uq.fidelity", *options.fidelity);
}

// With `precision` or `fidelity`, trials run in rounds that each double the study. What a round
// runs depends only on the rounds before it, so not on the workers or on interruptions.
class Uq final : public Workflow {
 public:
  Uq(const Plan& plan, const UqOptions& options, const std::vector<Run>& runs)
      : plan_(plan),
        options_(options),
        fidelity_(fidelity_of(plan, options)),
        inputs_(plan, plan.study.parameters, plan.study.constraints, options.correlation),
        objective_(plan, Goal(plan, "uq", "0", options.limits)),
        precision_(options),
        quantiles_(checked_quantiles(options.quantiles)),
        budget_(plan.reused +
                checked_budget("uq.trials", options.trials.value_or(
                                                precision_.wanted() ? default_trials_for_precision
                                                                    : default_trials))),
        started_(fidelity_ ? fidelity_->levels().size() : 1),
        shares_(started_.size(), 1),
        sample_(started_.size(), options.limits.size(), options.design != Sampling::random,
                inputs_.effective_rows()) {
    if (!plan.model.outputs.empty()) precision_.check_names(declared_outputs(plan.model));
    if (fidelity_ && !options.reuse.empty())
      throw InputError("uq.reuse", "runs cannot be reused with 'fidelity'. Remove one of the two.");
    if (fidelity_) {
      first_round_ = pilot(runs.empty() ? budget_ : runs.front().budget);
    } else if (precision_.wanted()) {
      first_round_ = first_stop;
    }
    points_ = replicated_design(inputs_.joint().cube(), options.design,
                                static_cast<std::uint64_t>(plan.study.seed), block_ends(runs));
  }

  [[nodiscard]] const Domain& domain() const override { return inputs_.domain(); }
  [[nodiscard]] std::vector<std::string> listed_parameters() const override {
    return inputs_.drawn();
  }
  [[nodiscard]] bool reads_arrays() const override { return objective_.goal().reads_arrays(); }
  [[nodiscard]] std::int64_t budget() const override { return budget_; }
  void pin_defaults(Study& study) const override {
    std::get<UqOptions>(study.workflow).trials = budget_;
  }
  [[nodiscard]] std::string method() const override {
    return name_of(options_.design) +
           (fidelity_ ? fmt::format(" at {} levels of {}", started_.size(), fidelity_->parameter())
                      : "");
  }
  [[nodiscard]] Config as_first_trial(Config config) const override {
    config = inputs_.with_draw(std::move(config));
    return fidelity_ ? fidelity_->at_level(std::move(config), fidelity_->highest()) : config;
  }

  // Only a whole sample of this very distribution. Its slow or failed runs are part of that.
  void reuse(const Plan& source, std::vector<Row> rows, std::vector<Row>& chosen) override {
    if (!source.kind().samples_inputs(source.study) || !inputs_.is_that_of(plan_, source)) return;
    std::multimap<std::uint32_t, std::size_t> by_seed;
    for (const Row& row : chosen) by_seed.emplace(row.trial.seed, by_seed.size());
    for (std::int64_t number = 0; Row& row : rows) {
      if (row.trial.number != number++) break;
      const auto [first, last] = by_seed.equal_range(row.trial.seed);
      const auto is_it = [&](const auto& entry) {
        return chosen[entry.second].trial.params == row.trial.params;
      };
      if (std::none_of(first, last, is_it)) adopt(std::move(row), chosen);
    }
  }

  std::optional<Candidate> ask(std::int64_t number) override {
    const std::int64_t round = round_start(number);
    if (std::cmp_less(sample_.first_open(), round)) return std::nullopt;
    if (number == round && number >= first_stop && precision_.wanted() &&
        precision_.applies(sample_) && precision_.unmet(sample_, true).empty())
      return std::nullopt;
    if (!fidelity_) return Candidate{inputs_.joint().at(points_(number))};
    if (round != planned_round_) shares_ = shares_after(planned_round_ = round);
    const std::size_t level = next_level(shares_, started_);
    const std::int64_t point = started_[level];
    Config config = fidelity_->at_level(inputs_.joint().at(points_(point)), level);
    return Candidate{.config = std::move(config), .point = point, .stream = point};
  }
  [[nodiscard]] std::string why_done() const override { return "precision"; }

  void started(const Config& config, const Table& /*note*/) override {
    ++started_[level_of(config)];
  }

  void assess(TrialRecord& trial) override {
    if (!objective_.any_complete()) require_outputs(trial);
    require_abscissa("uq", options_.along, trial.outputs);
    (void)objective_.check_outputs(trial);
    if (!objective_.any_complete() && level_of(trial.params) == 0)
      precision_.check_names(number_names(trial.outputs));
  }

  void ended(const TrialRecord& trial) override {
    const bool complete = trial.status == Status::complete;
    objective_.ended(trial);
    const Goal& goal = objective_.goal();
    any_feasible_ = any_feasible_ || domain().violated(trial.params) == nullptr;
    sample_.add(trial, level_of(trial.params), inputs_.row_of(trial.params),
                complete && !options_.limits.empty()
                    ? goal.margins(goal.scope(trial.params, trial.outputs))
                    : std::vector<double>());
  }

  void explain_failures() const override {
    objective_.explain_failures();
    if (!any_feasible_ && std::cmp_equal(sample_.first_open(), budget_)) throw no_feasible_point();
  }

  void summarise(const StoreReader& store, Table& summary, List& warnings) const override {
    summary.set("design", name_of(options_.design));
    summarise_sample(sample_, quantiles_, options_.limits, summary, warnings);
    if (fidelity_) summarise_levels(summary, warnings);
    summary.set("bands", summarise_bands(store, sample_, quantiles_,
                                         find_abscissa(store, options_.along), warnings));
    inputs_.warn(warnings);
    if (!precision_.wanted() || !objective_.any_complete()) return;
    if (!precision_.applies(sample_)) {
      warnings.emplace_back(
          "'precision' has no effect, as it judges single numbers and limits, and the model "
          "returns "
          "no single number. Return one, such as a history's peak, or set 'trials' instead.");
      return;
    }
    if (inputs_.effective_rows() > 0) {
      warnings.emplace_back(fmt::format(
          "'precision' judges only the error of these runs. The intervals also have that of the "
          "calibration's {:.0f} effective draws, which more trials there would lower.",
          inputs_.effective_rows()));
    }
    if (std::cmp_less(sample_.first_open(), budget_)) return;
    if (const std::vector<std::string> wide = precision_.unmet(sample_, false); !wide.empty()) {
      warnings.emplace_back(fmt::format(
          "The trials ran out before the precision was reached for {:.300}. Resume with more.",
          join_words(wide)));
    }
  }

  [[nodiscard]] std::vector<std::int64_t> telling_trials() const override {
    return telling_runs(sample_);
  }

  [[nodiscard]] std::vector<StepEffect> step_effects(const StoreReader& /*store*/,
                                                     const RefinedTrials& trials) const override {
    return sample_effects(sample_, objective_.goal(), trials);
  }

 private:
  [[nodiscard]] std::size_t level_of(const Config& config) const {
    return fidelity_ ? fidelity_->level_of(config) : 0;
  }

  // The trials of the first round, which runs the same points at every level.
  [[nodiscard]] std::int64_t pilot(std::int64_t budget) const {
    const std::int64_t levels = std::ssize(started_);
    if (budget < 2 * smallest_pilot * levels) {
      throw InputError(
          "uq.trials",
          fmt::format(
              "{} levels of fidelity need at least {} trials. Raise it, or remove 'fidelity'.",
              levels, 2 * smallest_pilot * levels));
    }
    const auto points = std::bit_floor(static_cast<std::uint64_t>(budget / levels / 2));
    return levels * std::min(static_cast<std::int64_t>(points), largest_pilot);
  }

  [[nodiscard]] std::int64_t round_start(std::int64_t number) const {
    if (first_round_ == 0) return 0;
    return first_round_ * static_cast<std::int64_t>(
                              std::bit_floor(static_cast<std::uint64_t>(number / first_round_)));
  }

  // A hypercube is even only when whole, so if its end is not known, each doubles the points.
  [[nodiscard]] std::vector<std::int64_t> block_ends(const std::vector<Run>& runs) const {
    if (first_round_ == 0) return ends_of_runs(runs, budget_, plan_.reused);
    std::vector<std::int64_t> ends{first_round_ / std::ssize(started_)};
    while (ends.back() < budget_) ends.push_back(2 * ends.back());
    return ends;
  }

  // The runs at each level among the trials before `end` that have ended.
  [[nodiscard]] std::vector<std::int64_t> runs_by_level(std::size_t end) const {
    std::vector<std::int64_t> runs(started_.size());
    for (std::size_t number = 0; number < std::min(end, sample_.entries().size()); ++number) {
      if (const auto& entry = sample_.entries()[number]) ++runs[entry->level];
    }
    return runs;
  }

  [[nodiscard]] std::vector<double> shares_after(std::int64_t round) const {
    const auto end = static_cast<std::size_t>(round);
    const std::vector<std::string> named = precision_.outputs();
    return mfmc_allocation(sample_.unexplained(named.empty() ? sample_.outputs() : named, end),
                           runs_by_level(end).back(), fidelity_->costs());
  }

  void summarise_levels(Table& summary, List& warnings) const {
    const std::vector<std::int64_t> runs = runs_by_level(UqSample::all);
    summary.set("fidelity", fidelity_->summarise(runs));
    const std::int64_t round = round_start(static_cast<std::int64_t>(sample_.first_open()) - 1);
    if (round == 0 || summary.at("stats").table().empty()) return;
    const std::vector<double> shares = shares_after(round);
    for (std::size_t level = 0; level < fidelity_->highest(); ++level) {
      if (shares[level] > 0) continue;
      warnings.emplace_back(fmt::format(
          "Runs with {} = {} tell too little about the highest level for their cost, so they were "
          "given up. The answer still holds.",
          fidelity_->parameter(), to_json(fidelity_->levels()[level])));
    }
  }

  const Plan& plan_;
  UqOptions options_;
  std::optional<Fidelity> fidelity_;
  UncertainInputs inputs_;
  Objective objective_;
  UqPrecision precision_;
  std::vector<double> quantiles_;
  std::int64_t budget_;
  // By level.
  std::vector<std::int64_t> started_;
  std::vector<double> shares_;
  UqSample sample_;
  PointSequence points_;
  // 0 if there are no rounds.
  std::int64_t first_round_ = 0;
  std::int64_t planned_round_ = 0;
  bool any_feasible_ = false;
};

class UqKind final : public WorkflowKind {
 public:
  [[nodiscard]] std::unique_ptr<Workflow> make(const Plan& plan,
                                               const std::vector<Run>& runs) const override {
    const auto& options = std::get<UqOptions>(plan.study.workflow);
    return std::make_unique<Uq>(plan, options, runs);
  }
  [[nodiscard]] Named<Quantity> quantities(const Table& summary) const override {
    Named<Quantity> found;
    for (const auto& [name, stats] : table_in(summary, "stats")) {
      found.set("mean of " + name, {entry_of(stats, "mean"), entry_of(stats, "mean_ci")});
      found.set("std of " + name, {entry_of(stats, "std"), entry_of(stats, "std_ci")});
      for (const auto& [level, value] : table_in(stats, "quantiles"))
        found.set(level + " quantile of " + name,
                  {value, entry_of(entry_of(stats, "quantiles_ci"), level)});
    }
    for (const auto& [limit, met] : table_in(summary, "limits"))
      found.set("chance of " + limit, {entry_of(met, "chance"), entry_of(met, "chance_ci")});
    return found;
  }

  [[nodiscard]] Answer answer(const Table& summary, const Study* /*study*/) const override {
    // A model may give only histories.
    return answer_under(summary, table_in(summary, "bands").empty() ? "stats" : "bands",
                        describe_uq(summary));
  }
  void prepare(Plan& plan) const override { read_posterior(plan); }

  [[nodiscard]] bool samples_inputs(const Study& study) const override {
    return !std::get<UqOptions>(study.workflow).fidelity;
  }

  [[nodiscard]] bool accepts(Study& study, const Table& /*question*/) const override {
    std::get<UqOptions>(study.workflow).precision = {};
    return true;
  }

  [[nodiscard]] PageStyle style(const Plan& plan) const override {
    return with_goal({.histograms = true},
                     Goal(plan, "uq", "0", std::get<UqOptions>(plan.study.workflow).limits));
  }
};

}  // namespace

template <>
const WorkflowKind& kind_for<UqOptions>() {
  static const UqKind kind;
  return kind;
}

}  // namespace chronofleet::detail
