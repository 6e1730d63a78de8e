#include "study/workflow.hpp"

#include <fmt/format.h>

#include "core/names.hpp"

namespace chronofleet::detail {

std::unique_ptr<Workflow> make_workflow(const Plan& plan, const std::vector<Run>& runs) {
  return std::visit([&](const auto& options) { return build_workflow(plan, options, runs); },
                    plan.study.workflow);
}

void keep_pinned(const Study& asked, const Study& stored, Study& pinned) {
  if (asked.workflow.index() != stored.workflow.index()) return;
  std::visit(
      [&]<class Options>(Options& options) {
        if constexpr (requires { keep_choices(options, options, options); })
          keep_choices(std::get<Options>(asked.workflow), std::get<Options>(stored.workflow),
                       options);
      },
      pinned.workflow);
}

std::vector<std::string> declared_outputs(const ModelInfo& model) {
  std::vector<std::string> names;
  names.reserve(model.outputs.size());
  for (const OutputInfo& output : model.outputs) names.push_back(output.name);
  return names;
}

InputError no_feasible_point() {
  return {"constraints",
          "no point was found that meets them all. Loosen them, or widen the ranges."};
}

std::int64_t checked_budget(const std::string& key, std::int64_t trials) {
  if (trials < 1 || trials > most_trials)
    throw InputError(key, fmt::format("it is {}, but must be from 1 to {}.", trials, most_trials));
  return trials;
}

std::optional<std::string> match_heading(const std::string& heading,
                                         const std::vector<std::string>& names) {
  const auto plain = [](const std::string& name) {
    std::string text = lower_case(name);
    std::erase_if(text, [](char c) { return c == ' ' || c == '-' || c == '_'; });
    return text;
  };
  auto found = std::ranges::find(names, heading);
  if (found == names.end()) found = std::ranges::find(names, plain(heading), plain);
  return found != names.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace chronofleet::detail
