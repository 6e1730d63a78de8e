// Workflows, driven with made-up trials and no worker.

#include <gmock/gmock.h>

#include "study/workflow_kind.hpp"

namespace chronofleet::detail {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Plan plan_of(const std::string& workflow, const Table& options) {
  const Table space{{"x", Table{{"uniform", List{-1, 1}}}}};
  return {parse_study({{"model", "m"}, {"parameters", space}, {workflow, options}})};
}

// Runs the whole budget, one trial at a time, on y = (x - 0.25)^2.
std::vector<double> drive(Workflow& workflow) {
  std::vector<double> tried;
  for (std::int64_t number = 0; number < workflow.budget(); ++number) {
    const std::optional<Candidate> next = workflow.ask(number);
    if (!next) break;
    workflow.started(next->config, next->note);
    const double x = tried.emplace_back(next->config.at("x").number());
    TrialRecord trial{.number = number, .point = number, .params = next->config};
    trial.outputs.set("y", (x - 0.25) * (x - 0.25));
    workflow.assess(trial);
    workflow.ended(trial);
  }
  return tried;
}

TEST(Doe, AFactorialHasEachLevelOnce) {
  const Plan plan = plan_of("doe", {{"levels", 3}});
  EXPECT_THAT(drive(*kind_for<DoeOptions>().make(plan, {})), ElementsAre(-1, 0, 1));
}

TEST(Optimize, FindsTheLeastOfAParabola) {
  const Plan plan = plan_of("optimize", {{"objective", "y"}, {"trials", 25}});
  const auto workflow = kind_for<OptimizeOptions>().make(plan, {});
  (void)drive(*workflow);
  // Random search would be within 0.01 of it one time in five.
  EXPECT_LT(workflow->best().value(), 1e-4);
}

TEST(Optimize, ItsAnswerHasTheWinnerAndIsUsableOnlyWithOne) {
  const Plan plan = plan_of("optimize", {{"objective", "y"}, {"limits", "y < 2"}});
  const Table best{{"trial", 4},
                   {"objective", 0.5},
                   {"params", Table{{"x", 0.25}}},
                   {"outputs", Table{{"y", 0.5}}}};
  const WorkflowKind& kind = kind_for<OptimizeOptions>();
  const Answer found = kind.answer({{"mode", "min"}, {"best", best}}, &plan.study);
  EXPECT_TRUE(found.usable);
  EXPECT_THAT(found.winners, ElementsAre(4));
  EXPECT_THAT(found.text, HasSubstr("y < 2"));
  EXPECT_FALSE(kind.answer({{"mode", "min"}, {"best", Value()}}, &plan.study).usable);
}

TEST(Doe, KeepsItsStoredDesignForAnotherBudget) {
  Study asked = plan_of("doe", {{"trials", 9}}).study;
  kind_for<DoeOptions>().keep_choices(asked,
                                      plan_of("doe", {{"design", "sobol"}, {"trials", 4}}).study);
  EXPECT_EQ(std::get<DoeOptions>(asked.workflow).design, Design::sobol);
  EXPECT_EQ(std::get<DoeOptions>(asked.workflow).trials, 9);
}

}  // namespace
}  // namespace chronofleet::detail
