#include "study/workflow.hpp"

#include <fmt/format.h>

#include "core/limits.hpp"
#include "study/workflow_kind.hpp"

namespace chronofleet::detail {

std::unique_ptr<Workflow> make_workflow(const Plan& plan, const std::vector<Run>& runs) {
  std::unique_ptr<Workflow> workflow = plan.kind().make(plan, runs);
  check_parameters(plan.study, plan.model, workflow->listed_parameters());
  return workflow;
}

std::string Workflow::why_done() const {
  return domain().size() <= most_scanned_points ? "exhausted" : "none_found";
}

std::vector<std::string> declared_outputs(const ModelInfo& model) {
  std::vector<std::string> names;
  names.reserve(model.outputs.size());
  for (const OutputInfo& output : model.outputs) names.push_back(output.name);
  return names;
}

InputError no_feasible_point() {
  return {"constraints",
          "no point was found that meets them all. Loosen them, or widen the ranges. Only a search "
          "can meet an equality of real numbers."};
}

std::int64_t checked_budget(const std::string& key, std::int64_t trials) {
  if (trials < 1 || trials > most_trials)
    throw InputError(key, fmt::format("it is {}, but must be from 1 to {}.", trials, most_trials));
  return trials;
}

}  // namespace chronofleet::detail
