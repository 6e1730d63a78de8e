#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/sensitivity/radial_design.hpp"
#include "core/declared.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "core/random.hpp"
#include "study/plan/study_table.hpp"
#include "study/reuse/earlier_runs.hpp"
#include "study/workflow.hpp"
#include "workflows/common/abscissa.hpp"
#include "workflows/common/failing.hpp"
#include "workflows/common/quantities.hpp"
#include "workflows/common/text.hpp"
#include "workflows/sensitivity/independence.hpp"
#include "workflows/sensitivity/run_values.hpp"
#include "workflows/sensitivity/summary.hpp"
#include "workflows/sensitivity/text.hpp"

namespace chronofleet::detail {
namespace {

// This trial repeats trial 0 in place of its own point, to see whether the seed fixes the model.
constexpr std::int64_t repeat = RadialDesign::partner;

std::optional<SurrogateKind> read_kind(const Value& surrogate) {
  if (surrogate.is_null() || surrogate.is_boolean()) return std::nullopt;
  for (const SurrogateKind kind : {SurrogateKind::gp, SurrogateKind::pce, SurrogateKind::nn}) {
    if (surrogate.is_text() && surrogate.text() == name_of(kind)) return kind;
  }
  throw InputError("sensitivity.surrogate",
                   fmt::format(R"(it is {:.80}, but must be true, false, "gp", "pce" or "nn".)",
                               to_json(surrogate)));
}

// Takes the repeat out. True if it differs from trial 0 by enough to show in an index.
bool take_repeat(RunValues& values) {
  if (values.runs() <= repeat) return false;
  const auto width = static_cast<std::size_t>(values.width);
  std::vector<double>& numbers = values.numbers;
  double noise = 0;
  for (std::size_t i = 0; i < width; ++i)
    noise += std::pow(std::exchange(numbers[repeat * width + i], NAN) - numbers[i], 2);
  double spread = 0;
  double runs = 0;
  for (std::size_t i = width; i < numbers.size(); ++i) {
    if (std::isnan(numbers[i])) continue;
    spread += std::pow(numbers[i] - numbers[i % width], 2);
    runs += i % width == 0 ? 1 : 0;
  }
  return noise * runs > 1e-5 * spread;
}

class Sensitivity final : public Workflow {
 public:
  Sensitivity(const Plan& plan, const SensitivityOptions& options)
      : along_(options.along),
        inputs_(plan, plan.study.parameters, plan.study.constraints, options.correlation),
        domain_(group_domain(plan.study.parameters, inputs_)),
        seed_(static_cast<std::uint64_t>(plan.study.seed)),
        kind_(read_kind(options.surrogate)),
        by_surrogate_(kind_ || options.surrogate == true),
        radial_(domain_.dimensions(), seed_),
        sobol_(domain_.dimensions(), seed_) {
    if (domain_.dimensions() == 0) throw nothing_varies("analyse");
    check_unconstrained(inputs_);
    if (by_surrogate_ && !inputs_.joint().independent()) {
      throw InputError("sensitivity.surrogate",
                       "its indices are for independent parameters, and 'correlation' or 'draws' "
                       "ties some. Remove it: those then get an index as a group.");
    }
    const std::int64_t usual =
        by_surrogate_ ? 10 * fewest_runs(domain_.dimensions()) : 256 * radial_.group_size();
    budget_ = plan.reused + checked_budget("sensitivity.trials", options.trials.value_or(usual));
  }

  [[nodiscard]] const Domain& domain() const override { return inputs_.domain(); }
  [[nodiscard]] std::vector<std::string> listed_parameters() const override {
    return inputs_.drawn();
  }
  [[nodiscard]] Config as_first_trial(Config config) const override {
    return inputs_.with_draw(std::move(config));
  }
  [[nodiscard]] std::int64_t budget() const override { return budget_; }

  void pin_defaults(Study& study) const override {
    auto& options = std::get<SensitivityOptions>(study.workflow);
    options.trials = budget_;
    if (!by_surrogate_) options.surrogate = Value();
  }

  [[nodiscard]] std::string method() const override {
    if (!by_surrogate_) return fmt::format("groups of {} runs", radial_.group_size());
    return kind_ ? fmt::format("through a {} surrogate", name_of(*kind_)) : "through a surrogate";
  }

  // Only the beginning of this very design.
  void reuse(const Plan& /*source*/, std::vector<Row> rows, std::vector<Row>& chosen) override {
    for (std::int64_t number = 0; Row& row : rows) {
      const Candidate wanted = ask(number).value();
      if (row.trial.params != wanted.config ||
          row.trial.seed != trial_seed(seed_, wanted.stream.value_or(number)))
        break;
      if (number++ == std::ssize(chosen)) adopt(std::move(row), chosen);
    }
  }

  std::optional<Candidate> ask(std::int64_t number) override {
    if (by_surrogate_) return Candidate{config_at(sobol_.point(number))};
    const std::int64_t run = number == repeat ? 0 : number;
    return Candidate{.config = config_at(radial_.probabilities(run)),
                     .stream = radial_.stream(run)};
  }

