#include <fmt/format.h>

#include "search/registry.hpp"
#include "workflows/optimize/optimizing.hpp"

namespace chronofleet::detail {
namespace {

class Pareto final : public Optimizing {
 public:
  Pareto(const Plan& plan, const OptimizeOptions& options)
      : Optimizing(plan, options), objectives_(options.objectives) {
    if (options.search.starts_with("optuna:") && !options.scheduler) {
      use_search(options.search);
      return;
    }
    check_search(options, "objectives", front_search_names);
    const SearchSetup setup{.domain = domain(), .seed = seed(), .budget = search_budget()};
    const std::string name = options.search == "auto" ? choose_front_search(setup) : options.search;
    use_search(name, make_front_searcher(name, setup));
  }

  [[nodiscard]] std::string method() const override {
    return fmt::format("{} search, {} objectives", search_name(), objectives_.size());
  }

  void assess(TrialRecord& trial) override { objective().assess_several(trial); }

  void ended(const TrialRecord& trial) override {
    const Table values = trial.status == Status::complete ? values_of(trial) : Table();
    std::vector<double> costs;
    // An outside searcher finds each objective among the outputs, under its formula.
    TrialRecord told = trial;
    for (const auto& [formula, value] : values) {
      costs.push_back(objectives_.at(formula) == "min" ? value.number() : -value.number());
      told.outputs.set(formula, value.number());
    }
    record(trial, std::move(costs));
    tell_outside(told);
  }

  void summarise(const StoreReader& store, Table& summary, List& warnings) const override {
    std::vector<std::pair<std::vector<double>, Value>> members;
    for (const std::size_t number : history().front()) {
      const TrialRecord trial = store.row(static_cast<std::int64_t>(number)).value().trial;
      Table values = values_of(trial);
      std::vector<double> order;
      for (const auto& entry : values) order.push_back(entry.value.number());
      members.emplace_back(std::move(order), Table{{"trial", trial.number},
                                                   {"params", trial.params},
                                                   {"outputs", goal().numbers(trial.outputs)},
                                                   {"objectives", std::move(values)}});
    }
    std::ranges::stable_sort(members, {}, &decltype(members)::value_type::first);
    List front;
    for (auto& member : members) front.push_back(std::move(member.second));
    if (front.empty()) {
      warnings.emplace_back(any_complete() ? explain_limits("front")
                                           : "No trial is complete, so there is no front.");
    }
    summary.set("objectives", objectives_);
    summary.set("search", search_name());
    summary.set("pareto", std::move(front));
  }

 private:
  [[nodiscard]] Table values_of(const TrialRecord& trial) const {
    const auto values = goal().objectives(goal().scope(trial.params, trial.outputs), trial.outputs);
    Table named;
    for (const auto& entry : objectives_) named.set(entry.name, values[named.size()]);
    return named;
  }

  Table objectives_;
};

}  // namespace

std::unique_ptr<Workflow> pareto_workflow(const Plan& plan, const OptimizeOptions& options) {
  check_objectives("optimize", options.objective, options.mode, options.objectives);
  if (options.fidelity) {
    throw InputError("optimize.fidelity",
                     "it works with one 'objective', not with 'objectives'. Find the front at one "
                     "level, or optimise one objective with 'limits' on the others.");
  }
  return std::make_unique<Pareto>(plan, options);
}

}  // namespace chronofleet::detail
