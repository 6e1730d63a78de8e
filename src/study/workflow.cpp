#include "study/workflow.hpp"

#include <fmt/format.h>

#include "core/names.hpp"

namespace chronofleet::detail {

std::unique_ptr<Workflow> make_workflow(const Plan& plan, const std::vector<Run>& runs) {
  return std::visit([&](const auto& options) { return build_workflow(plan, options, runs); },
                    plan.study.workflow);
}

Study with_pinned(Study asked, const Study& stored) {
  std::visit(
      [&]<class Options>(Options& options) {
        if constexpr (requires { keep_choices(options, options); }) {
          if (const auto* before = std::get_if<Options>(&stored.workflow))
            keep_choices(options, *before);
        }
      },
      asked.workflow);
  return asked;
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
