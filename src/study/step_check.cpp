#include "study/step_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/comparison.hpp"
#include "analysis/step_convergence.hpp"
#include "core/names.hpp"
#include "report/format.hpp"

namespace chronofleet::detail {
namespace {

constexpr std::size_t most_shown = 4;

std::optional<FidelityOptions> fidelity_of(const Study& study) {
  return std::visit(
      [](const auto& options) -> std::optional<FidelityOptions> {
        if constexpr (requires { options.fidelity; }) return options.fidelity;
        return std::nullopt;
      },
      study.workflow);
}

bool is_used(const std::vector<std::string>& used, const std::string& output) {
  return used.empty() || std::ranges::count(used, output) > 0;
}

std::string convergence_words(const StepConvergence& found) {
  if (!found.order) {
    return fmt::format("does not converge steadily, and moves by up to {:.3g}%", 100 * found.error);
  }
  return fmt::format("order {:.1f}, so its error is about {:.{}g}%{}", *found.order,
                     100 * found.error, found.error < 0.995 ? 2 : 4,
                     found.limit ? fmt::format(" (it tends to {:.6g})", *found.limit) : "");
}

std::string describe_convergence(const std::vector<Outputs>& runs, const SolverStep& last,
                                 const std::vector<std::string>& used) {
  constexpr std::size_t most_rows = 20;
  std::vector<std::vector<std::string>> rows;
  for (const StepConvergence& found : step_convergence(runs)) {
    if (is_used(used, found.output) && rows.size() < most_rows)
      rows.push_back({found.output, convergence_words(found)});
  }
  const std::string start =
      fmt::format("Convergence: over {} runs, with {}", runs.size(), last.words());
  if (rows.empty()) return start + ", no output that can be compared moves by more than rounding.";
  std::string table = aligned(rows);
  table.pop_back();
  return start + ":\n" + table;
}

}  // namespace

void SolverStep::refine() {
  value = !grows               ? Value(value.number() / 2)
          : value.is_integer() ? Value(2 * value.integer())
                               : Value(2 * value.number());
}

std::string SolverStep::words() const {
  return fmt::format("{} {} to {:g}", name, grows ? "doubled" : "halved", value.number());
}

std::optional<SolverStep> find_step(const Plan& plan, const Config& config,
                                    const std::string& named) {
  std::optional<SolverStep> finest;
  const auto fidelity = fidelity_of(plan.study);
  if (fidelity && std::ranges::all_of(fidelity->levels, &Value::is_number) &&
      fidelity->levels.back().number() > 0) {
    const List& levels = fidelity->levels;
    finest = {fidelity->parameter, levels.back(), levels.back().number() > levels.front().number()};
    if (finest->name == named) return finest;
  }
  const std::vector<std::string> usual{"step", "dt", "time_step", "timestep", "step_size"};
  for (const std::string& name : named.empty() ? usual : std::vector{named}) {
    const auto declared = std::ranges::find(plan.model.parameters, name, &ParameterInfo::name);
    const Value* step = config.find(name);
    if (step == nullptr && declared != plan.model.parameters.end()) step = &declared->fallback;
    if (step != nullptr && step->is_number())
      return SolverStep{name, *step, step->is_integer() && std::ranges::count(usual, name) == 0};
  }
  return named.empty() ? finest : std::nullopt;
}

std::optional<std::string> describe_change(const TrialRecord& first, const TrialRecord& second,
                                           const std::vector<std::string>& used) {
  if (second.status != Status::complete)
    return fmt::format("the run is {}: {}", to_string(second.status), second.error);
  std::vector<std::string> shown;
  for (const Change& change : compare_outputs(first.outputs, second.outputs)) {
    if (shown.size() < most_shown && is_used(used, change.output)) shown.push_back(change.words);
  }
  return shown.empty() ? std::nullopt : std::optional(join_words(shown));
}

std::vector<std::string> check_step(const Plan& plan, const TrialRecord& first,
                                    const std::vector<std::string>& used,
                                    const std::function<TrialRecord(const Config&)>& run) {
  std::optional<SolverStep> step = find_step(plan, first.params);
  if (!step)
    return {"Time step: not tested. Make it a parameter named 'step' to see how much it matters."};
  auto run_finer = [&, config = first.params]() mutable {
    step->refine();
    config.set(step->name, step->value);
    return run(config);
  };
  TrialRecord finer = run_finer();
  const auto change = describe_change(first, finer, used);
  if (!change) return {fmt::format("Time step: with {}, the outputs are the same.", step->words())};
  if (finer.status != Status::complete)
    return {fmt::format("Time step: with {}, {}", step->words(), *change)};
  std::vector findings{
      fmt::format("Time step: with {}, {}. Trust no smaller effect than that, or {} it.",
                  step->words(), *change, step->grows ? "raise" : "lower")};

  std::vector runs{first.outputs, finer.outputs};
  while (runs.size() <= SolverStep::most_halvings &&
         finer.seconds <= SolverStep::patience_seconds) {
    finer = run_finer();
    if (finer.status != Status::complete) {
      findings.push_back(fmt::format("Convergence: unknown. With {}, {}", step->words(),
                                     *describe_change(first, finer, used)));
      return findings;
    }
    runs.push_back(finer.outputs);
  }
  findings.push_back(
      runs.size() > 2 ? describe_convergence(runs, *step, used)
                      : fmt::format("Convergence: not tested, as the next run would take about {}.",
                                    duration(2 * finer.seconds)));
  return findings;
}

}  // namespace chronofleet::detail
