#include "study/workflow.hpp"

namespace chronofleet::detail {

template <>
std::unique_ptr<Workflow> build_workflow(const Plan& /*plan*/, const RobustOptions& /*options*/,
                                         const std::vector<Run>& /*runs*/) {
  throw InputError("robust", "this version does not have this workflow.");
}

}  // namespace chronofleet::detail