  void started(const Config& /*config*/, const Table& /*note*/) override {}

  void assess(TrialRecord& trial) override {
    if (complete_ == 0) require_outputs(trial);
    require_abscissa("sensitivity", along_, trial.outputs);
  }

  void ended(const TrialRecord& trial) override {
    reached_ = std::max(reached_, trial.number + 1);
    ++(trial.status == Status::complete ? complete_ : lost_);
  }

  void summarise(const StoreReader& store, Table& summary, List& warnings) const override {
    StoredOutputs outputs = read_run_values(store, reached_, find_abscissa(store, along_));
    SensitivitySummary answer(domain_, by_surrogate_, inputs_.effective_rows());
    std::vector<std::string> noisy;
    for (const std::string& name : outputs.values.names()) {
      RunValues& values = *outputs.values.find(name);
      if (!by_surrogate_ && take_repeat(values)) noisy.push_back(name);
      analyse(name, values, answer);
    }
    answer.write(complete_ + lost_, summary, warnings);
    Table groups;
    for (std::size_t i = 0; const auto& [names, coordinates, factor] : inputs_.joint().groups()) {
      if (names.size() > 1) groups.set(domain_.axes()[i].name(), List(names.begin(), names.end()));
      ++i;
    }
    if (!groups.empty()) summary.set("groups", std::move(groups));
    inputs_.warn(warnings);
    if (!noisy.empty()) {
      warnings.emplace_back(fmt::format(
          "Trials 0 and 1 have the same parameters and seed, but differ in {}. Such noise adds to "
          "every total index. Draw the model's random numbers from the trial's seed.",
          join_words(noisy)));
    }
    if (!outputs.grid.empty()) {
      warnings.emplace_back(fmt::format(
          "The runs' times differ, so histories are compared from {:g} to {:g}, which all span.",
          outputs.grid.front(), outputs.grid.back()));
    }
    if (!outputs.ragged.empty()) {
      warnings.emplace_back(fmt::format(
          "There are no indices for {}, whose length differs between runs. Return the values at "
          "fixed times.",
          join_words(outputs.ragged)));
    }
    if (complete_ > 0 && 9 * lost_ > complete_) {
      warnings.emplace_back(fmt::format(
          "{} of {} runs have no result. The indices hold only if those would have been like the "
          "others.",
          lost_, complete_ + lost_));
    }
  }

 private:
  [[nodiscard]] Config config_at(const Point& probabilities) const {
    return inputs_.joint().at_groups(probabilities);
  }

  void analyse(const std::string& name, const RunValues& values, SensitivitySummary& answer) const {
    if (!varies(values)) {
      if (complete_ >= fewest_runs(domain_.dimensions())) return answer.add_constant(name);
    } else if (by_surrogate_) {
      if (const auto found = surrogate_indices(domain_, seed_, values, kind_))
        return answer.add(name, *found);
    } else if (const auto found = sobol_indices(domain_, seed_, values)) {
      return answer.add(name, *found);
    }
    answer.add_scarce(name);
  }

  std::string along_;
  UncertainInputs inputs_;
  // An axis for each index.
  Domain domain_;
  std::uint64_t seed_;
  std::optional<SurrogateKind> kind_;
  bool by_surrogate_;
  RadialDesign radial_;
  Sobol sobol_;
  std::int64_t budget_ = 0;
  std::int64_t reached_ = 0;
  std::int64_t complete_ = 0;
  std::int64_t lost_ = 0;
};

class SensitivityKind final : public WorkflowKind {
 public:
  [[nodiscard]] std::unique_ptr<Workflow> make(const Plan& plan,
                                               const std::vector<Run>& /*runs*/) const override {
    const auto& options = std::get<SensitivityOptions>(plan.study.workflow);
    return std::make_unique<Sensitivity>(plan, options);
  }
  [[nodiscard]] Named<Quantity> quantities(const Table& summary) const override {
    Named<Quantity> found;
    for (const std::string order : {"first", "total"}) {
      const Value intervals = entry_of(summary, order + "_ci");
      for (const auto& [output, indices] : table_in(summary, order)) {
        for (const auto& [name, index] : indices.table())
          found.set(fmt::format("{} index of {} in {}", order, name, output),
                    {index, entry_of(entry_of(intervals, output), name)});
      }
    }
    return found;
  }

  [[nodiscard]] Answer answer(const Table& summary, const Study* /*study*/) const override {
    return answer_under(summary, "first", describe_sensitivity(summary));
  }
  void prepare(Plan& plan) const override {
    read_posterior(plan);
    bound_by_constraints(plan.study);
  }

  [[nodiscard]] PageStyle style(const Plan& /*plan*/) const override {
    return {.histograms = true};
  }
};

}  // namespace

template <>
const WorkflowKind& kind_for<SensitivityOptions>() {
  static const SensitivityKind kind;
  return kind;
}

}  // namespace chronofleet::detail
