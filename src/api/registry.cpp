#include "api/registry.hpp"

#include <fmt/format.h>

#include <array>

#include "study/plan/study_table.hpp"
#include "study/workflow_kind.hpp"

namespace chronofleet::detail {

Registry registry() {
  static const auto kinds = []<class... Options>(const std::variant<Options...>* /*tag*/) {
    return std::array{&kind_for<Options>()...};
  }(static_cast<decltype(Study::workflow)*>(nullptr));
  return kinds;
}

Plan make_plan(const Study& study) {
  Plan plan = read_plan(study, registry());
  complete_plan(plan);
  return plan;
}

Plan stored_plan(const std::filesystem::path& dir, const Table& question) {
  const StoreReader store(dir);
  Plan plan = stored_plan(store, std::filesystem::canonical(dir), registry());
  if (question.empty()) return plan;
  if (!plan.kind().accepts(plan.study, question)) {
    throw InputError(fmt::format(
        "the runs of this {} study cannot answer that, since they are no fair sample of the "
        "parameters. Those of uq can, and of a doe with an lhs or sobol design; those of optimize "
        "can take other limits. Start a study for the question, and give it this one as 'reuse'.",
        workflow_name(plan.study)));
  }
  Table study = to_table(plan.study);
  Table options = study.at(workflow_name(plan.study)).table();
  for (const auto& [key, value] : question) options.set(key, value);
  study.set(workflow_name(plan.study), std::move(options));
  plan.study.workflow = parse_study(study).workflow;
  return plan;
}

}  // namespace chronofleet::detail
